"""Guesses which column holds what, by header and by content. Where two fit equally well, it asks."""

import re
from collections.abc import Callable, Mapping, Set
from itertools import dropwhile, pairwise

from regdesk.domain.dates import parse_date, possible_orders
from regdesk.domain.messages import FileProblem, Message
from regdesk.intake.column_names import ACCESSION_VALUE, LINE_NUMBER_VALUE, PART_VALUE, ColumnKind, squeeze
from regdesk.intake.columns.patient_details import guess_detail_columns
from regdesk.intake.options import NO_COLUMN, PATIENT_ROLES, ROW_ORDER, LayoutQuestion, Role
from regdesk.intake.statuses import is_status_word
from regdesk.intake.tables.table import InputTable

ColumnPositions = dict[Role, tuple[int, ...]]  # Counted from 0. A role with no column has ().
BY_ROW_ORDER = -1  # Stands for the line column where rows are joined as they come.

_PART_HEADER = re.compile("(specimen|spec|sample|part|jar|container)+(letter|label|id|no|nr|num|number)?")
_ID_HEADER = re.compile("patient|chart|client|person|(id|no|nr|num|number|ref|reference)$")
_PROSE_WORDS = 4  # A column with this many words to a cell, on average, is prose.
_TITLES = {
    Role.REPORT_ID: "the accession number",
    Role.PATIENT_ID: "the patient's id",
    Role.COLLECTED: "the collection date",
    Role.LAB: "the lab",
    Role.TEXT: "the report's text",
    Role.LINE: "the line number",
    Role.STATUS: "the report's status",
}


