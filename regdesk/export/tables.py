"""Writes tables as a CSV file or a workbook, whole or not at all."""

import csv
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from regdesk.atomic_file import staged_file
from regdesk.domain.errors import UserError
from regdesk.domain.formula_guard import guard
from regdesk.domain.messages import ExportProblem
from regdesk.domain.progress import Progress, silent

if TYPE_CHECKING:
    from regdesk.export.workbook import Workbook

Cell = str | int | float | date | None
ROWS_PER_SHEET = 1_048_575  # Excel's limit, less the header.
ACCENT = "#1F5F8B"


@dataclass(frozen=True)
class OutputTable:
    name: str
    headers: Sequence[str]
    rows: Iterable[Sequence[Cell]]
    widths: Mapping[str, float] = field(default_factory=dict)  # By header, in characters; the rest fit their content.
    choices: Mapping[str, list[str] | str] = field(default_factory=dict)  # By header: a drop-down's list, or its range.
    wrapped: bool = False  # Tall rows, for reading whole reports.


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuses now what would otherwise fail, or destroy an input, at the end of a long run."""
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
    return path.suffix.lower() == ".csv"


def further_sheets(path: Path, rows: int) -> str:
    """A sentence to add where rows have gone past Excel's limit, with its space in front."""
    if rows <= ROWS_PER_SHEET:
        return ""
    if is_csv(path):
        return f" Excel shows only the first {ROWS_PER_SHEET:,} rows of a CSV file. For Excel, save as .xlsx."
    sheets = math.ceil(rows / ROWS_PER_SHEET)
    return f" An Excel sheet holds {ROWS_PER_SHEET:,} rows, so they fill {sheets} sheets. Filter each one by itself."


def write_tables(
    path: Path,
    tables: Sequence[OutputTable],
    cover: Callable[["Workbook"], None] | None = None,
    progress: Progress = silent,
) -> None:
    """A CSV file holds the first table alone. A workbook gets the `cover` sheets, then a sheet per table.

    Each table's rows are read once, in order, before `cover` is called.
    """
    check_destination(path)
    with staged_file(path) as staged:
        if is_csv(path):
            _write_csv(staged, tables[0])
            return
        from regdesk.export.sheet_rows import split_into_sheets
        from regdesk.export.workbook import Workbook

        sheets = [sheet for table in tables for sheet in split_into_sheets(table, ROWS_PER_SHEET)]
        workbook = Workbook()
        if cover:
            cover(workbook)
        for sheet in sheets:
            workbook.add_rows(sheet)
        workbook.save(staged, progress)


def _write_csv(path: Path, table: OutputTable) -> None:
    # The byte order mark tells Excel that the file is UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guard, table.headers))
        writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows)
