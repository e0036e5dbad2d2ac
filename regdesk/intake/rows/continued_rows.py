"""Rows that leave their ids out, since the row above has them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from regdesk.domain.identity.ids import names_a_patient
from regdesk.domain.messages import Reason
from regdesk.domain.report import Reject, Report
from regdesk.intake.failures import UnreadableFileError
from regdesk.intake.formats.sheet import Row, Sheet
from regdesk.intake.prose import is_prose

_DITTO = ('"', "''", "”", "〃", "ditto")
_CONTINUES = re.compile(r"(?i)addend|amend|cont\b|continued|supplement|[A-Z]\. [A-Z]")


def fill_merged_cells(sheet: Sheet, rows: Iterable[Row], columns: Sequence[int]) -> Iterator[tuple[Row, set[int]]]:
    """Copies a merged cell of these columns into each row that it covers. Gives (row, the columns so filled)."""
    above: dict[int, Row] = {}
    for row in rows:
        covered = set()
        for column in () if row.fault else columns:
            if row.cells[column].strip():
                above[column] = row
            elif (top := above.get(column)) and sheet.merged.get((top.number, column), 0) >= row.number:
                row = row._replace(cells=[*row.cells[:column], top.cells[column], *row.cells[column + 1 :]])
                covered.add(column)
        yield row, covered


def flag_rows_without_ids(items: Iterable[Report | Reject]) -> Iterator[Report | Reject]:
    """Passes reports on, with a reason for review on each that lacks its ids and on the one above it.

    Nothing says whether such a row goes on with the report above, so both need a person.
    """
    pending: Report | None = None
    ids_above = ("", "")
    try:
        for item in items:
            if isinstance(item, Report):
                ids = (item.report_id, item.patient_id)
                if _is_own_id(item.patient_id, ids_above[1], may_repeat=True) or _is_own_id(
                    item.report_id, ids_above[0]
                ):
                    ids_above = ids
                elif (item.text or " " in item.report_id) and ids != ids_above:
                    pending = pending and replace(pending, problem=pending.problem or Reason.MAY_CONTINUE_BELOW())
                    item = replace(item, problem=item.problem or Reason.MAY_START_ABOVE())
            yield from filter(None, [pending])
            pending = item if isinstance(item, Report) else None
            if not pending:
                yield item
    except UnreadableFileError:
        yield from filter(None, [pending])
        raise
    yield from filter(None, [pending])


def _is_own_id(written: str, above: str, may_repeat: bool = False) -> bool:
    """False for an empty cell and, below a real id, for a ditto mark, "S25-1 cont." or words that slipped there."""
    if not written or written == above:
        return bool(written) and may_repeat
    if not any(map(str.isdecimal, above)):
        return True
    if may_repeat:
        return written not in _DITTO and not (written.isalpha() and written.islower() and names_a_patient(written))
    return not (written.startswith(f"{above} ") or written in _DITTO or _CONTINUES.match(written) or is_prose(written))
