"""Puts a report together from a table that gives each of its lines, or each specimen part, a row."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from regdesk.domain.messages import Message, Reason
from regdesk.intake.columns.guessing import BY_ROW_ORDER, LINE_NUMBER, PART
from regdesk.intake.formats.sheet import Row
from regdesk.intake.tables.table import HEADER_FAULTS

_Key = tuple[str | int, ...]


@dataclass(frozen=True)
class Lines:
    rows: list[Row]
    problem: Message | None = None


@dataclass(frozen=True)
class LineJoiner:
    rows: Callable[[], Iterator[Row]]
    ids: list[int]  # The columns that all lines of one report share.
    has_accession: bool
    line: int
    text: tuple[int, ...]
    has_sections: bool

    def join(self) -> Iterator[Lines | Row]:
        """Gives each report once its last row has passed, and faulty rows as they come.

        Counting the rows first lets a sheet that was sorted by another column come out right, while a file
        in the usual order needs memory for only one report.
        """
        remaining: Counter[_Key] = Counter()
        beside_fault: set[_Key] = set()
        above: _Key | None = ()
        for key, row in self._keyed_rows():
            if row.fault in HEADER_FAULTS:
                continue
            if key is not None:
                remaining[key] += 1
            if None in (key, above):
                beside_fault.add(key or above or ())
            above = key
        waiting: dict[_Key, list[Row]] = {}
        for key, row in self._keyed_rows():
            if key is None:
                yield row
                continue
            waiting.setdefault(key, []).append(row)
            remaining[key] -= 1
            if not remaining[key]:
                yield from self._versions(waiting.pop(key), Reason.LINE_MISSING() if key in beside_fault else None)
        for rows in waiting.values():  # Only if the file grew between the two readings.
            yield from self._versions(rows, Reason.LINE_MISSING())

    def _keyed_rows(self) -> Iterator[tuple[_Key | None, Row]]:
        key: _Key = (0,)
        ids_above = ("",) * len(self.ids)
        number_above = 0.0
        for row in self.rows():
            if row.fault:
                yield None, row
                continue
            ids = tuple(row.cells[column].strip() for column in self.ids)
            number = self._number(row, number_above)
            if self.has_accession and ids[0] and not (ids[0] == "".join(ids) and ids_above[:1] == ids[:1]):
                key = ids
            elif number <= number_above or any(new and new != old for new, old in zip(ids, ids_above, strict=True)):
                key = key if self.has_accession and ids[0] else (*ids, row.number)
            else:  # Ids are often written on a report's first line only.
                ids = ids_above
            ids_above, number_above = ids, number
            yield key, row

    def _number(self, row: Row, above: float) -> float:
        """A row with no number of its own stays just below the row above it."""
        written = "" if self.line == BY_ROW_ORDER else row.cells[self.line].strip()
        if LINE_NUMBER.fullmatch(written):
            return float(written)
        part = PART.fullmatch(written)
        return int(part[1], 10 if part[1].isdigit() else 36) if part else above + 1e-6

    def _versions(self, rows: list[Row], problem: Message | None) -> Iterator[Lines]:
        """Numbers that start again mark a new section, or the report sent once more."""
        runs: list[dict[float, Row]] = [{}]
        number = 0.0
        for row in rows:
            if (number := self._number(row, number)) in runs[-1]:
                runs.append({})
            runs[-1][number] = row
        ordered = [[run[number] for number in sorted(run)] for run in runs]
        wordings = [{row.cells[column].strip() for row in run for column in self.text} - {""} for run in ordered]
        if all(earlier == later for earlier, later in pairwise(wordings)) or (
            not self.has_sections
            and all(len(earlier & later) > len(earlier) / 3 for earlier, later in pairwise(wordings))
        ):
            yield from (Lines(run, problem) for run in ordered)
        else:
            joined = [row for run in ordered for row in run]
            yield Lines(joined, problem or (None if self.has_sections else Reason.LINE_NUMBERS_RESTART()))
