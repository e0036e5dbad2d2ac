"""Writes tables as a CSV file or a workbook, whole or not at all."""

import csv
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from regdesk.domain.cells import guard
from regdesk.domain.errors import UserError
from regdesk.staging import staged_file

if TYPE_CHECKING:
    from regdesk.export.workbook import Workbook

Cell = str | int | float | date | None


@dataclass(frozen=True)
class Table:
    name: str
    headers: Sequence[str]
    rows: Iterable[Sequence[Cell]]
    widths: Mapping[str, float] = field(default_factory=dict)  # By header, in characters; the rest fit their content.
    choices: Mapping[str, list[str] | str] = field(default_factory=dict)  # By header: a drop-down's list, or its range.
    wrapped: bool = False  # Tall rows, for reading whole reports.


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuses now what would otherwise fail, or destroy an input, at the end of a long run."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f"Cannot write {path.name}: end its name in .xlsx or .csv.")
    if not path.parent.is_dir():
        raise UserError(f"Cannot write {path.name}: the folder {path.parent} does not exist.")
    if path.is_dir():
        raise UserError(f"Cannot write {path.name}: a folder has that name. Choose another.")
    exists = path.exists()
    if any(path == other or (exists and other.exists() and path.samefile(other)) for other in inputs):
        raise UserError(f"Cannot write {path.name}: this run reads or writes that file already. Choose another name.")


def write_tables(path: Path, tables: Sequence[Table], cover: Callable[["Workbook"], None] | None = None) -> None:
    """A workbook gets the `cover` sheet, then a sheet per table. A CSV file holds the first table alone."""
    check_destination(path)
    with staged_file(path) as staged:
        if path.suffix.lower() == ".csv":
            _write_csv(staged, tables[0])
            return
        from regdesk.export.workbook import Workbook

        with Workbook(staged) as workbook:
            if cover:
                cover(workbook)
            for table in tables:
                workbook.add_table(table)


def _write_csv(path: Path, table: Table) -> None:
    # The byte order mark tells Excel that the file is UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guard, table.headers))
        writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows)
