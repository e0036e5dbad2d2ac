"""Which of a workspace's reports are wanted."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from regdesk.domain.messages import Reason
from regdesk.domain.result import Status


@dataclass(frozen=True)
class Filter:
    """Whatever is left empty lets every report through."""

    search: str = ""
    codes: Mapping[str, str] = field(default_factory=dict)  # By task: the answer, or the suggestion while it waits.
    status: Status | None = None  # Review: any answer waits. Auto: all are the model's. Else: any answer has it.
    lab: str = ""
    since: str = ""  # Collection dates, as YYYY-MM-DD.
    until: str = ""
    reason: Reason | None = None  # Any answer waits for it, whatever its parameters.
    import_key: int = 0
    changed_only: bool = False  # Since the last such export; the first time, since the last export of everything.
