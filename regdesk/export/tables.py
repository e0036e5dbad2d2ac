"""Writes tables as a CSV file or as a workbook's sheets, whole or not at all."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import chain, count, islice
from pathlib import Path

from regdesk.atomic_file import staged_file
from regdesk.domain.errors import UserError
from regdesk.domain.formula_guard import guard
from regdesk.domain.messages import ExportProblem
from regdesk.domain.progress import Progress, silent
from regdesk.export.workbook import Workbook, Worksheet, write_text, write_workbook

Cell = str | int | float | date | None
ROWS_PER_SHEET = 1_048_575  # Excel's limit, less the header.

_SAMPLED_ROWS = 200  # A column is made wide enough for a sheet's first rows.
_WIDEST_COLUMN = 60
_LONGEST_UNWRAPPED = 25  # In characters, in a table with wrapped text.
_LONGEST_IN_TEXT_FORMAT = 255  # Excel shows a longer cell of the Text format as ####.
_EARLIEST_DAY = date(1900, 3, 1).toordinal()  # Excel miscounts the days before this.


@dataclass(frozen=True)
class OutputTable:
    """A table to save. Its rows are read once, so they can be a generator. Each has a cell for every header."""

    name: str  # Of its sheet in a workbook.
    headers: Sequence[str]
    rows: Iterable[Sequence[Cell]]
    widths: Mapping[str, float] = field(default_factory=dict)  # By header, in characters; the rest fit their content.
    choices: Mapping[str, list[str] | str] = field(default_factory=dict)  # By header: a drop-down's list, or its range.
    wrapped: bool = False  # Tall rows, for reading whole reports.


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Raises UserError if a table cannot be saved as `path`, or would replace one of `inputs`.

    Call it before a long run, which would otherwise fail only at its end.
    """
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(ExportProblem.WRONG_SUFFIX(file=path.name))
    if not path.parent.is_dir():
        raise UserError(ExportProblem.NO_SUCH_FOLDER(file=path.name, folder=path.parent))
    if path.is_dir():
        raise UserError(ExportProblem.NAME_IS_A_FOLDER(file=path.name))
    exists = path.exists()
    if any(path == other or (exists and other.exists() and path.samefile(other)) for other in inputs):
        raise UserError(ExportProblem.WOULD_REPLACE_INPUT(file=path.name))


def is_csv(path: Path) -> bool:
    """Whether the output is a CSV file. Any other is a workbook."""
    return path.suffix.lower() == ".csv"


def further_sheets(path: Path, rows: int) -> str:
    """A sentence, with a space in front, that says what became of rows past Excel's limit; "" if `rows` all fit."""
    if rows <= ROWS_PER_SHEET:
        return ""
    if is_csv(path):
        return f" Excel shows only the first {ROWS_PER_SHEET:,} rows of a CSV file. For Excel, save as .xlsx."
    sheets = math.ceil(rows / ROWS_PER_SHEET)
    return f" An Excel sheet holds {ROWS_PER_SHEET:,} rows, so they fill {sheets} sheets. Filter each one by itself."


def write_tables(path: Path, tables: Sequence[OutputTable], progress: Progress = silent) -> None:
    """Saves a workbook with a sheet for each table, or a CSV file with the first table alone, as `path`'s suffix says.

    `progress` covers the saving of a workbook, after the rows have been read.
    """
    check_destination(path)
    if is_csv(path):
        with staged_file(path) as staged:
            _write_csv(staged, tables[0])
    else:
        write_workbook(path, lambda workbook: add_tables(workbook, tables), progress)


def add_tables(workbook: Workbook, tables: Iterable[OutputTable]) -> None:
    """Adds a sheet for each table, in order. Rows past Excel's limit go on "NAME (continued 2)" and so on."""
    writer = _SheetWriter(workbook)
    for table in tables:
        rows = iter(table.rows)
        writer.add_sheet(table.name, table, islice(rows, ROWS_PER_SHEET))
        for part, first_row in zip(count(2), rows):
            name = f"{table.name[:16]} (continued {part})"  # Excel allows 31 characters.
            writer.add_sheet(name, table, chain([first_row], islice(rows, ROWS_PER_SHEET - 1)))


