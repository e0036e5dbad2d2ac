"""Rows of text, whatever file they came from."""

import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable
from datetime import date
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    number: int  # As a spreadsheet shows it.
    cells: list[str]
    fault: str = ""  # Why the cells cannot be trusted.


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


def cell_text(value: object, number_format: str = "") -> str:
    """A workbook's value as the user sees it, so that 1234 shown as 0001234 keeps its zeros."""
    if value is None:
        return ""
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and value >= 0 and (places := _digit_places(number_format)):
        digits = list(str(value).zfill(places.count(None)))
        surplus = len(digits) - places.count(None)
        digits[: surplus + 1] = ["".join(digits[: surplus + 1])]
        return "".join(digits.pop(0) if place is None else place for place in places)
    return str(value)


@lru_cache(maxsize=256)
def _digit_places(number_format: str) -> tuple[str | None, ...]:
    """For a format of zeros and fixed text, such as "S24-"0000: None for each digit, and the text between."""
    positive = re.sub(r"\[[^\]]*\]", "", number_format).split(";")[0]
    tokens = re.findall(r'0|"[^"]*"|\\.|[-/ ]', positive)
    if "".join(tokens) != positive or "0" not in tokens:
        return ()
    return tuple(None if token == "0" else token.strip('"').removeprefix("\\") for token in tokens)
