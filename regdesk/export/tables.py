"""Writes tables as a CSV file or a workbook, whole or not at all."""

import csv
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from regdesk.domain.cells import guard
from regdesk.domain.errors import UserError

if TYPE_CHECKING:
    from regdesk.export.workbook import Workbook

Cell = str | int | float | date | None


@dataclass(frozen=True)
class Table:
    name: str
    headers: Sequence[str]
    rows: Iterable[Sequence[Cell]]
    widths: Mapping[str, float] = field(default_factory=dict)  # By header, in characters; the rest fit their content.
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)  # By header: a drop-down to fill in.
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
    with _staged(path) as staged:
        if path.suffix.lower() == ".csv":
            _write_csv(staged, tables[0])
            return
        from regdesk.export.workbook import Workbook

        with Workbook(staged) as workbook:
            if cover:
                cover(workbook)
            for table in tables:
                workbook.add_table(table)


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """Stages beside the destination, never in the shared temp folder, since results hold patient data."""
    try:
        with TemporaryDirectory(prefix=".regdesk-", dir=path.parent, ignore_cleanup_errors=True) as scratch:
            # Windows keeps a private temp folder's permissions on a file moved out of it, so only scratch goes inside.
            staged = Path(f"{scratch}.part")
            try:
                yield staged
                with staged.open("rb+") as file:
                    os.fsync(file.fileno())
                staged.replace(path)
            finally:
                staged.unlink(missing_ok=True)
    except PermissionError as error:
        raise UserError(f"Cannot write {path.name}. Close it if it is open, or choose another folder.") from error
    except OSError as error:
        raise UserError(f"Cannot write {path.name}: {error.strerror}.") from error


def _write_csv(path: Path, table: Table) -> None:
    # The byte order mark tells Excel that the file is UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guard, table.headers))
        writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows)
