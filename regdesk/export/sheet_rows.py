"""A table's rows as a sheet's XML, in which text stays text, dates are dates, and nothing is dropped in silence.

XlsxWriter makes the rest of the workbook. It would hold the rows in memory, or in temp files that anyone can read.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import chain, count, islice

from xlsxwriter.utility import xl_col_to_name

from regdesk.export.tables import Cell, OutputTable
from regdesk.storage.sqlite.spool import Spool

# A style gets its number only as the workbook closes. Until then a control character, which no cell holds, stands in.
TEXT, _DATE, _TIME, _FRACTION, _WRAPPED, _PLAIN = "\1\2\3\4\5\6"
STYLES: dict[str, dict[str, object]] = {
    TEXT: {"num_format": "@"},
    _DATE: {"num_format": "yyyy-mm-dd", "align": "left"},
    _TIME: {"num_format": "yyyy-mm-dd hh:mm", "align": "left"},
    _FRACTION: {"num_format": "0.0000", "align": "left"},  # With fewer places, 0.9999 would show as certain.
    _WRAPPED: {"text_wrap": True},
    _PLAIN: {},
}
_CELL_LIMIT = 32_767  # In UTF-16 units.
_CUT_MARK = " [cut here: too long for an Excel cell]"
_EPOCH, _EARLIEST_DATE = datetime(1899, 12, 30), date(1900, 3, 1)  # Excel miscounts the days before this.
_SAMPLED_ROWS, _SHORT = 200, 25
# What XML cannot hold, or would change; and an underscore that a reader would take for the start of such an escape.
_TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


@dataclass
class SheetRows:
    name: str
    table: OutputTable
    sample: Sequence[Sequence[Cell]]
    xml: Spool[bytes] = field(default_factory=Spool)  # Of each row below the header.
    size: int = 0


def split_into_sheets(table: OutputTable, rows_per_sheet: int) -> Iterator[SheetRows]:
    rows = iter(table.rows)
    letters = [xl_col_to_name(column) for column in range(len(table.headers))]
    for part in count(1):
        sample = list(islice(rows, min(_SAMPLED_ROWS, rows_per_sheet)))
        if part > 1 and not sample:
            return
        name = table.name if part == 1 else f"{table.name[:16]} (continued {part})"  # Excel allows 31 characters.
        sheet = SheetRows(name, table, sample)
        for number, row in zip(map(str, range(2, rows_per_sheet + 2)), chain(sample, rows), strict=False):
            cells = [
                f'<c r="{letter}{number}" {_text(cell, table.wrapped) if isinstance(cell, str) else _number(cell)}</c>'
                for letter, cell in zip(letters, row, strict=True)
                if cell is not None and cell != ""
            ]
            sheet.xml.append(xml := f'<row r="{number}">{"".join(cells)}</row>'.encode())
            sheet.size += len(xml)
        yield sheet


def _number(cell: float | date) -> str:
    if not isinstance(cell, date):
        if not math.isfinite(cell):  # Excel would call the whole workbook corrupt.
            return _text(str(cell), False)
        return f's="{_FRACTION if isinstance(cell, float) else _PLAIN}"><v>{cell:.16G}</v>'
    if isinstance(cell, datetime):
        return f's="{_TIME}"><v>{(cell.replace(tzinfo=None) - _EPOCH) / timedelta(1):.16G}</v>'
    return f's="{_DATE}"><v>{(cell - _EPOCH.date()).days}</v>' if cell >= _EARLIEST_DATE else _text(str(cell), False)


def _text(text: str, wrapped: bool) -> str:
    if len(text) <= _SHORT:
        return _short_text(text)
    # Excel shows a long cell of the Text format as ####.
    return _inline(_within_cell_limit(text), _WRAPPED if wrapped else TEXT if len(text) <= 255 else _PLAIN)


@lru_cache(maxsize=256)  # Codes and statuses come again and again.
def _short_text(text: str) -> str:
    return _inline(text, TEXT)


def _inline(text: str, style: str) -> str:
    if "_x" in text or not text.replace("\n", "").isprintable():
        text = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    keep_spaces = ' xml:space="preserve"' if text[0].isspace() or text[-1].isspace() else ""
    return f's="{style}" t="inlineStr"><is><t{keep_spaces}>{text}</t></is>'


def _within_cell_limit(text: str) -> str:
    if len(text) * 2 <= _CELL_LIMIT:
        return text
    units = text.encode("utf-16-le", errors="replace")
    if len(units) <= _CELL_LIMIT * 2:
        return text
    return units[: (_CELL_LIMIT - len(_CUT_MARK)) * 2].decode("utf-16-le", errors="ignore") + _CUT_MARK
