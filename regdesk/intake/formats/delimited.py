"""CSV, TSV and Excel's Unicode text."""

import csv
import re
from collections import deque
from collections.abc import Generator, Iterator
from itertools import count
from pathlib import Path

from regdesk.domain.formula_guard import unguard
from regdesk.domain.messages import FileProblem
from regdesk.intake import limits
from regdesk.intake.formats.sheet import Row, Sheet
from regdesk.intake.formats.text import bounded_lines, open_text

SEPARATORS = ",\t;|"

_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # How lab systems stop Excel from dropping an id's zeros.


class DelimitedSheet(Sheet):
    delimited = True

    def __init__(self, path: Path, encoding: str, separator: str) -> None:
        super().__init__(path)
        self.encoding = encoding
        self.separator = separator

    def rows(self) -> Generator[Row]:
        csv.field_size_limit(limits.LINE_CHARACTERS)
        size = max(self.path.stat().st_size, 1)
        with open_text(self.path, self.encoding) as stream:
            lines = bounded_lines(self.path, stream)
            taken: list[str] = []
            put_back: deque[str] = deque()
            reader = self._reader(_feed(lines, put_back, taken))
            for number in count(1):
                taken.clear()
                try:
                    cells = next(reader, None)
                except csv.Error:
                    cells = self._mend(taken)
                    reader = self._reader(_feed(lines, put_back, taken))
                    if cells is None:  # An open quote swallows the rows below it, so those are read again.
                        put_back.extendleft(reversed(taken[1:]))
                        yield Row(number, [taken[0]], FileProblem.UNCLOSED_QUOTE())
                        continue
                if cells is None:
                    return
                if number % 16 == 1:
                    self.fraction_read = min(stream.buffer.tell() / size, 1.0)
                yield Row(number, [_unwrap(cell) if cell.startswith(("'", '="')) else cell for cell in cells])

    def _reader(self, lines: Iterator[str], strict: bool = True) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _mend(self, lines: list[str]) -> list[str] | None:
        """Reads a row whose quotes are untidy but paired: spaces after one, or a cell that opens with a quotation."""
        closed = len(lines) == 1 or re.search(r'" +[\r\n]*$', lines[-1])
        if not closed or sum(line.count('"') for line in lines) % 2:
            return None
        try:
            return next(self._reader(iter(lines), strict=False))
        except csv.Error:
            return None


def _feed(lines: Iterator[str], put_back: deque[str], taken: list[str]) -> Iterator[str]:
    while put_back:
        taken.append(put_back.popleft())
        yield taken[-1]
    for line in lines:
        taken.append(line)
        yield line


def _unwrap(cell: str) -> str:
    wrapped = _KEPT_AS_TEXT.fullmatch(cell)
    return wrapped[1] if wrapped else unguard(cell)
