"""Accounts for the words in a row that stand outside its text columns, so that none is dropped unseen."""

import re
from collections.abc import Iterator, Sequence

from regdesk.domain.messages import Message, Reason
from regdesk.intake.column_names import ColumnKind
from regdesk.intake.columns.guessing import ColumnPositions
from regdesk.intake.formats.markup import plain_text
from regdesk.intake.formats.sheet import Row
from regdesk.intake.options import Role
from regdesk.intake.prose import adds_a_finding, is_prose, is_repeated_in
from regdesk.intake.statuses import is_unmistakable_status, status_problem
from regdesk.intake.tables.table import InputTable

# The registry's codes, or regdesk's own answers, would give a report a label that its text does not.
_NEVER_READ = (
    *(ColumnKind.SITE, ColumnKind.HISTOLOGY, ColumnKind.BEHAVIOR, ColumnKind.GROUP),
    *(ColumnKind.RESULT, ColumnKind.SOCIAL_SECURITY),
)
_SET = {"y", "yes", "true", "1", "x", "t"}
_LETTERS = re.compile("[A-Za-z]{3}")


class OtherCells:
    """Reads prose wherever it stands, and holds a report for a word of a diagnosis that it cannot place.

    Attributes:
        read: The columns that have added to a report's text so far, or that will in the table's sample.
        unread: Likewise, those that have held a report for review.
        passed_over: The columns with prose in the sample that the user has set aside.
    """

    def __init__(self, table: InputTable, roles: ColumnPositions, set_aside: set[int], skipped: set[int]) -> None:
        """`skipped` are the columns that are known to be no part of any report, such as the right answers."""
        self._table, self._text = table, roles[Role.TEXT]
        self._ids = {column for role, columns in roles.items() if role is not Role.TEXT for column in columns}
        self._never_read = self._ids.union(table.named(*_NEVER_READ))
        self._personal = self._ids.union(table.named(ColumnKind.NOT_A_REPORT))
        self._flags = table.named(ColumnKind.WITHDRAWN_FLAG)
        self._columns = sorted(set(range(table.width)).difference(self._text, set_aside - self._ids, skipped))
        # Beside a column of answers, short values are the registry's own remarks on its reports.
        self._is_labeled = bool(skipped.intersection(table.named(ColumnKind.GROUP, None)))
        self.read: set[int] = set()
        self.unread: set[int] = set()
        self.passed_over = [
            column
            for column in sorted(set_aside.difference(self._text, self._never_read, skipped))
            if any(is_prose(value, column in self._personal) for value in table.values(column))
        ]
        for cells in table.sample:
            self.add_to("\n".join(cells[column] for column in self._text), [Row(-1, cells)])

    def add_to(self, text: str, rows: Sequence[Row]) -> tuple[str, Message | None]:
        """A report's `text` with the prose of its `rows`' other cells and notes, and any reason for review."""
        problem, doubtful = None, []
        for row, column, value in self._worded_cells(rows):
            is_personal = column in self._personal
            if is_unmistakable_status(value) and column not in self._ids:
                problem = status_problem(value)
            elif column not in self._never_read and is_prose(value, is_personal):
                prose, unread_part = plain_text(value)
                problem = problem or unread_part
                if not is_repeated_in(prose, text):
                    text += self._introduction(row, column) + prose
                    self.read.add(column)
            elif not self._is_labeled or is_prose(value, is_personal):
                doubtful.append((column, value))
        for note in (note for row in rows for note in self._table.sheet.notes.get(row.number, ())):
            if is_unmistakable_status(note):
                problem = status_problem(note)
            elif (is_prose(note) or adds_a_finding(note, text)) and not is_repeated_in(note, text):
                text += f"\n\nNote:\n{plain_text(note)[0]}"
        for column, value in doubtful:
            if adds_a_finding(value, text, column not in self._personal):
                problem = problem or Reason.FINDING_IN_OTHER_COLUMN(column=self._table.quotable(column))
                self.unread.add(column)
        if self._flags and any(row.cells[each].strip().lower() in _SET for row in rows for each in self._flags):
            problem = Reason.CANCELLED_BY_LAB()
        return text.strip(), problem

    def _worded_cells(self, rows: Sequence[Row]) -> Iterator[tuple[Row, int, str]]:
        for column in self._columns:
            for row in rows:
                if _LETTERS.search(cell := row.cells[column]):
                    yield row, column, cell.strip()

    def _introduction(self, row: Row, column: int) -> str:
        """What goes between the text and this column's prose."""
        table = self._table
        # A separator in an unquoted text pushes the rest of it into the next column, which is meant for a name.
        if table.sheet.delimited and column - 1 in self._text and column in self._personal:
            return " " if row.cells[column - 1].rstrip().endswith(".") else ", "
        header = table.written_headers[column].replace("_", " ").rstrip(":")
        return f"\n\n{header}:\n" if header and column not in self._personal else "\n\n"
