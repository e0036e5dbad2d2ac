"""An Excel workbook in which text stays text, dates are dates, and no cell or row is dropped in silence."""

from collections.abc import Sequence
from datetime import date, datetime
from itertools import chain, count, islice
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

if TYPE_CHECKING:
    from regdesk.export.tables import Cell, Table

ROWS_PER_SHEET = 1_048_575  # Excel's limit, less the header.
ACCENT = "#1F5F8B"
_CELL_LIMIT = 32_767  # In UTF-16 units.
_CUT_MARK = " [cut here: too long for an Excel cell]"
_EARLIEST_DATE = date(1900, 3, 1)  # Excel miscounts the days before this.
_SAMPLED_ROWS = 200


class Workbook:
    def __init__(self, path: Path) -> None:
        # Rows stream through plain-text scratch files, which go in the folder staged beside the output.
        options = {"constant_memory": True, "tmpdir": str(path.with_suffix("")), "use_zip64": True}
        self.book = xlsxwriter.Workbook(str(path), options)
        self.header = self.book.add_format({"bold": True, "font_color": "white", "bg_color": ACCENT})
        self._text = self.book.add_format({"num_format": "@", "valign": "top"})
        self._date = self.book.add_format({"num_format": "yyyy-mm-dd", "align": "left", "valign": "top"})
        self._time = self.book.add_format({"num_format": "yyyy-mm-dd hh:mm", "align": "left", "valign": "top"})
        self._fraction = self.book.add_format({"num_format": "0.000", "valign": "top"})
        self._wrapped = self.book.add_format({"text_wrap": True, "valign": "top"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None) -> None:
        try:
            self.book.close()  # After a failure too: Windows cannot delete scratch files that are still open.
        except FileCreateError as failure:
            raise failure.args[0] from None

    def add_table(self, table: "Table") -> None:
        rows = iter(table.rows)
        for part in count(1):
            sample = list(islice(rows, min(_SAMPLED_ROWS, ROWS_PER_SHEET)))
            if part > 1 and not sample:
                return
            sheet = self.book.add_worksheet(table.name if part == 1 else f"{table.name} (continued {part})")
            sheet.freeze_panes(1, 1)
            sheet.repeat_rows(0)
            sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
            for column, header in enumerate(table.headers):
                width = table.widths.get(header) or _fitting_width(header, sample, column)
                # Else Excel would turn a chosen code such as 01 or 1-2 into a number or a date.
                sheet.set_column(column, column, width, self._text if header in table.choices else None)
                sheet.write_string(0, column, header, self.header)
            last = 0
            for last, row in enumerate(islice(chain(sample, rows), ROWS_PER_SHEET), start=1):
                self._write_row(sheet, last, row, table.wrapped)
            sheet.autofilter(0, 0, last, len(table.headers) - 1)
            for header, choices in table.choices.items():
                column = table.headers.index(header)
                sheet.data_validation(1, column, max(last, 1), column, {"validate": "list", "source": choices})

    def _write_row(self, sheet: Any, row: int, cells: Sequence["Cell"], wrapped: bool) -> None:
        for column, cell in enumerate(cells):
            if cell is None or cell == "":
                continue
            if isinstance(cell, int | float):
                sheet.write_number(row, column, cell, self._fraction if isinstance(cell, float) else None)
            elif isinstance(cell, datetime):
                sheet.write_datetime(row, column, cell.replace(tzinfo=None), self._time)
            elif isinstance(cell, date) and cell >= _EARLIEST_DATE:
                sheet.write_datetime(row, column, cell, self._date)
            else:
                self._write_text(sheet, row, column, _within_cell_limit(str(cell)), wrapped)

    def _write_text(self, sheet: Any, row: int, column: int, text: str, wrapped: bool) -> None:
        # Excel shows a long cell of the Text format as ####.
        style = self._wrapped if wrapped and len(text) > 25 else self._text if len(text) <= 255 else None
        self.write_text(sheet, row, column, text, style)

    def write_text(self, sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own rich-text markup, and would write it unescaped.
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style or self._text)
        else:
            sheet.write_string(row, column, text, style)


def _fitting_width(header: str, sample: Sequence[Sequence["Cell"]], column: int) -> int:
    content = max((len(str(row[column] or "")) for row in sample), default=0)
    return min(max(len(header) + 4, content + 2), 60)  # The header shares its cell with a filter button.


def _within_cell_limit(text: str) -> str:
    if len(text) * 2 <= _CELL_LIMIT:
        return text
    units = text.encode("utf-16-le", errors="replace")
    if len(units) <= _CELL_LIMIT * 2:
        return text
    return units[: (_CELL_LIMIT - len(_CUT_MARK)) * 2].decode("utf-16-le", errors="ignore") + _CUT_MARK
