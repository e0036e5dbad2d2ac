"""Which model is active in a workspace, which were before it, and which is on its way in."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import dropwhile
from typing import Any, Self

from sqlalchemy import Connection

from regdesk.storage import journal

STARTER = ""  # In place of a version: whichever starter this release bundles.
_SETTING = "adoption"


@dataclass(frozen=True)
class Before:
    """How things stood before an activation."""

    active: str
    latest: str  # journal.model
    questions: dict[str, Any]


@dataclass
class Adoption:
    active: str = STARTER
    history: Sequence[Before] = field(default_factory=list)  # Oldest first. The earlier shelf belongs to the last.
    coming: str = ""  # The version whose answers are on the next shelf.
    going_back: bool = False

    @classmethod
    def load(cls, db: Connection) -> Self:
        stored = journal.setting(db, _SETTING, {})
        return cls(**stored | {"history": [Before(**each) for each in stored.get("history", ())]})

    def save(self, db: Connection) -> None:
        journal.set_setting(db, _SETTING, asdict(self))


def back_from(active: str, history: Sequence[Before]) -> list[Before]:
    """Once the earlier shelf is gone, going back to the active model itself would do nothing."""
    return list(dropwhile(lambda each: each.active == active, reversed(history)))[::-1]
