"""Layouts that the user has confirmed. A file holds column positions, under a digest of the headers, and no data."""

import json
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem
from regdesk.intake.column_names import squeeze
from regdesk.intake.columns.guessing import BY_ROW_ORDER, ColumnPositions
from regdesk.intake.options import Role
from regdesk.intake.tables.table import InputTable
from regdesk.paths import settings_folder

_SET_ASIDE = "set_aside"  # Its key in the file, beside those of the roles.


class SavedLayout(NamedTuple):
    columns: ColumnPositions
    set_aside: tuple[int, ...] = ()


def save_layout(table: InputTable, layout: SavedLayout) -> None:
    if not table.has_header:  # Nothing would tell such a file from the next one of the same width.
        return
    path = _layout_file(table)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({**layout.columns, _SET_ASIDE: layout.set_aside}), encoding="utf-8")
    except OSError as error:
        raise UserError(FileProblem.LAYOUT_NOT_SAVED(folder=path.parent, cause=error.strerror)) from None


def load_layout(table: InputTable) -> SavedLayout:
    """Gives the layout that was saved for these headers, or an empty one. A damaged one counts as none."""
    try:
        saved = json.loads(_layout_file(table).read_text(encoding="utf-8"))
        set_aside = tuple(map(int, saved.pop(_SET_ASIDE, ())))
        columns = {Role(role): tuple(map(int, positions)) for role, positions in saved.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return SavedLayout({})
    fits = all(BY_ROW_ORDER <= column < table.width for each in (*columns.values(), set_aside) for column in each)
    return SavedLayout(columns, set_aside) if fits else SavedLayout({})


def _layout_file(table: InputTable) -> Path:
    headers = "\n".join(map(squeeze, table.written_headers)).rstrip("\n")
    return settings_folder() / "layouts" / f"{blake2b(headers.encode(), digest_size=12).hexdigest()}.json"
