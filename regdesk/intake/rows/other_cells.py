"""Accounts for the words in a row that stand outside its text columns, so that none is dropped unseen."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from regdesk.domain.messages import Message, Reason
from regdesk.intake.column_names import ColumnKind, squeeze
from regdesk.intake.columns.guessing import ColumnPositions
from regdesk.intake.formats.markup import plain_text
from regdesk.intake.formats.sheet import Row
from regdesk.intake.options import PATIENT_ROLES, Role
from regdesk.intake.prose import adds_a_finding, findings_in, is_denied_or_past, is_prose, is_repeated_in, is_statement
from regdesk.intake.rows.cut_off import CutOffCheck
from regdesk.intake.statuses import flag_problem, unmistakable_problem
from regdesk.intake.tables.table import InputTable


class _Content(Enum):
    """What a column's header says of the words in it."""

    CODES = auto()  # Ids, the registry's codes or regdesk's own answers, which must not label a report.
    PERSONAL = auto()
    ADDENDUM = auto()
    SPECIMEN = auto()
    ORDER = auto()  # Why the test was ordered, or how it is billed.
    HISTORY = auto()
    REPORT = auto()
    UNKNOWN = auto()


_CODE_KINDS = (ColumnKind.SITE, ColumnKind.HISTOLOGY, ColumnKind.BEHAVIOR, ColumnKind.GROUP, ColumnKind.RESULT)
# Searched for in a header as `squeeze` gives it. The first that is found counts.
_HEADERS = {
    _Content.ADDENDUM: "addend|amend|revis|correct|supplement",
    _Content.SPECIMEN: (
        "^(natureof)?(specimens?|tissue)(type|source|site|desc|description|submitted|received)?$"
        "|^(biopsy|body|anatomic|anatomical)site$"
    ),
    _Content.PERSONAL: (
        "addr|^patient$|kin$|consultant|provider|clinician|^gp|requester|by$|initials|ward|location|hospital$|facility"
        "|city|town"
    ),
    _Content.ORDER: "icd(?!o)|order|billing|procedure|cpt|admit|priority|^test",
    _Content.HISTORY: "clinical|history|^hx|indication|reason|preop|postop|previous|prior",
    _Content.REPORT: "diagnos|^dx|comment|remark|note|finding|result|conclu|impression|interp|micro|gross|macro|synop",
}
_HEADINGS = {_Content.ADDENDUM: "ADDENDUM", _Content.ORDER: "CLINICAL HISTORY", _Content.HISTORY: "CLINICAL HISTORY"}
_AFFIRMING = {"y", "yes", "true", "present", "positive", "pos", "identified"}
_WORDED = re.compile(r"[A-Za-z]{3}|[89]\d{3}/?[236]|B5[a-c]")


