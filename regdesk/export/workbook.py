"""An Excel workbook: its sheets, styles and filters are made in memory, and its tables' rows stream into them."""

import re
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import xlsxwriter
from xlsxwriter.utility import xl_range

from regdesk.domain.progress import Progress, tracked
from regdesk.export.sheet_rows import STYLES, TEXT, SheetRows
from regdesk.export.tables import ACCENT

_ROWS_AT_A_TIME = 32


class Workbook:
    def __init__(self) -> None:
        self._frame = BytesIO()
        self.book = xlsxwriter.Workbook(self._frame, {"in_memory": True})
        self.header = self.book.add_format({"bold": True, "font_color": "white", "bg_color": ACCENT})
        self._styles = {mark: self.book.add_format({"valign": "top", **style}) for mark, style in STYLES.items()}
        self._rows: dict[str, SheetRows] = {}  # By their sheet's name in the ZIP file.

    def add_rows(self, rows: SheetRows) -> None:
        table, last = rows.table, len(rows.xml)
        sheet = self.book.add_worksheet(rows.name)
        self._rows[f"xl/worksheets/sheet{len(self.book.worksheets())}.xml"] = rows
        sheet.freeze_panes(1, 1)
        sheet.repeat_rows(0)
        sheet.repeat_columns(0)
        sheet.set_landscape()
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for column, header in enumerate(table.headers):
            width = table.widths.get(header) or _fitting_width(rows, column)
            # Else Excel would turn a chosen code such as 01 or 1-2 into a number or a date.
            sheet.set_column(column, column, width, self._styles[TEXT] if header in table.choices else None)
            self.write_text(sheet, 0, column, header, self.header)
        for column, style in enumerate(self._styles.values()):  # _fill learns their numbers from this row.
            sheet.write_blank(1, column, None, style)
        sheet.autofilter(0, 0, last, len(table.headers) - 1)
        for header, choices in table.choices.items():
            column = table.headers.index(header)
            sheet.data_validation(1, column, max(last, 1), column, {"validate": "list", "source": choices})

    def write_text(self, sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own rich-text markup, and would write it unescaped.
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style or self._styles[TEXT])
        else:
            sheet.write_string(row, column, text, style)

    def save(self, path: Path, progress: Progress) -> None:
        self.book.close()
        with ZipFile(self._frame) as frame, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name in frame.namelist():
                rows = self._rows.get(name)
                # Older spreadsheet programs refuse ZIP64, so it is used only where a sheet needs it.
                with archive.open(name, "w", force_zip64=bool(rows and rows.size * 1.05 > ZIP64_LIMIT)) as member:
                    if rows:
                        _fill(member, frame.read(name), rows, progress)
                    else:
                        member.write(frame.read(name))


def _fill(member: IO[bytes], frame: bytes, rows: SheetRows, progress: Progress) -> None:
    """Writes the sheet with its real rows in place of the row of styles."""
    above, styled, below = re.split(rb'(<row r="2".*?</row>)', frame)
    numbers = list(zip(map(str.encode, STYLES), re.findall(rb' s="(\d+)"', styled), strict=True))
    used = xl_range(0, 0, len(rows.xml), len(rows.table.headers) - 1)
    member.write(re.sub(rb'(?<=<dimension ref=")[^"]+', used.encode(), above))
    remaining = tracked(rows.xml, len(rows.xml), "Saving the workbook", progress)
    while block := b"".join(islice(remaining, _ROWS_AT_A_TIME)):
        for mark, number in numbers:
            block = block.replace(mark, number)
        member.write(block)
    member.write(below)


def _fitting_width(rows: SheetRows, column: int) -> int:
    content = max((len(str(row[column] or "")) for row in rows.sample), default=0)
    return min(max(len(rows.table.headers[column]) + 4, content + 2), 60)  # The header shares its cell with a button.
