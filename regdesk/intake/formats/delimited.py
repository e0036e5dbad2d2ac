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
    """A text file, read with one separator. A row with an unclosed quotation mark comes with that fault."""

    delimited = True
    in_workbook = False

    def __init__(self, path: Path, encoding: str, separator: str) -> None:
        super().__init__(path)
        self.encoding = encoding
        self.separator = separator

    def rows(self) -> Generator[Row]:
        csv.field_size_limit(limits.LINE_CHARACTERS)
        size = max(self.size(), 1)
        with open_text(self.path, self.encoding) as stream:
            lines = bounded_lines(self.path, stream)
            row_lines: list[str] = []
            lines_to_reread: deque[str] = deque()
            reader = self._reader(_feed(lines, lines_to_reread, row_lines))
            for number in count(1):
                row_lines.clear()
                try:
                    cells = next(reader, None)
                except csv.Error:
                    cells = self._read_loose_quotes(row_lines)
                    reader = self._reader(_feed(lines, lines_to_reread, row_lines))
                    if cells is None:  # An open quote swallows the rows below it, so those are read again.
                        lines_to_reread.extendleft(reversed(row_lines[1:]))
                        yield Row(number, [row_lines[0]], FileProblem.UNCLOSED_QUOTE())
                        continue
                if cells is None:
                    return
                if number % 16 == 1:
                    self.fraction_read = min(stream.buffer.tell() / size, 1.0)
                yield Row(number, [_unwrap(cell) if cell.startswith(("'", '="')) else cell for cell in cells])

    def _reader(self, lines: Iterator[str], strict: bool = True) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _read_loose_quotes(self, lines: list[str]) -> list[str] | None:
        """Reads a row that the strict reader refused, if its quotation marks are paired. Gives None if they are not.

        Such a row has spaces after a closing mark, or a cell that opens with a quotation.
        """
        closed = len(lines) == 1 or re.search(r'" +[\r\n]*$', lines[-1])
        if not closed or sum(line.count('"') for line in lines) % 2:
            return None
        try:
            return next(self._reader(iter(lines), strict=False))
        except csv.Error:
            return None


def _feed(lines: Iterator[str], lines_to_reread: deque[str], row_lines: list[str]) -> Iterator[str]:
    """Gives `lines_to_reread` and then `lines`, and appends each line that it gives to `row_lines`."""
    while lines_to_reread:
        row_lines.append(lines_to_reread.popleft())
        yield row_lines[-1]
    for line in lines:
        row_lines.append(line)
        yield line


def _unwrap(cell: str) -> str:
    """Takes off what was put around a cell to keep a spreadsheet from changing it."""
    wrapped = _KEPT_AS_TEXT.fullmatch(cell)
    return wrapped[1] if wrapped else unguard(cell)
