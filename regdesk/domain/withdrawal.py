"""An exported report that no longer stands as it was exported."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from regdesk.domain.identity.ids import id_key
from regdesk.domain.messages import Reason, code_of
from regdesk.domain.report import Report


class WithdrawalCause(StrEnum):
    """Workspaces and exports hold these values."""

    ERASED = "erased"
    IMPORT_UNDONE = "import undone"
    CANCELLED = "cancelled by the lab"
    MOVED = "moved to another patient"


@dataclass(frozen=True, slots=True)
class Withdrawal:
    report: int  # Its key.
    cause: WithdrawalCause
    at: datetime
    report_id: str  # These three are as they were exported, and empty once they have been erased.
    patient_id: str
    lab: str

    def stands(self, now: Report | None) -> bool:
        """Whether it still holds, for the report as it is `now`. A lab may take a cancellation or a move back."""
        if now is None:
            return self.cause in (WithdrawalCause.ERASED, WithdrawalCause.IMPORT_UNDONE)
        if self.cause is WithdrawalCause.CANCELLED:
            return code_of(now.problem) is Reason.CANCELLED_BY_LAB
        return not self.patient_id or id_key(self.patient_id) != id_key(now.patient_id)


def withdrawal_cause(before: Report, after: Report) -> WithdrawalCause | None:
    """Why a new version withdraws the one before it, if it does."""
    if before.patient and id_key(before.patient) != id_key(after.patient):
        return WithdrawalCause.MOVED
    is_cancelled = code_of(after.problem) is Reason.CANCELLED_BY_LAB
    return WithdrawalCause.CANCELLED if is_cancelled and before.problem != after.problem else None
