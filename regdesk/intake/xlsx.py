"""Excel workbooks, with the number formats that give ids their zeros."""

import re
import warnings
from collections.abc import Generator, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS

from regdesk.intake import limits
from regdesk.intake.archives import unpacked_size, xml_events
from regdesk.intake.failures import Unreadable, parser_errors
from regdesk.intake.sheet import Row, Sheet, cell_text

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
# Other programs store a text that starts with "=" as a formula, which then has no value.
_NO_FORMULA = re.compile(r'^=|^[^"]*\w \w+ \w')

# They concern styles and extensions, which would matter only if the workbook were saved again.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


def xlsx_sheets(path: Path) -> list[Sheet]:
    with parser_errors(path):
        reader = _Reader(path)
        if unpacked_size(reader.archive) > limits.WORKBOOK_BYTES:
            raise Unreadable(path, f"The workbook is over the limit of {limits.WORKBOOK_BYTES:,} bytes. Use CSV.")
        reader.read()
        return [_XlsxSheet(path, reader, worksheet) for worksheet in reader.wb.worksheets]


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
    """Feeds openpyxl's parser row by row. Its own loop has no XML limits, and drops rows past the declared size."""

    def __init__(self, path: Path, reader: _Reader, worksheet: Any) -> None:
        super().__init__(path, worksheet.title)
        self._reader, self._worksheet = reader, worksheet

    def rows(self) -> Generator[Row]:
        book, member = self._reader.wb, self._reader.archive.getinfo(self._worksheet._worksheet_path)
        parser = WorkSheetParser(None, self._reader.shared_strings, True, book.epoch, book._date_formats)
        with parser_errors(self.path), self._reader.archive.open(member) as stream:
            for _, element in xml_events(self.path, stream, "row"):
                number, cells = parser.parse_row(element)
                parser.row_dimensions.clear()
                for cell, written in zip(cells, element, strict=True):
                    if cell["value"] in (None, 0, "#NAME?") and _NO_FORMULA.search(written.findtext("{*}f") or ""):
                        cell["value"] = "=" + written.findtext("{*}f")
                filled = {cell["column"]: self._text(cell) for cell in cells if cell["value"] is not None}
                width = min(max(filled, default=0), limits.COLUMNS + 1)
                self.fraction_read = stream.tell() / member.file_size
                yield Row(number, [filled.get(column, "") for column in range(1, width + 1)])

    def _merges(self) -> Iterator[tuple[int, int, int]]:
        with parser_errors(self.path), self._reader.archive.open(self._worksheet._worksheet_path) as stream:
            for _, element in xml_events(self.path, stream, "row", "mergeCell"):
                if element.tag.endswith("mergeCell"):
                    column, first, _, last = range_boundaries(element.get("ref"))
                    yield first or 0, last or 0, (column or 1) - 1

    def _text(self, cell: dict[str, Any]) -> str:
        value = cell["value"]
        if isinstance(value, str):
            return _unescape(value) if "_x" in value else value
        return cell_text(value, ReadOnlyCell(self._worksheet, **cell).number_format if cell["style_id"] else "")


def _string(item: Any) -> str:
    if len(item) == 1 and not len(item[0]):
        return item[0].text or ""
    return "".join(run.text or "" for run in item.iter("{*}t") if not run.getparent().tag.endswith("rPh"))


def _unescape(value: str) -> str:
    unescaped = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    return unescaped.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # An emoji may come as two halves.