class ColumnGuess:
    """Finds the columns of each role that is not `given`, leaving out the columns in `labels`.

    The result is in `columns`. A role that could not be decided has no column there, and an entry in `questions`.
    """

    def __init__(
        self, table: InputTable, given: Mapping[Role, tuple[int, ...]], labels: Set[int] = frozenset()
    ) -> None:
        self._table, self._labels = table, labels
        self.columns: ColumnPositions = dict(given)
        self.questions: list[LayoutQuestion] = []
        self._guessed_roles = set() if table.is_results else set(Role).difference(given)
        guesses = {
            Role.TEXT: self._text,
            Role.PATIENT_ID: self._patient,
            Role.REPORT_ID: self._accession,
            Role.COLLECTED: self._date,
            Role.LAB: lambda: self._one_of(Role.LAB, self._unassigned(ColumnKind.LAB)),
            Role.LINE: self._line,
            Role.STATUS: self._status,
        }
        for role, guess in guesses.items():
            if role not in given:
                self.columns[role] = self._results_column(role) if table.is_results else tuple(guess())
        for role in PATIENT_ROLES:
            if role not in given:
                self.columns[role] = tuple(guess_detail_columns(table, role, self._unassigned(*ColumnKind, None)))

    @property
    def has_text(self) -> bool:
        return bool(self.columns[Role.TEXT]) or any(question.about is Role.TEXT for question in self.questions)

    def doubts(self) -> list[LayoutQuestion]:
        """Gives a question for each id that has no column, if some unused column could hold it."""
        unused = self._unassigned(None, ColumnKind.MAYBE_ACCESSION, ColumnKind.MAYBE_PATIENT)
        columns = [column for column in unused if self._could_be_id(column)]
        return [
            self._question(role, FileProblem.IS_THERE_A_COLUMN(content=_TITLES[role]), columns, NO_COLUMN)
            for role in (Role.REPORT_ID, Role.PATIENT_ID)
            if columns and role in self._guessed_roles and not self.columns[role]
        ]

    def _could_be_id(self, column: int) -> bool:
        shortest = 1 if _ID_HEADER.search(squeeze(self._table.headers[column])) else 4
        return self._most_cells(
            column, lambda value: len(value) >= shortest and _is_code(value) and not _is_spelled_date(value)
        )

    def _results_column(self, role: Role) -> tuple[int, ...]:
        """Finds a role's column in regdesk's own results, where each has the role's name and nothing is guessed."""
        column = self._table.find(role.value)
        return () if column is None or role in (Role.LINE, Role.STATUS) else (column,)

    def _text(self) -> list[int]:
        """Finds a column with the whole text, or else the report's sections, or else the only column of prose."""
        whole = [
            column
            for column in self._unassigned(ColumnKind.TEXT)
            if not self._most_cells(column, _is_code) or self._is_named_text(column)
        ]
        wordy = [column for column in whole if self._mean_words(column) >= _PROSE_WORDS]
        if (
            wordy
            or any(map(self._is_named_text, whole))
            or (whole and not self._prose_columns(ColumnKind.DIAGNOSIS, None))
        ):
            return self._whole_text(whole, wordy)
        sections = [
            column
            for column in self._unassigned(
                ColumnKind.TEXT, ColumnKind.DIAGNOSIS, ColumnKind.SECTION, ColumnKind.ADDENDUM
            )
            if not self._most_cells(column, _is_code) and not self._most_cells(column, PART_VALUE.fullmatch)
        ]
        coded_tumors = self._table.named(ColumnKind.SITE) and self._table.named(ColumnKind.HISTOLOGY)
        if coded_tumors and not self._prose_columns(ColumnKind.DIAGNOSIS):
            return []
        unnamed = self._prose_columns(None, ColumnKind.HISTOLOGY)
        diagnosis = [
            column
            for column in self._unassigned(ColumnKind.DIAGNOSIS)
            if column in sections and self._mean_words(column)
        ]
        if diagnosis and all(self._mean_words(column) < max(map(self._mean_words, sections)) for column in unnamed):
            return sections
        with_words = sorted({*unnamed, *whole, *(column for column in sections if self._mean_words(column) >= 2)})
        if len(with_words) == 1 and self._mean_words(with_words[0]) >= _PROSE_WORDS:
            return with_words
        if with_words := with_words or [column for column in self._unassigned(None) if self._mean_words(column) > 2]:
            self._ask(Role.TEXT, FileProblem.WHICH_TEXT_COLUMNS(), with_words)
        return []

    def _whole_text(self, whole: list[int], wordy: list[int]) -> list[int]:
        """Picks among the columns named like a whole text, of which `wordy` hold prose, and adds any addenda.

        A diagnosis column that the text does not contain may be part of the report or a label, so that is a question.
        """
        if len({squeeze(self._table.written_headers[column]).rstrip("0123456789") for column in whole}) > 1:
            whole = self._one_of(Role.TEXT, wordy or whole)
        if not whole:
            return []
        separate_diagnoses = [
            column
            for column in self._prose_columns(ColumnKind.DIAGNOSIS)
            if not all(row[column].strip() in row[whole[0]] for row in self._table.sample)
        ]
        addenda = [column for column in self._unassigned(ColumnKind.ADDENDUM) if not self._most_cells(column, _is_flag)]
        if separate_diagnoses and not self._is_named_text(whole[0]):
            self._ask(Role.TEXT, FileProblem.WHICH_TEXT_COLUMNS(), sorted(whole + separate_diagnoses + addenda))
            return []
        return whole + addenda

    def _patient(self) -> list[int]:
        numbered = [
            column for column in self._unassigned(ColumnKind.MAYBE_PATIENT) if self._most_cells(column, _has_digit)
        ]
        return self._one_of(Role.PATIENT_ID, self._unassigned(ColumnKind.PATIENT), numbered)

    def _accession(self) -> list[int]:
        coded = [
            column
            for column in self._unassigned(ColumnKind.TEXT, ColumnKind.SECTION)
            if self._most_cells(column, _is_code)
        ]
        shaped = [column for column in self._unassigned(None) if self._most_cells(column, ACCESSION_VALUE.fullmatch)]
        likely = [column for column in coded if self._most_cells(column, ACCESSION_VALUE.fullmatch)] + shaped
        named = [column for column in self._unassigned(ColumnKind.ACCESSION) if not self._counts_specimens(column)]
        return self._one_of(Role.REPORT_ID, named, self._unassigned(ColumnKind.MAYBE_ACCESSION) + likely)

    def _date(self) -> list[int]:
        named = (
            self._unassigned(kind) for kind in (ColumnKind.COLLECTED, ColumnKind.PROCEDURE_DATE, ColumnKind.LATER_DATE)
        )
        if chosen := self._one_of(Role.COLLECTED, *named):
            return chosen
        if any(question.about is Role.COLLECTED for question in self.questions):
            return []
        dated = [column for column in self._unassigned(None) if self._most_cells(column, _is_spelled_date)]
        return dated if len(dated) == 1 else []

    def _status(self) -> list[int]:
        by_content = [column for column in self._unassigned(None) if self._has_statuses(column)]
        return self._unassigned(ColumnKind.STATUS) + by_content

    def _has_statuses(self, column: int) -> bool:
        values = self._table.values(column)
        return "state" in squeeze(self._table.headers[column]) and any(map(is_status_word, values))

    def _line(self) -> list[int]:
        """Finds the column that numbers lines or specimen parts, in a table that gives a report several rows."""
        named = [
            column
            for column in self._unassigned(ColumnKind.LINE)
            if self._most_cells(column, LINE_NUMBER_VALUE.fullmatch)
        ]
        if not self.columns[Role.REPORT_ID]:  # Only numbers that start again can then mark where a report ends.
            return self._one_of(Role.LINE, [column for column in named if self._table.values(column).count("1") > 1])
        parts = [
            column
            for column in self._unassigned(*ColumnKind, None)
            if _PART_HEADER.fullmatch(squeeze(self._table.headers[column]))
            and self._most_cells(column, PART_VALUE.fullmatch)
        ]
        if named or parts:
            return self._one_of(Role.LINE, named, parts[:1])
        continuing = self._count_continuing_rows()
        if continuing and self._unassigned(ColumnKind.SECTION_NAME):
            return [BY_ROW_ORDER]
        if continuing >= max(3, len(self._table.sample) / 3):
            merged_columns = {column for _, column in self._table.sheet.merged}
            if self.columns[Role.REPORT_ID][0] not in merged_columns:  # Merged cells would answer the question.
                self.questions.append(LayoutQuestion(FileProblem.ARE_ROWS_LINES(), (ROW_ORDER, NO_COLUMN), Role.LINE))
        return []

    def _count_continuing_rows(self) -> int:
        """Counts the first rows that have other text than the row above, and either its ids or none."""
        ids = [*self.columns[Role.REPORT_ID], *self.columns[Role.PATIENT_ID]]
        count = 0
        for above, row in pairwise(dropwhile(lambda row: not row[ids[0]].strip(), self._table.sample)):
            no_ids = not any(row[column].strip() for column in ids)
            same_ids = row[ids[0]] != "" and all(row[column] == above[column] for column in ids)
            if (no_ids or same_ids) and any(row[column] != above[column] for column in self.columns[Role.TEXT]):
                count += 1
        return count

    def _one_of(self, role: Role, *tiers: list[int]) -> list[int]:
        """Gives [column] from the first of `tiers` that has a filled column, or [] with a question if it has several.

        Columns with the same values count as one. If all are empty, the first is taken.
        """
        for tier in tiers:
            filled = {tuple(self._table.values(column)): column for column in reversed(tier)}
            filled.pop((), None)
            if len(filled) > 1:
                self._ask(role, FileProblem.WHICH_COLUMN(content=_TITLES[role]), sorted(filled.values()))
                return []
            if filled:
                return list(filled.values())
        return next((tier[:1] for tier in tiers if tier), [])

    def _ask(self, role: Role, text: Message, columns: list[int]) -> None:
        self.questions.append(self._question(role, text, columns))

    def _question(self, role: Role, text: Message, columns: list[int], *more: str) -> LayoutQuestion:
        headers = (self._table.headers[column] for column in columns)
        return LayoutQuestion(text, (*headers, *more), role, (*map(self._table.quotable, columns), *more))

    def _unassigned(self, *kinds: ColumnKind | None) -> list[int]:
        """Gives the columns of these kinds that have no role yet. None stands for a header that is not known."""
        taken = set(self._labels).union(*self.columns.values())
        return [column for column, kind in enumerate(self._table.kinds) if kind in kinds and column not in taken]

    def _prose_columns(self, *kinds: ColumnKind | None) -> list[int]:
        return [column for column in self._unassigned(*kinds) if self._mean_words(column) >= _PROSE_WORDS]

    def _mean_words(self, column: int) -> float:
        values = self._table.values(column)
        return sum(value.count(" ") + value.count("\xa0") + 1 for value in values) / max(len(values), 1)

    def _most_cells(self, column: int, test: Callable[[str], object]) -> bool:
        """Whether at least three quarters of a column's filled cells pass `test`, which allows for a few odd ones."""
        values = self._table.values(column)
        return bool(values) and sum(bool(test(value)) for value in values) >= 0.75 * len(values)

    def _is_named_text(self, column: int) -> bool:
        return squeeze(self._table.headers[column]) == Role.TEXT

    def _counts_specimens(self, column: int) -> bool:
        """Whether it counts jars, like a "Specimen No" of 1, 2, 1, 1. As an accession it would merge reports."""
        values = self._table.values(column)
        is_specimen = squeeze(self._table.headers[column]).startswith(("specimen", "sample"))
        return is_specimen and self._most_cells(column, lambda value: len(value) < 3) and len(set(values)) < len(values)


def _has_digit(value: str) -> bool:
    return any(character.isdigit() for character in value)


def _is_single_word(value: str) -> bool:
    return len(value) < 40 and " " not in value


def _is_code(value: str) -> bool:
    return _is_single_word(value) and _has_digit(value)


def _is_flag(value: str) -> bool:
    """Whether a cell only marks that there is an addendum, such as "Yes" or a date, but not "Melanoma"."""
    return _is_code(value) or (len(value) < 6 and _is_single_word(value))


def _is_spelled_date(value: str) -> bool:
    """Whether it is a date with separators. Plain numbers do not count, since an id can look like 20200314."""
    if len(value) > 40 or not re.search(r"\d[-/. ]\w+[-/., ]+\d", value):
        return False
    try:
        return bool(possible_orders(value) or parse_date(value))
    except ValueError:
        return False
