"""What every file of reports offers, whatever its format."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import file_digest
from pathlib import Path

from regdesk.domain.dates import DateOrder
from regdesk.domain.messages import FileProblem, Message
from regdesk.domain.report import Reject, Report
from regdesk.intake import limits
from regdesk.intake.failures import open_questions, system_errors
from regdesk.intake.options import LayoutQuestion, Role

_DATE_IN_NAME = r"(?<!\d)20[2-9]\d(?:\W?[01]\d(?:\W?[0-3]\d)?)?(?!\d)"


class Source(ABC):
    """An opened file of reports, or one sheet of it. A subclass implements `_read`."""

    # Only tables fill these.
    sheets: Sequence[str] = ()  # The names of all the workbook's sheets.
    sheet: str | None = None  # The one that is read.
    headers: Sequence[str] = ()
    preview: Sequence[Sequence[str]] = ()  # The first rows.
    columns: Mapping[Role, tuple[str, ...]] = {}  # The headers that have each role.
    extra_headers: Sequence[str] = ()  # The keys of Report.extra.
    also_read: Sequence[str] = ()  # The headers of other columns whose prose is added to the text,
    unread: Sequence[str] = ()  # of those that send reports to review, for naming a tumor that the text does not,
    set_aside: Sequence[str] = ()  # and of those that the user has set aside.
    date_order: DateOrder | None = None
    questions: Sequence[LayoutQuestion] = ()  # These must be answered before anything is read.
    doubts: Sequence[LayoutQuestion] = ()  # Questions that matter only if the reports are to be stored.
    report_sheets: Sequence[str] = ()  # The other sheets that may hold reports, whether or not they are read.
    continued_on: Sequence[str] = ()  # Sheets with the rest of the same table.
    not_to_import: Message | None = None  # Why it must not be stored, if it is one of regdesk's own exports.

    def __init__(self, path: Path, format_name: str, size: int | None = None) -> None:
        self.path = path
        self.format_name = format_name  # In a user's words, such as "Excel workbook".
        self.size = path.stat().st_size if size is None else size  # Its share of a progress bar.
        self.fraction_read = 0.0

    @property
    def has_quotable_name(self) -> bool:
        """Whether a message may give the file's name: it has several patients, and no id or word of any is in it."""
        words = set(re.findall(r"[^\W\d_]{3,}|\d{3,}", re.sub(_DATE_IN_NAME, " ", self.path.stem.lower())))
        cells = " ".join(cell for row in self.preview for cell in row if len(cell) < 60).lower()
        patients = {
            row[self.headers.index(each)] for each in self.columns.get(Role.PATIENT_ID, ()) for row in self.preview
        }
        return len(patients) > 1 and not any(word.isdecimal() or word in cells for word in words)

    @property
    def content_key(self) -> str:
        """Equal for a file, or a sheet of it, that is read twice, under any name."""
        return f"{self.digest} {self.sheet}"

    def remarks(self) -> list[Message]:
        """What the user should know of how the file was read, with no patient data."""
        return []

    def check_settled(self, before_storing: bool = False) -> None:
        """Raises LayoutError if a question about the layout is open. With `before_storing`, `doubts` count too."""
        if self.questions:
            raise open_questions(self.path, self.questions)
        if before_storing and self.doubts:
            raise open_questions(self.path, self.doubts)

    def read(self) -> Iterator[Report | Reject]:
        """Streams the file from its start. Raises UnreadableFileError where the rest of it cannot be read."""
        self.check_settled()
        self.fraction_read = 0.0
        with system_errors(self.path):
            for item in self._read():
                if isinstance(item, Report) and len(item.text) > limits.REPORT_CHARACTERS:
                    yield Reject(item.file, item.place, FileProblem.REPORT_TOO_LONG(limit=limits.REPORT_CHARACTERS))
                else:
                    yield item
        self.fraction_read = 1.0

    @abstractmethod
    def _read(self) -> Iterator[Report | Reject]:
        """Gives each report or reject in the file's order, and keeps `fraction_read` up to date."""

    @cached_property
    def digest(self) -> str:
        """The hash of the file's content. It identifies reports that have no ids, and a file that was read before."""
        with self.path.open("rb") as stream:
            return file_digest(stream, "sha256").hexdigest()