class _SheetWriter:
    """Writes tables' rows so that text stays text, dates are dates, and nothing is dropped in silence."""

    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        add_format = workbook.book.add_format
        top, top_left = {"valign": "top"}, {"valign": "top", "align": "left"}
        self._general = add_format(top)
        self._text = add_format({**top, "num_format": "@"})
        self._wrapped_text = add_format({**top, "text_wrap": True})
        self._date = add_format({**top_left, "num_format": "yyyy-mm-dd"})
        self._time = add_format({**top_left, "num_format": "yyyy-mm-dd hh:mm"})
        self._fraction = add_format({**top_left, "num_format": "0.0000"})  # With fewer places, 0.9999 looks certain.

    def add_sheet(self, name: str, table: OutputTable, rows: Iterable[Sequence[Cell]]) -> None:
        """Adds one sheet with `rows` under the table's headers, and with its filters and drop-downs."""
        sheet = self._workbook.add_sheet(name)
        sheet.freeze_panes(1, 1)
        sheet.repeat_rows(0)
        sheet.repeat_columns(0)
        rows = iter(rows)
        sample = list(islice(rows, _SAMPLED_ROWS))
        for column, header in enumerate(table.headers):
            width = table.widths.get(header) or _fitting_width(header, [row[column] for row in sample])
            # Without the Text format, Excel would turn a chosen code such as 01 or 1-2 into a number or a date.
            sheet.set_column(column, column, width, self._text if header in table.choices else None)
            write_text(sheet, 0, column, header, self._workbook.header_format)
        last_row = self._write_rows(sheet, table, chain(sample, rows))
        sheet.autofilter(0, 0, last_row, len(table.headers) - 1)
        for header, choices in table.choices.items():
            column = table.headers.index(header)
            sheet.data_validation(1, column, max(last_row, 1), column, {"validate": "list", "source": choices})

    def _write_rows(self, sheet: Worksheet, table: OutputTable, rows: Iterable[Sequence[Cell]]) -> int:
        """Returns how many rows it wrote."""
        if table.wrapped:
            longest_short_text, long_text_format = _LONGEST_UNWRAPPED, self._wrapped_text
        else:
            longest_short_text, long_text_format = _LONGEST_IN_TEXT_FORMAT, self._general
        columns = range(len(table.headers))
        row = 0
        for row, cells in enumerate(rows, start=1):
            for column, cell in zip(columns, cells, strict=True):
                if isinstance(cell, str):
                    if cell:
                        cell_format = self._text if len(cell) <= longest_short_text else long_text_format
                        write_text(sheet, row, column, cell, cell_format)
                elif cell is not None:
                    self._write_number_or_date(sheet, row, column, cell)
        return row

    def _write_number_or_date(self, sheet: Worksheet, row: int, column: int, value: float | date) -> None:
        """A value that Excel cannot hold as a number or a date is written as text."""
        if isinstance(value, date):
            if value.toordinal() >= _EARLIEST_DAY:
                sheet.write_datetime(row, column, value, self._time if isinstance(value, datetime) else self._date)
                return
        elif math.isfinite(value):
            sheet.write_number(row, column, value, self._fraction if isinstance(value, float) else self._general)
            return
        write_text(sheet, row, column, str(value), self._text)


def _fitting_width(header: str, cells: Sequence[Cell]) -> int:
    longest = max((len(str(cell or "")) for cell in cells), default=0)
    return min(max(len(header) + 4, longest + 2), _WIDEST_COLUMN)  # The header shares its cell with a filter button.


def _write_csv(path: Path, table: OutputTable) -> None:
    # The byte order mark tells Excel that the file is UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guard, table.headers))
        writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows)
