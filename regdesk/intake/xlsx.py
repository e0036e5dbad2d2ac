"""Excel workbooks, with the number formats that give ids their zeros."""

import re
import warnings
from collections.abc import Generator
from io import BytesIO
from pathlib import Path
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS

from regdesk.intake import limits
from regdesk.intake.archives import unpacked_size, xml_events
from regdesk.intake.failures import Unreadable, damaged, parser_errors
from regdesk.intake.sheet import Row, Sheet, cell_text

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")

# They concern styles and extensions, which would matter only if the workbook were saved again.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


def xlsx_sheets(path: Path) -> list[Sheet]:
    with parser_errors(path):
        reader = _Reader(path)
        if unpacked_size(reader.archive) > limits.WORKBOOK_BYTES:
            raise Unreadable(path, f"The workbook is over the limit of {limits.WORKBOOK_BYTES:,} bytes. Use CSV.")
        reader.read()
        return [_XlsxSheet(path, worksheet) for worksheet in reader.wb.worksheets]


class _Reader(ExcelReader):  # type: ignore[misc]
    def __init__(self, path: Path) -> None:
        super().__init__(BytesIO(path.read_bytes()), read_only=True, data_only=True, keep_links=False)
        self.path = path

    def read_strings(self) -> None:
        """openpyxl's own version deletes "x005F_", after which escapes and look-alikes cannot be told apart."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as stream:
                self.shared_strings = [_string(item) for _, item in xml_events(self.path, stream, "si")]


class _XlsxSheet(Sheet):
    def __init__(self, path: Path, worksheet: Any) -> None:
        super().__init__(path, worksheet.title)
        self._worksheet = worksheet
        self._declared_rows = worksheet.max_row or limits.ROWS_IN_A_SHEET
        worksheet.reset_dimensions()  # Some programs declare too few rows, and the rest would be dropped.

    def rows(self) -> Generator[Row]:
        with parser_errors(self.path):
            for number, cells in enumerate(self._worksheet.iter_rows(), 1):
                if number > limits.ROWS_IN_A_SHEET:
                    raise damaged(self.path)
                if cells:
                    self.fraction_read = min(number / self._declared_rows, 1.0)
                    yield Row(number, [_text(cell) for cell in cells])


def _string(item: Any) -> str:
    if len(item) == 1 and not len(item[0]):
        return item[0].text or ""
    return "".join(run.text or "" for run in item.iter("{*}t") if not run.getparent().tag.endswith("rPh"))


def _text(cell: Any) -> str:
    value = cell.value
    if not isinstance(value, str):
        return cell_text(value, cell.number_format if isinstance(value, int | float) else "")
    if "_x" not in value:
        return value
    unescaped = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    return unescaped.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # An emoji may come as two halves.
