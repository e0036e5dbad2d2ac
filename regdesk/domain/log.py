"""An entry of a workspace's log."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from regdesk.domain.messages import Message


@dataclass(frozen=True, slots=True)
class LogEntry:
    key: int
    at: datetime
    user: str
    event: str
    summary: str  # Counts and codes. It never holds an id, a file name or report text.
    messages: Sequence[Message]  # The reasons or notes that came with the event.
    model: str
    report: int | None  # The key of the report that it is about, if any,
    report_id: str | None  # and that report's ids, unless it has been erased.
    patient_id: str | None

    @property
    def detail(self) -> str:
        """The summary and the messages, as one line."""
        line = self.summary
        for message in self.messages:
            line += f"{' ' if line.endswith('.') else '; '}{message}"
        return line
