"""Excel 97-2003 workbooks."""

from collections.abc import Generator, Iterator
from io import StringIO
from pathlib import Path
from typing import Any

import xlrd

from regdesk.intake.failures import parser_errors, password_protected
from regdesk.intake.formats.sheet import Row, Sheet, date_text, number_text


def xls_sheets(path: Path) -> list[Sheet]:
    with parser_errors(path):
        try:
            book = xlrd.open_workbook(path, formatting_info=True, ragged_rows=True, use_mmap=False, logfile=StringIO())
        except xlrd.XLRDError as error:
            if "encrypted" in str(error):
                raise password_protected(path) from None
            raise
        return [_XlsSheet(path, book, sheet) for sheet in book.sheets()]


class _XlsSheet(Sheet):
    def __init__(self, path: Path, book: Any, sheet: Any) -> None:
        super().__init__(path, sheet.name)
        self._book, self._sheet = book, sheet

    def rows(self) -> Generator[Row]:
        with parser_errors(self.path):
            for number, cells in enumerate(self._sheet.get_rows(), 1):
                self.fraction_read = number / self._sheet.nrows
                yield Row(number, [self._text(cell) for cell in cells])

    def _merges(self) -> Iterator[tuple[int, int, int]]:
        return ((first + 1, end, column) for first, end, column, _ in self._sheet.merged_cells)

    def _text(self, cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return date_text(cell.value, self._book.datemode == 1)
        if cell.ctype == xlrd.XL_CELL_NUMBER:
            number_format = self._book.format_map[self._book.xf_list[cell.xf_index].format_key]
            return number_text(cell.value, number_format.format_str or "")
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code[cell.value])
        return str(bool(cell.value)).upper() if cell.ctype == xlrd.XL_CELL_BOOLEAN else str(cell.value)
