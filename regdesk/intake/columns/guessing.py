"""Which column holds what, by name and by content. A coin toss becomes a question."""

import re
from collections.abc import Callable, Mapping, Set
from itertools import dropwhile, pairwise

from regdesk.domain.dates import parse_date, possible_orders
from regdesk.domain.messages import FileProblem, Message
from regdesk.intake.columns.names import Name, squeeze
from regdesk.intake.options import NO_COLUMN, ROW_ORDER, LayoutQuestion, Role
from regdesk.intake.tables.table import InputTable

Columns = dict[Role, tuple[int, ...]]
BY_ROW_ORDER = -1  # Stands for the line column where rows are joined as they come.
ACCESSION = re.compile(r"[A-Za-z]{1,4}[-_ ]?\d{2,4}[-_:/ ][A-Za-z]{0,2}\d{2,}[-\w]*")
LINE_NUMBER = re.compile(r"\d{1,9}(\.\d*)?([eE]\+?0?\d)?")
PART = re.compile(r"(?:part |specimen )?([a-z]\d?|\d\d?)[.):]?", re.I | re.A)

_PART_HEADER = re.compile("(specimen|spec|sample|part|jar|container)+(letter|label|id|no|nr|num|number)?")
_ID_HEADER = re.compile("patient|chart|client|person|(id|no|nr|num|number|ref|reference)$")
_PROSE_WORDS = 4
_TITLES = {
    Role.REPORT_ID: "the accession number",
    Role.PATIENT_ID: "the patient's id",
    Role.COLLECTED: "the collection date",
    Role.LAB: "the lab",
    Role.TEXT: "the report's text",
    Role.LINE: "the line number",
}


