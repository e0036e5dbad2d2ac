"""Which model is active in a workspace, which ones were active before, and which one is being activated."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import dropwhile

from regdesk.domain.task import TaskSignature

STARTER = ""  # In place of a version: whichever starter this release bundles.


@dataclass(frozen=True)
class PreviousModel:
    """How things stood before an activation, which is what a roll-back returns to."""

    active: str
    latest: str  # The model that had coded the latest report. `import --model` makes it differ from the active one.
    tasks: TaskSignature


@dataclass(frozen=True)
class ActivationState:
    active: str = STARTER
    history: Sequence[PreviousModel] = field(
        default_factory=list
    )  # Oldest first. Only the last one's answers are kept.
    incoming: str = ""  # The version whose answers are being staged, if an activation has begun and not finished.
    rolling_back: bool = False  # Whether that activation is a roll-back.


def trimmed_history(active: str, history: Sequence[PreviousModel]) -> list[PreviousModel]:
    """Drops the last entries while they name the active model: without their answers, a roll-back would do nothing."""
    return list(dropwhile(lambda each: each.active == active, reversed(history)))[::-1]
