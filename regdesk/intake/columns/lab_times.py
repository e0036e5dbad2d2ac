"""Finds and reads the columns that say when the lab issued or changed a report."""

import re
from collections.abc import Sequence

from regdesk.domain.dates import DateOrder, settled_order
from regdesk.domain.versions.lab_time import latest_time, read_time
from regdesk.intake.column_names import squeeze
from regdesk.intake.formats.sheet import TimeCell
from regdesk.intake.tables.table import InputTable

_EVENT = (
    "(last|final|path|pathology|report|result)*"
    "(report(ed)?|result(ed)?|sign(ed)?(out|off)?|verified|verification|authori[sz](ed|ation)|finali[sz]ed|issued?"
    "|released?|amend(ed|ment)|correct(ed|ion)|addendum|revis(ed|ion)|modified|updated?|changed?|status|completed?|validat(ed|ion))"
)
_WHEN = "(date|dt|time|dttm|datetime|timestamp|on|at|of)"
_HEADER = re.compile(f"{_WHEN}*{_EVENT}{_WHEN}*")


class LabTimeColumns:
    """A row's lab time is the latest in any such column, since a correction often keeps the first report date."""

    def __init__(self, table: InputTable) -> None:
        named = [at for at, header in enumerate(table.written_headers) if _HEADER.fullmatch(squeeze(header))]
        clocks = [at for at in named if (values := table.values(at)) and all(map(_is_clock, values))]
        dated = [at for at in named if at not in clocks and not any(map(_is_words, table.values(at)))]
        self._orders = {at: settled_order(table.values(at)) for at in dated}
        self._clocks = {at: at + 1 for at in dated if at + 1 in clocks}  # As in "Report date", "Report time".

    def read(self, cells: Sequence[str], order: DateOrder | None) -> str:
        """`order` is what the table's other dates show. A user's answer may be wrong, and must not reorder versions."""
        times = []
        for column, own_order in self._orders.items():
            cell = cells[column]
            clock = cell.time if isinstance(cell, TimeCell) else ""
            clock = cells[self._clocks[column]] if column in self._clocks else clock
            times.append(read_time(f"{cell} {clock}", own_order or order) if cell else "")
        return latest_time(times)


def _is_clock(value: str) -> bool:
    return bool(re.fullmatch(r"(?i)\d\d?:\d\d(:\d\d)? ?([ap]m)?", value))


def _is_words(value: str) -> bool:
    """A column called Report or Result holds the text, and one called Status a word."""
    return len(value) > 40 or (len(value) > 7 and not any(map(str.isdecimal, value)))
