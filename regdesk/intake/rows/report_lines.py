"""Puts a report together from a table that gives each of its lines, or each specimen part, a row."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from regdesk.domain.messages import Message, Reason
from regdesk.intake.column_names import LINE_NUMBER_VALUE, PART_VALUE
from regdesk.intake.columns.guessing import BY_ROW_ORDER
from regdesk.intake.formats.sheet import Row
from regdesk.intake.tables.table import HEADER_FAULTS

_Key = tuple[str | int, ...]


@dataclass(frozen=True)
class ReportRows:
    """The rows that make one report, in reading order, and a reason for review if they may be incomplete."""

    rows: list[Row]
    problem: Message | None = None


@dataclass(frozen=True)
class LineJoiner:
    """Groups a table's rows into reports."""

    rows: Callable[[], Iterator[Row]]  # Starts a new pass over the table.
    ids: list[int]  # The columns that all lines of one report share.
    has_accession: bool  # Whether the first of `ids` is the accession.
    line: int  # The column of line numbers, or BY_ROW_ORDER.
    text: tuple[int, ...]  # The columns of text.
    has_sections: bool  # Whether a column names each row's section.

    def join(self) -> Iterator[ReportRows | Row]:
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
        """Gives each row with a key that all rows of its report share. A faulty row has None."""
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
        """Gives a row's line number or part as a number. A row with none sorts just after `above`."""
        written = "" if self.line == BY_ROW_ORDER else row.cells[self.line].strip()
        if LINE_NUMBER_VALUE.fullmatch(written):
            return float(written)
        part = PART_VALUE.fullmatch(written)
        return int(part[1], 10 if part[1].isdigit() else 36) if part else above + 1e-6

    def _versions(self, rows: list[Row], problem: Message | None) -> Iterator[ReportRows]:
        """Sorts the rows of one key by number, and splits them if the report was sent more than once.

        Numbers that start again mark a repeat where the words are much the same, and otherwise a new section.
        """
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
            yield from (ReportRows(run, problem) for run in ordered)
        else:
            joined = [row for run in ordered for row in run]
            yield ReportRows(joined, problem or (None if self.has_sections else Reason.LINE_NUMBERS_RESTART()))
