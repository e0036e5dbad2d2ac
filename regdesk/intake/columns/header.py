"""Which of a sheet's first rows names its columns."""

import re
from collections import Counter

from regdesk.intake.columns.names import count_known, recognize
from regdesk.intake.formats.sheet import Row

_LONGEST_HEADER = 80


def find_header(rows: list[Row]) -> Row:
    """The row with the most known names, or else the first full row of labels. Row 0 means that there is none."""
    if not rows:
        return Row(0, [])
    usual = max(Counter(filled(row.cells) for row in rows).items(), key=lambda seen: (seen[1], seen[0]))[0]
    full = [row for row in rows if filled(row.cells) >= usual]
    best = max(rows, key=lambda row: (max(_known_names(row.cells), 0), filled(row.cells)))
    if _known_names(best.cells) > (0 if best in full or (best is rows[0] and usual < 3) else 1):
        return best
    if not data_cells(full[0].cells):
        return full[0]
    return best if _known_names(best.cells) > 0 else Row(0, [])


def _known_names(cells: list[str]) -> int:
    return count_known(recognize(cell) for cell in cells if 0 < len(cell) <= _LONGEST_HEADER) - data_cells(cells) // 2


def data_cells(cells: list[str]) -> int:
    """Cells that are too long, or too numeric, to name a column."""
    return sum(
        len(cell) > _LONGEST_HEADER or len(cell.split()) > 5 or bool(re.search(r"\d{3}", cell)) for cell in cells
    )


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