class OtherCells:
    """Reads prose wherever it stands, and holds a report for a tumor that is named where its meaning is unclear.

    Attributes:
        read: The columns that have added to a report's text so far, or that will in the table's sample.
        unread: Likewise, those that have held a report for review, and were not read.
        passed_over: The columns with prose in the sample that the user has set aside.
    """

    def __init__(self, table: InputTable, roles: ColumnPositions, set_aside: set[int], answers: set[int]) -> None:
        """`answers` are the columns with the right answers, which are no part of any report."""
        self._table, self._text = table, roles[Role.TEXT]
        self._ids = {
            column for role, columns in roles.items() if role not in (Role.TEXT, *PATIENT_ROLES) for column in columns
        }
        self._details = {column for role in PATIENT_ROLES for column in roles[role]}
        self._contents = [self._content(column) for column in range(table.width)]
        self._columns = sorted(set(range(table.width)).difference(self._text, set_aside - self._ids, answers))
        self._flags = table.named(ColumnKind.WITHDRAWN_FLAG, ColumnKind.FINAL_FLAG)
        self._cut_off_checks = {each: CutOffCheck(row[each] for row in table.sample) for each in self._columns}
        self._has_answers = bool(answers)  # Short values are then the registry's own remarks on its reports.
        self.read: set[int] = set()
        self.unread: set[int] = set()
        self.passed_over = [
            column
            for column in sorted(set_aside.difference(self._text, answers))
            if any(self._is_to_be_read(column, value) for value in table.values(column))
        ]
        for cells in table.sample:
            self.add_to("\n".join(cells[column] for column in self._text), [Row(-1, cells)])

    def add_to(self, own: str, rows: Sequence[Row]) -> tuple[str, Message | None]:
        """A report's `own` text with the prose of its `rows`' other cells and notes, and any reason for review."""
        text, table = own, self._table
        problems = [flag_problem(table.kinds[each], row.cells[each]) for row in rows for each in self._flags]
        for column, row in ((column, row) for column in self._columns for row in rows):
            if not _WORDED.search(value := row.cells[column].strip()):
                continue
            content = self._contents[column]
            if column not in self._ids and (status := unmistakable_problem(value)):
                problems.insert(0, status)
            elif not self._is_to_be_read(column, value):
                if self._is_doubtful(column, value, own):
                    problems.append(Reason.FINDING_IN_OTHER_COLUMN(column=table.quotable(column)))
                    self.unread.add(column)
            elif not is_repeated_in((plain := plain_text(value))[0], text):
                if content is _Content.SPECIMEN:
                    text = f"SPECIMEN:\n{plain[0]}\n\n{text}"
                else:
                    text += self._introduction(row, column) + plain[0]
                self.read.add(column)
                problems += [plain[1], self._cut_off_checks[column].problem(row.cells[column])]
                if not self._is_explained(column, value) and adds_a_finding(value, own):
                    problems.append(Reason.FINDING_IN_OTHER_COLUMN(column=table.quotable(column)))
        for note in (note for row in rows for note in table.sheet.notes.get(row.number, ())):
            problems[:0] = map(unmistakable_problem, note.splitlines())
            if (is_prose(note) or adds_a_finding(note, text)) and not is_repeated_in(note, text):
                text += f"\n\nNote:\n{plain_text(note)[0]}"
        return text.strip(), next(filter(None, problems), None)

    def _content(self, column: int) -> _Content:
        kind, header = self._table.kinds[column], squeeze(self._table.written_headers[column])
        if column in self._ids or kind in (*_CODE_KINDS, ColumnKind.SOCIAL_SECURITY):
            return _Content.CODES
        if column in self._details:
            return _Content.PERSONAL
        found = next((content for content, words in _HEADERS.items() if re.search(words, header)), _Content.UNKNOWN)
        is_personal = kind is ColumnKind.NOT_A_REPORT and found not in (_Content.ADDENDUM, _Content.ORDER)
        return _Content.PERSONAL if is_personal else found

    def _is_to_be_read(self, column: int, value: str) -> bool:
        match self._contents[column]:
            case _Content.CODES:
                return False
            case _Content.PERSONAL:
                return is_prose(value, is_personal=True)
            case _Content.SPECIMEN:  # Where the tissue is from decides whether a tumor is a metastasis.
                return " " in value or value.isalpha()
        return is_prose(value)

    def _is_doubtful(self, column: int, value: str, text: str) -> bool:
        """Whether a value that is not read names a tumor that the text does not."""
        content, header = self._contents[column], self._table.written_headers[column]
        if content is _Content.ORDER or (self._has_answers and not is_prose(value)):
            return False
        if value.lower() in _AFFIRMING and findings_in(header):
            value = header
        return adds_a_finding(value, text, content is _Content.PERSONAL or column in self._ids)

    def _is_explained(self, column: int, value: str) -> bool:
        """Whether the header tells the model what a tumor that is named in this prose means."""
        match self._contents[column]:
            case _Content.ORDER | _Content.SPECIMEN:
                return not is_statement(value) or is_denied_or_past(value)
            case _Content.HISTORY | _Content.UNKNOWN:
                return is_denied_or_past(value) and not is_statement(value.rstrip("."))
            case _Content.PERSONAL:
                return self._follows_text(column)
        return True

    def _follows_text(self, column: int) -> bool:
        """A separator in an unquoted text pushes the rest of it into the next column."""
        return self._table.sheet.delimited and column - 1 in self._text

    def _introduction(self, row: Row, column: int) -> str:
        """What goes between the text and this column's prose."""
        content = self._contents[column]
        if content is not _Content.PERSONAL:
            heading = _HEADINGS.get(content) or self._table.written_headers[column].replace("_", " ").rstrip(":")
            return f"\n\n{heading}:\n" if heading else "\n\n"
        if self._follows_text(column):
            return " " if row.cells[column - 1].rstrip().endswith(".") else ", "
        return "\n\n"
