"""Excel 97-2003 workbooks."""

from collections.abc import Generator, Iterator
from io import StringIO
from itertools import pairwise
from pathlib import Path
from typing import Any

import xlrd
import xlrd.book

from regdesk.domain.messages import Reason
from regdesk.intake.failures import parser_errors, password_protected
from regdesk.intake.formats.sheet import Row, Sheet, date_text, number_text

_unpack_strings = xlrd.book.unpack_SST_table
_EMPTY_STRING = bytes(3)


def _unpack_all_strings(records: list[bytes], declared: int) -> Any:
    """Some programs declare too few distinct strings, and Excel does not mind. So this reads as many as cells use."""
    count = min(max(declared, int.from_bytes(records[0][:4], "little")), sum(map(len, records)) // len(_EMPTY_STRING))
    return _unpack_strings([*records, _EMPTY_STRING * (count + 1)], count)


xlrd.book.unpack_SST_table = _unpack_all_strings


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
        self._struck_styles = {style.xf_index for style in book.xf_list if self._is_struck(style.font_index)}
        for (row, _), note in sheet.cell_note_map.items():
            self.add_note(row + 1, note.text)

    def rows(self) -> Generator[Row]:
        with parser_errors(self.path):
            for number, cells in enumerate(self._sheet.get_rows(), 1):
                self.fraction_read = number / self._sheet.nrows
                if self._struck_styles and any(cell.value and cell.xf_index in self._struck_styles for cell in cells):
                    self.problems[number] = Reason.STRUCK_OUT()
                yield Row(number, [self._text(cell, (number - 1, column)) for column, cell in enumerate(cells)])

    def _merges(self) -> Iterator[tuple[int, int, int]]:
        return ((first + 1, end, column) for first, end, column, _ in self._sheet.merged_cells)

    def _is_struck(self, font: int) -> bool:
        return font < len(self._book.font_list) and bool(self._book.font_list[font].struck_out)

    def _text(self, cell: Any, place: tuple[int, int]) -> str:
        if runs := self._sheet.rich_text_runlist_map.get(place):  # Each is where a font starts, and the font.
            spans = pairwise([*runs, (len(cell.value), 0)])
            kept = (cell.value[start:stop] for (start, font), (stop, _) in spans if not self._is_struck(font))
            return str(cell.value[: runs[0][0]] + "".join(kept))
        if cell.ctype == xlrd.XL_CELL_DATE:
            return date_text(cell.value, self._book.datemode == 1)
        if cell.ctype == xlrd.XL_CELL_NUMBER:
            number_format = self._book.format_map[self._book.xf_list[cell.xf_index].format_key]
            return number_text(cell.value, number_format.format_str or "")
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code[cell.value])
        return str(bool(cell.value)).upper() if cell.ctype == xlrd.XL_CELL_BOOLEAN else str(cell.value)
