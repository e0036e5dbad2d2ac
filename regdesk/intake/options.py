"""A table's layout: the roles that columns can have, the user's options, and the questions that are still open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from regdesk.domain.dates import DateOrder
from regdesk.domain.messages import FileProblem, Message

NO_COLUMN = "none"  # As an answer: the file has no such column.
ROW_ORDER = "row-order"  # As the line column: rows with one accession are its lines, top to bottom.


class Role(StrEnum):
    """What a column of a table of reports holds."""

    REPORT_ID = "report_id"
    PATIENT_ID = "patient_id"
    COLLECTED = "collected"
    LAB = "lab"
    TEXT = "text"  # The only role that is required. It may take several columns.
    LINE = "line"
    STATUS = "status"  # Whether the report is final. It takes several columns too.
    NAME = "name"  # The patient's. It may take two columns, for the surname and the given names.
    BIRTH_DATE = "birth_date"
    SEX = "sex"


PATIENT_ROLES = (Role.NAME, Role.BIRTH_DATE, Role.SEX)  # Their columns stay among the user's other columns too.


class Setting(StrEnum):
    """What a user can say about a file, besides the roles of its columns."""

    SHEET = "sheet"
    DATE_ORDER = "date_order"


class LabelSetting(StrEnum):
    """The columns of a file of coded tumors that a user can name. Each is a field of LabelLayoutOptions."""

    SITE = "site"
    HISTOLOGY = "histology"
    BEHAVIOR = "behavior"
    GROUP = "group"


# The argument of layout_options that sets each.
ARGUMENT_NAMES: Mapping[Role | Setting, str] = {
    Role.REPORT_ID: "id_column",
    Role.PATIENT_ID: "patient_column",
    Role.COLLECTED: "date_column",
    Role.LAB: "lab_column",
    Role.TEXT: "text_column",
    Role.LINE: "line_column",
    Role.STATUS: "status_column",
    Role.NAME: "name_column",
    Role.BIRTH_DATE: "birth_column",
    Role.SEX: "sex_column",
    Setting.SHEET: "sheet",
    Setting.DATE_ORDER: "date_order",
}


@dataclass(frozen=True)
class LayoutQuestion:
    """Something about a table's layout that cannot be guessed, with its possible answers."""

    text: Message
    candidates: tuple[str, ...]
    about: Role | Setting
    # The same answers, for a message, if it must not quote them. A sheet's name, or a top row, can be a patient's.
    quotable: tuple[str, ...] = ()

    @property
    def unanswered(self) -> Message:
        """The question as an error. Each front adds how to answer it, from `about` and `candidates`."""
        answers = self.quotable or self.candidates
        return FileProblem.OPEN_QUESTION(question=self.text, about=self.about, candidates=answers)


@dataclass(frozen=True)
class LayoutOptions:
    """What the user has said about a table of reports. Whatever is left out is guessed.

    Job files hold these fields by name.
    """

    sheet: str | None = None
    columns: Mapping[Role, tuple[str, ...]] = field(default_factory=dict)  # Headers; () means no such column.
    date_order: DateOrder | None = None  # Outranks what the file's dates show, so it is for one file.
    usual_date_order: DateOrder | None = None  # For any file whose dates do not settle it.
    more_sheets: tuple[str, ...] = ()  # Read after `sheet`.
    labels: tuple[str, ...] = ()  # Headers of columns that may hold the right answers. No role is guessed for them.
    set_aside: tuple[str, ...] = ()  # Headers of columns that are never read, even where they hold prose.
    only_named_text: bool = False  # Sets aside every column that has no role.

    def answered(self, question: LayoutQuestion, *answers: str) -> "LayoutOptions":
        """Gives a copy of these options with the answers to `question` filled in."""
        if isinstance(question.about, Role):
            names = tuple(answer for answer in answers if answer != NO_COLUMN)
            return replace(self, columns={**self.columns, question.about: names})
        if question.about is Setting.SHEET:
            return replace(self, sheet=answers[0])
        return replace(self, date_order=DateOrder(answers[0]))


def layout_options(
    *,
    sheet: Sequence[str] | None = None,
    id_column: str | None = None,
    patient_column: str | None = None,
    date_column: str | None = None,
    lab_column: str | None = None,
    text_column: Sequence[str] | None = None,
    line_column: str | None = None,
    status_column: str | None = None,
    name_column: Sequence[str] | None = None,
    birth_column: str | None = None,
    sex_column: str | None = None,
    date_order: DateOrder | None = None,
) -> LayoutOptions:
    """Builds LayoutOptions from the arguments that the command line and `regdesk.classify` share.

    A column is a header or a number. None leaves it to be guessed, and NO_COLUMN or "" says that there is none.
    `sheet`, `text_column` and `name_column` are lists. Naming the text columns sets the others aside.
    `date_order` applies only to files whose own dates leave the order open.
    """
    single = {
        Role.REPORT_ID: id_column,
        Role.PATIENT_ID: patient_column,
        Role.COLLECTED: date_column,
        Role.LAB: lab_column,
        Role.LINE: line_column,
        Role.STATUS: status_column,
        Role.BIRTH_DATE: birth_column,
        Role.SEX: sex_column,
    }
    columns: dict[Role, tuple[str, ...]] = {
        role: () if name.lower() in (NO_COLUMN, "") else (name,) for role, name in single.items() if name is not None
    }
    if text_column:
        columns[Role.TEXT] = tuple(text_column)
    if name_column:
        columns[Role.NAME] = tuple(name for name in name_column if name.lower() not in (NO_COLUMN, ""))
    first, *more = dict.fromkeys(sheet or [""])
    return LayoutOptions(
        first or None, columns, more_sheets=tuple(more), usual_date_order=date_order, only_named_text=bool(text_column)
    )


@dataclass(frozen=True)
class LabelLayoutOptions:
    """What the user has said about a file of coded tumors. Each column is a header, or NO_COLUMN."""

    join_on: str | None = None
    sheet: str | None = None
    site: str | None = None
    histology: str | None = None
    behavior: str | None = None
    group: str | None = None
    date_order: DateOrder | None = None  # Used only if no date in the file shows its order.
    task: str | None = None  # To be learned. A column of that name is kept as written, and makes the codes optional.
