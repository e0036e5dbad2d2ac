"""The options of every command that reads reports."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from regdesk.cli.wording import OPTIONS
from regdesk.domain.dates import DateOrder
from regdesk.intake.options import NO_COLUMN, ROW_ORDER, Role, Setting, layout_options


def _option(about: Role | Setting, help_text: str, metavar: str | None = "NAME") -> Any:
    panel = "When the file's layout is guessed wrong, or is unclear"
    return typer.Option(OPTIONS[about], help=help_text, metavar=metavar, show_default=False, rich_help_panel=panel)


SheetOption = Annotated[
    list[str] | None, _option(Setting.SHEET, "A sheet that holds reports, by name or number. Repeat it for several.")
]
IdColumnOption = Annotated[str | None, _option(Role.REPORT_ID, f"The column of accession numbers, or {NO_COLUMN}.")]
PatientColumnOption = Annotated[str | None, _option(Role.PATIENT_ID, f"The column of patient ids, or {NO_COLUMN}.")]
DateColumnOption = Annotated[str | None, _option(Role.COLLECTED, f"The column of collection dates, or {NO_COLUMN}.")]
LabColumnOption = Annotated[str | None, _option(Role.LAB, f"The column that names the lab, or {NO_COLUMN}.")]
TextColumnOption = Annotated[
    list[str] | None, _option(Role.TEXT, "A column of report text. Repeat it for several. Others are then not read.")
]
LineColumnOption = Annotated[
    str | None,
    _option(Role.LINE, f"Where each row is one line: the column of line numbers, {ROW_ORDER}, or {NO_COLUMN}."),
]
StatusColumnOption = Annotated[
    str | None, _option(Role.STATUS, f"The column that says whether a report is final, or {NO_COLUMN}.")
]
NameColumnOption = Annotated[
    list[str] | None,
    _option(Role.NAME, f"The column of patients' names, or {NO_COLUMN}. Repeat it for surname and given name."),
]
BirthColumnOption = Annotated[str | None, _option(Role.BIRTH_DATE, f"The column of birth dates, or {NO_COLUMN}.")]
SexColumnOption = Annotated[str | None, _option(Role.SEX, f"The column of the patient's sex, or {NO_COLUMN}.")]
DateOrderOption = Annotated[DateOrder | None, _option(Setting.DATE_ORDER, "For files whose dates leave it open.", None)]


def _declared_options(
    sheet: SheetOption = None,
    id_column: IdColumnOption = None,
    patient_column: PatientColumnOption = None,
    date_column: DateColumnOption = None,
    lab_column: LabColumnOption = None,
    text_column: TextColumnOption = None,
    line_column: LineColumnOption = None,
    status_column: StatusColumnOption = None,
    name_column: NameColumnOption = None,
    birth_column: BirthColumnOption = None,
    sex_column: SexColumnOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Only this signature is used. It declares the arguments of `layout_options` to typer."""


def with_layout_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer these options in place of the command's `choices` parameter, which then receives them."""
    options = inspect.signature(_declared_options).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "choices"]

    @wraps(command)
    def run(**given: Any) -> None:
        choices = layout_options(**{name: given.pop(name) for name in options})
        command(**given, choices=choices)

    vars(run)["__signature__"] = inspect.Signature([*own, *options.values()])
    return run