class ColumnGuess:
    def __init__(
        self, table: InputTable, given: Mapping[Role, tuple[int, ...]], labels: Set[int] = frozenset()
    ) -> None:
        self._table, self._labels = table, labels
        self.columns: Columns = dict(given)
        self.questions: list[LayoutQuestion] = []
        self._guessed = set() if table.is_results else set(Role).difference(given)
        guesses = {
            Role.TEXT: self._text,
            Role.PATIENT_ID: self._patient,
            Role.REPORT_ID: self._accession,
            Role.COLLECTED: self._date,
            Role.LAB: lambda: self._one_of(Role.LAB, self._free(Name.LAB)),
            Role.LINE: self._line,
        }
        for role, guess in guesses.items():
            if role not in given:
                self.columns[role] = self._exported(role) if table.is_results else tuple(guess())

    @property
    def has_text(self) -> bool:
        return bool(self.columns[Role.TEXT]) or any(question.about is Role.TEXT for question in self.questions)

    def doubts(self) -> list[LayoutQuestion]:
        """Where no column was found for an id, and one that is left over could hold it."""
        spare = self._free(None, Name.MAYBE_ACCESSION, Name.MAYBE_PATIENT)
        names = [self._table.headers[column] for column in spare if self._could_be_id(column)]
        return [
            LayoutQuestion(FileProblem.IS_THERE_A_COLUMN(content=_TITLES[role]), (*names, NO_COLUMN), role)
            for role in (Role.REPORT_ID, Role.PATIENT_ID)
            if names and role in self._guessed and not self.columns[role]
        ]

    def _could_be_id(self, column: int) -> bool:
        shortest = 1 if _ID_HEADER.search(squeeze(self._table.headers[column])) else 4
        return self._all(
            column, lambda value: len(value) >= shortest and _is_code(value) and not _is_spelled_date(value)
        )

    def _exported(self, role: Role) -> tuple[int, ...]:
        """In regdesk's results every role has its own name, and all other columns only ride along."""
        column = self._table.find(role.value)
        return () if column is None or role is Role.LINE else (column,)

    def _text(self) -> list[int]:
        whole = [column for column in self._free(Name.TEXT) if not self._all(column, _is_code) or self._is_text(column)]
        wordy = [column for column in whole if self._words(column) >= _PROSE_WORDS]
        if wordy or any(map(self._is_text, whole)) or (whole and not self._prose(Name.DIAGNOSIS, None)):
            return self._whole_text(whole, wordy)
        sections = [
            column
            for column in self._free(Name.TEXT, Name.DIAGNOSIS, Name.SECTION, Name.ADDENDUM)
            if not self._all(column, _is_code) and not self._all(column, PART.fullmatch)
        ]
        coded_tumors = self._table.named(Name.SITE) and self._table.named(Name.HISTOLOGY)
        if coded_tumors and not self._prose(Name.DIAGNOSIS):
            return []
        unnamed = self._prose(None, Name.HISTOLOGY)
        diagnosis = [column for column in self._free(Name.DIAGNOSIS) if column in sections and self._words(column)]
        if diagnosis and all(self._words(column) < max(map(self._words, sections)) for column in unnamed):
            return sections
        worded = sorted({*unnamed, *whole, *(column for column in sections if self._words(column) >= 2)})
        if len(worded) == 1 and self._words(worded[0]) >= _PROSE_WORDS:
            return worded
        if worded := worded or [column for column in self._free(None) if self._words(column) > 2]:
            self._ask(Role.TEXT, FileProblem.WHICH_TEXT_COLUMNS(), worded)
        return []

    def _whole_text(self, whole: list[int], wordy: list[int]) -> list[int]:
        """An addendum belongs to the text. A diagnosis that the text lacks may do so too, or may be a label."""
        if len({squeeze(self._table.written_headers[column]).rstrip("0123456789") for column in whole}) > 1:
            whole = self._one_of(Role.TEXT, wordy or whole)
        if not whole:
            return []
        apart = [
            column
            for column in self._prose(Name.DIAGNOSIS)
            if not all(row[column].strip() in row[whole[0]] for row in self._table.sample)
        ]
        addenda = [column for column in self._free(Name.ADDENDUM) if not self._all(column, _is_mark)]
        if apart and not self._is_text(whole[0]):
            self._ask(Role.TEXT, FileProblem.WHICH_TEXT_COLUMNS(), sorted(whole + apart + addenda))
            return []
        return whole + addenda

    def _patient(self) -> list[int]:
        numbered = [column for column in self._free(Name.MAYBE_PATIENT) if self._all(column, _has_digit)]
        return self._one_of(Role.PATIENT_ID, self._free(Name.PATIENT), numbered)

    def _accession(self) -> list[int]:
        coded = [column for column in self._free(Name.TEXT, Name.SECTION) if self._all(column, _is_code)]
        shaped = [column for column in self._free(None) if self._all(column, ACCESSION.fullmatch)]
        likely = [column for column in coded if self._all(column, ACCESSION.fullmatch)] + shaped
        named = [column for column in self._free(Name.ACCESSION) if not self._numbers_parts(column)]
        return self._one_of(Role.REPORT_ID, named, self._free(Name.MAYBE_ACCESSION) + likely)

    def _date(self) -> list[int]:
        named = (self._free(name) for name in (Name.COLLECTED, Name.PROCEDURE_DATE, Name.LATER_DATE))
        if chosen := self._one_of(Role.COLLECTED, *named):
            return chosen
        if any(question.about is Role.COLLECTED for question in self.questions):
            return []
        dated = [column for column in self._free(None) if self._all(column, _is_spelled_date)]
        return dated if len(dated) == 1 else []

    def _line(self) -> list[int]:
        named = [column for column in self._free(Name.LINE) if self._all(column, LINE_NUMBER.fullmatch)]
        if not self.columns[Role.REPORT_ID]:  # Only numbers that start again can then mark where a report ends.
            return self._one_of(Role.LINE, [column for column in named if self._table.values(column).count("1") > 1])
        parts = [
            column
            for column in self._free(*Name, None)
            if _PART_HEADER.fullmatch(squeeze(self._table.headers[column])) and self._all(column, PART.fullmatch)
        ]
        if named or parts:
            return self._one_of(Role.LINE, named, parts[:1])
        ids = [*self.columns[Role.REPORT_ID], *self.columns[Role.PATIENT_ID]]
        rows = list(dropwhile(lambda row: not row[ids[0]].strip(), self._table.sample))
        continuing = sum(
            (not any(row[at].strip() for at in ids) or (row[ids[0]] != "" and all(row[at] == above[at] for at in ids)))
            and any(row[at] != above[at] for at in self.columns[Role.TEXT])
            for above, row in pairwise(rows)
        )
        if continuing and self._free(Name.SECTION_NAME):
            return [BY_ROW_ORDER]
        if continuing >= max(3, len(self._table.sample) / 3) and all(
            at != ids[0] for _, at in self._table.sheet.merged
        ):
            text = FileProblem.ARE_ROWS_LINES()
            self.questions.append(LayoutQuestion(text, (ROW_ORDER, NO_COLUMN), Role.LINE))
        return []

    def _one_of(self, role: Role, *tiers: list[int]) -> list[int]:
        """From the first tier that has a column with values in it. Columns that say the same are no choice."""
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
        self.questions.append(LayoutQuestion(text, tuple(self._table.headers[column] for column in columns), role))

    def _free(self, *names: Name | None) -> list[int]:
        taken = set(self._labels).union(*self.columns.values())
        return [column for column, name in enumerate(self._table.names) if name in names and column not in taken]

    def _prose(self, *names: Name | None) -> list[int]:
        return [column for column in self._free(*names) if self._words(column) >= _PROSE_WORDS]

    def _words(self, column: int) -> float:
        values = self._table.values(column)
        return sum(value.count(" ") + value.count("\xa0") + 1 for value in values) / max(len(values), 1)

    def _all(self, column: int, test: Callable[[str], object]) -> bool:
        """Allows for a few odd cells."""
        values = self._table.values(column)
        return bool(values) and sum(bool(test(value)) for value in values) >= 0.75 * len(values)

    def _is_text(self, column: int) -> bool:
        return squeeze(self._table.headers[column]) == Role.TEXT

    def _numbers_parts(self, column: int) -> bool:
        """A "Specimen No" of 1, 2, 1, 1 counts the jars of each case. As an accession it would merge reports."""
        values = self._table.values(column)
        is_specimen = squeeze(self._table.headers[column]).startswith(("specimen", "sample"))
        return is_specimen and self._all(column, lambda value: len(value) < 3) and len(set(values)) < len(values)


def _has_digit(value: str) -> bool:
    return any(character.isdigit() for character in value)


def _is_single_word(value: str) -> bool:
    return len(value) < 40 and " " not in value


def _is_code(value: str) -> bool:
    return _is_single_word(value) and _has_digit(value)


def _is_mark(value: str) -> bool:
    """Such as "Yes" or a date, but not "Melanoma"."""
    return _is_code(value) or (len(value) < 6 and _is_single_word(value))


def _is_spelled_date(value: str) -> bool:
    """Plain numbers do not count, since an id can look like 20200314."""
    if len(value) > 40 or not re.search(r"\d[-/. ]\w+[-/., ]+\d", value):
        return False
    try:
        return bool(possible_orders(value) or parse_date(value))
    except ValueError:
        return False
