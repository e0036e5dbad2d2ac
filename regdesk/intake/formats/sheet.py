"""Rows of text, whatever file they came from."""

import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from regdesk.domain.messages import Message


class Row(NamedTuple):
    number: int  # As a spreadsheet shows it.
    cells: list[str]
    fault: Message | None = None  # Why the cells cannot be trusted.


class Sheet(ABC):
    """Holds no file open between readings, since Windows would lock it."""

    delimited = False

    def __init__(self, path: Path, name: str = "") -> None:
        self.path = path
        self.name = name
        self.fraction_read = 0.0

    @abstractmethod
    def rows(self) -> Generator[Row]:
        """Starts from the top each time. Empty rows may be left out."""

    @cached_property
    def merged(self) -> dict[tuple[int, int], int]:
        """The last row of each cell that is merged downward, by its row and column. May read the sheet once more."""
        return {(first, column): last for first, last, column in self._merges() if last > first}

    def _merges(self) -> Iterable[tuple[int, int, int]]:
        """First row, last row and column."""
        return ()


def date_text(days: float, from_1904: bool) -> str:
    """A workbook counts days from its epoch, and a fraction alone is a time of day."""
    if not 0 < days < 1_000_000:
        return number_text(days)
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
    moment = epoch + timedelta(milliseconds=round(days * 86_400_000))  # Whole seconds would end 23:59:59.9 a day late.
    return moment.time().isoformat("seconds") if days < 1 else moment.date().isoformat()


def number_text(number: float, number_format: str = "") -> str:
    """As the user sees it, so that 1234 shown as 0001234 keeps its zeros."""
    if number % 1:
        return f"{number:.15g}"  # A spreadsheet shows no more digits than these.
    written = str(int(number))
    if number < 0 or not (places := _digit_places(number_format)):
        return written
    digits = list(written.zfill(places.count(None)))
    surplus = len(digits) - places.count(None)
    digits[: surplus + 1] = ["".join(digits[: surplus + 1])]
    return "".join(digits.pop(0) if place is None else place for place in places)


@lru_cache(maxsize=256)
def _digit_places(number_format: str) -> tuple[str | None, ...]:
    """For a format of zeros and fixed text, such as "S24-"0000: None for each digit, and the text between."""
    positive = re.sub(r"\[[^\]]*\]", "", number_format).split(";")[0]
    tokens = re.findall(r'0|"[^"]*"|\\.|[-/ ]', positive)
    if "".join(tokens) != positive or "0" not in tokens:
        return ()
    return tuple(None if token == "0" else token.strip('"').removeprefix("\\") for token in tokens)
