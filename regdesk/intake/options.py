"""What the columns of a table mean, what the user has said about them, and what is still open."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from regdesk.domain.dates import DateOrder
from regdesk.domain.messages import FileProblem, Message

NO_COLUMN = "none"  # As an answer: the file has no such column.
ROW_ORDER = "row-order"  # As the line column: rows with one accession are its lines, top to bottom.


class Role(StrEnum):
    REPORT_ID = "report_id"
    PATIENT_ID = "patient_id"
    COLLECTED = "collected"
    LAB = "lab"
    TEXT = "text"  # The only role that is required, and the only one that takes several columns.
    LINE = "line"


class Setting(StrEnum):
    SHEET = "sheet"
    DATE_ORDER = "date_order"


class LabelSetting(StrEnum):
    """The columns of a file of coded tumors that a user can name. Each is a field of LabelLayoutOptions."""

    SITE = "site"
    HISTOLOGY = "histology"
    BEHAVIOR = "behavior"
    GROUP = "group"


@dataclass(frozen=True)
class LayoutQuestion:
    text: Message
    candidates: tuple[str, ...]
    about: Role | Setting

    @property
    def unanswered(self) -> Message:
        """The question as an error. Each front adds how to answer it, from `about` and `candidates`."""
        return FileProblem.OPEN_QUESTION(question=self.text, about=self.about, candidates=self.candidates)


@dataclass(frozen=True)
class LayoutOptions:
    """Whatever is left out is guessed."""

    sheet: str | None = None
    columns: Mapping[Role, tuple[str, ...]] = field(default_factory=dict)  # Headers; () means no such column.
    date_order: DateOrder | None = None  # Outranks what the file's dates show, so it is for one file.
    usual_date_order: DateOrder | None = None  # For any file whose dates do not settle it.
    more_sheets: tuple[str, ...] = ()  # Read after `sheet`.
    labels: tuple[str, ...] = ()  # Headers of columns that may hold the right answers. No role is guessed for them.

    def answered(self, question: LayoutQuestion, *answers: str) -> "LayoutOptions":
        if isinstance(question.about, Role):
            names = tuple(answer for answer in answers if answer != NO_COLUMN)
            return replace(self, columns={**self.columns, question.about: names})
        if question.about is Setting.SHEET:
            return replace(self, sheet=answers[0])
        return replace(self, date_order=DateOrder(answers[0]))


@dataclass(frozen=True)
class LabelLayoutOptions:
    """The same for a file of coded tumors. The columns are named by header, or NO_COLUMN."""

    join_on: str | None = None
    sheet: str | None = None
    site: str | None = None
    histology: str | None = None
    behavior: str | None = None
    group: str | None = None
    date_order: DateOrder | None = None  # Used only if no date in the file shows its order.
    task: str | None = None  # To be learned. A column of that name is kept as written, and makes the codes optional.
