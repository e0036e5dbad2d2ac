"""What every file of reports offers, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import file_digest
from pathlib import Path

from regdesk.domain.dates import DateOrder
from regdesk.domain.messages import FileProblem
from regdesk.domain.report import Reject, Report
from regdesk.intake import limits
from regdesk.intake.failures import LayoutError, system_errors
from regdesk.intake.options import LayoutQuestion, Role


class Source(ABC):
    # Only tables fill these.
    sheets: Sequence[str] = ()
    sheet: str | None = None
    headers: Sequence[str] = ()
    preview: Sequence[Sequence[str]] = ()
    columns: Mapping[Role, tuple[str, ...]] = {}
    extra_headers: Sequence[str] = ()  # The keys of Report.extra.
    date_order: DateOrder | None = None
    questions: Sequence[LayoutQuestion] = ()
    doubts: Sequence[LayoutQuestion] = ()  # Worth asking only before reports are stored for good.
    report_sheets: Sequence[str] = ()  # Those that may hold reports, whether or not they are read.
    continued_on: Sequence[str] = ()  # Sheets with the rest of the same table.

    def __init__(self, path: Path, kind: str) -> None:
        self.path = path
        self.kind = kind
        self.size = path.stat().st_size
        self.fraction_read = 0.0

    def check_settled(self, for_keeps: bool = False) -> None:
        if questions := self.questions or (self.doubts if for_keeps else ()):
            raise LayoutError(
                self.path, FileProblem.OPEN_QUESTIONS(questions=tuple(each.unanswered for each in questions))
            )

    def read(self) -> Iterator[Report | Reject]:
        """Streams the file from its start. Raises Unreadable where the rest of it cannot be read."""
        self.check_settled()
        self.fraction_read = 0.0
        with system_errors(self.path):
            for item in self._read():
                too_long = isinstance(item, Report) and len(item.text) > limits.REPORT_CHARACTERS
                yield (
                    Reject(item.file, item.place, FileProblem.REPORT_TOO_LONG(limit=limits.REPORT_CHARACTERS))
                    if too_long
                    else item
                )
        self.fraction_read = 1.0

    @abstractmethod
    def _read(self) -> Iterator[Report | Reject]: ...

    @cached_property
    def _digest(self) -> str:
        with self.path.open("rb") as stream:
            return file_digest(stream, "sha256").hexdigest()
