"""Rows of text cells, whatever format they came from, and how a number or date becomes such a cell."""

import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from regdesk.domain.messages import Message

_DIGITS = {"0": "0", "#": "", "General": "", "@": ""}  # What each shows where a number has no digit for it.


class DateCell(str):
    """An ISO date that a workbook holds as a date, and not as text."""

    __slots__ = ()


class TimeCell(DateCell):
    """A DateCell that has a time of day too. Only a report's lab time needs that."""

    time: str


def date_cell(iso: str) -> DateCell:
    """The cell for a date in ISO form, with or without a time."""
    if not iso[11:19].strip("0:"):
        return DateCell(iso[:10])
    cell = TimeCell(iso[:10])
    cell.time = iso[11:19]
    return cell


class StruckCell(str):
    """A text that is struck out from end to end. It is kept, for a person to judge."""

    __slots__ = ()


class Row(NamedTuple):
    number: int  # As a spreadsheet shows it, counting from 1.
    cells: list[str]
    fault: Message | None = None  # Why the cells cannot be trusted.


class Sheet(ABC):
    """One sheet of a workbook, or a whole file of delimited text. A subclass implements `rows`.

    It holds no file open between passes, since Windows would lock it.
    """

    delimited = False  # Whether a stray separator can shift a row's cells.
    in_workbook = True  # Whether it has a name to be chosen by.
    header: Row | None = None  # Set only where it need not be searched for. It is then not among `rows`.

    def __init__(self, path: Path, name: str = "") -> None:
        self.path = path
        self.name = name
        self.fraction_read = 0.0
        self.number = 1  # Its place in the workbook. Messages give this, since a sheet's name can hold a patient's.
        # These two are by row number, and may be filled only as `rows` reaches that row.
        self.notes: dict[int, list[str]] = {}  # Comments, text boxes and other words that have no cell.
        self.problems: dict[int, Message] = {}  # Why a report in that row needs review.

    @abstractmethod
    def rows(self) -> Generator[Row]:
        """Gives the rows, from the top at each call. Empty rows may be left out."""

    def add_note(self, row: int, note: str) -> None:
        """Notes words beside a row, once however often the row is read."""
        if (note := note.strip()) and note not in self.notes.setdefault(row, []):
            self.notes[row].append(note)

    def size(self) -> int:
        """The file's size in bytes."""
        return self.path.stat().st_size

    def last_saved(self) -> tuple[int, int]:
        """The file's time of last change, and its size. They differ once it has been saved again."""
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size

    @cached_property
    def merged(self) -> dict[tuple[int, int], int]:
        """Maps the (row, column) of each cell that is merged downward to its last row. May take another pass."""
        return {(first, column): last for first, last, column in self._merges() if last > first}

    def _merges(self) -> Iterable[tuple[int, int, int]]:
        """Gives (first row, last row, column) for each range of merged cells."""
        return ()


def date_text(days: float, from_1904: bool) -> str:
    """Turns a workbook's count of days since its epoch into an ISO date, or a fraction alone into a time of day."""
    if not 0 < days < 1_000_000:
        return number_text(days)
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
    moment = epoch + timedelta(milliseconds=round(days * 86_400_000))  # Whole seconds would end 23:59:59.9 a day late.
    return moment.time().isoformat("seconds") if days < 1 else date_cell(moment.isoformat())


def number_text(number: float, number_format: str = "") -> str:
    """Spells a number as a spreadsheet shows it, so that 1234 with the format 0000000 keeps its zeros."""
    if number % 1:
        if re.fullmatch(r"0+\.0+", number_format):  # Such as an accession 25.0100.
            shown = f"{number:0{len(number_format)}.{len(number_format.partition('.')[2])}f}"
            if float(shown) == number:
                return shown
        return f"{number:.15g}"  # A spreadsheet shows no more digits than these.
    written = str(int(number))
    if number < 0 or not (places := _digit_places(number_format)):
        return written
    wanted = sum(place in _DIGITS for place in places)
    digits = [*[""] * (wanted - len(written)), *written]
    surplus = len(digits) - wanted
    digits[: surplus + 1] = ["".join(digits[: surplus + 1])]
    return "".join((digits.pop(0) or _DIGITS[place]) if place in _DIGITS else place.strip('"\\') for place in places)


@lru_cache(maxsize=256)
def _digit_places(number_format: str) -> tuple[str, ...]:
    """Splits a format of digits and fixed text, such as "S24-"0000, into those. Gives () for any other format."""
    positive = re.sub(r"\[[^\]]*\]|_.", "", number_format).split(";")[0]
    tokens = re.findall(r'[0#@]|General|"[^"]*"|\\.|[-/ ]', positive)
    return tuple(tokens) if "".join(tokens) == positive and not _DIGITS.keys().isdisjoint(tokens) else ()
