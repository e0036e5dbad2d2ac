"""What a person has decided about two patients."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from regdesk.domain.identity.person import PatientRecord


class ChangeKind(StrEnum):
    """Workspaces hold these values."""

    MERGED = "merged"
    SPLIT = "split"
    KEPT_APART = "kept apart"


@dataclass(frozen=True, slots=True)
class PatientChange:
    entry: int  # Its entry in the log.
    kind: ChangeKind
    at: datetime
    user: str
    first: PatientRecord  # The two sides, as far as their reports are still there.
    second: PatientRecord
