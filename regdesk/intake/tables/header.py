"""Finds the row that names a sheet's columns, below any title."""

import re
from collections import Counter

from regdesk.intake.column_names import ACCESSION_VALUE, count_known, kind_of_header
from regdesk.intake.formats.sheet import Row
from regdesk.intake.prose import sounds_like_a_diagnosis

_LONGEST_HEADER = 80


def find_header(rows: list[Row]) -> Row:
    """Gives the row with the most known names, or else the first full row if it holds no data.

    If there is no header, gives an empty row with the number 0.
    """
    if not rows:
        return Row(0, [])
    rows_by_width = Counter(count_filled(row.cells) for row in rows)
    usual_width = max(rows_by_width, key=lambda width: (rows_by_width[width], width))
    full = [row for row in rows if count_filled(row.cells) >= usual_width]
    best = max(rows, key=lambda row: (max(_known_names(row.cells), 0), count_filled(row.cells)))
    may_be_a_title = best not in full and (best is not rows[0] or usual_width >= 3)
    if count_known(
        kind_of_header(cell) for cell in best.cells if len(cell) <= _LONGEST_HEADER
    ) == 1 and _has_a_reports_values(best.cells):
        rows = [row for row in rows if row is not best]  # Such as "Addendum", as the type of a report.
        return Row(0, []) if best is full[0] else find_header(rows)
    if _known_names(best.cells) >= (2 if may_be_a_title else 1):
        return best
    if not count_data_cells(full[0].cells) and not _is_like_the_rest(full):
        return full[0]
    return best if _known_names(best.cells) > 0 else Row(0, [])


def _has_a_reports_values(cells: list[str]) -> bool:
    return any(
        ACCESSION_VALUE.fullmatch(cell) or (" " in cell.strip() and sounds_like_a_diagnosis(cell)) for cell in cells
    )


def _is_like_the_rest(rows: list[Row]) -> bool:
    """Whether the first row has a diagnosis, or a value that comes again below it. No column is named so."""
    first, *rest = (row.cells for row in rows)
    if _has_a_reports_values(first):
        return True
    repeats = (cell for cells in rest if cells != first for cell, top in zip(cells, first, strict=False) if cell == top)
    return any(map(str.strip, repeats))


def _known_names(cells: list[str]) -> int:
    """Scores a row as a header: its known column names, less half of its cells that look like data."""
    return (
        count_known(kind_of_header(cell) for cell in cells if 0 < len(cell) <= _LONGEST_HEADER)
        - count_data_cells(cells) // 2
    )


def count_data_cells(cells: list[str]) -> int:
    """Counts the cells that are too long, or too numeric, to name a column."""
    return sum(
        len(cell) > _LONGEST_HEADER or len(cell.split()) > 5 or bool(re.search(r"\d{3}", cell)) for cell in cells
    )


def count_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
