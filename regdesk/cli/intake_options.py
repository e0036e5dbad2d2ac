"""The options of every command that reads reports."""

from typing import Annotated, Any

import typer

from regdesk.intake.layout import NO_COLUMN, OPTIONS, ROW_ORDER, Choices, DateOrder, Role, Setting


def _option(about: Role | Setting, help_text: str, metavar: str | None = "NAME") -> Any:
    panel = "When the file's layout is guessed wrong, or is unclear"
    return typer.Option(OPTIONS[about], help=help_text, metavar=metavar, show_default=False, rich_help_panel=panel)


SheetOption = Annotated[list[str] | None, _option(Setting.SHEET, "A sheet that holds reports. Repeat it for several.")]
IdColumnOption = Annotated[str | None, _option(Role.REPORT_ID, f"The column of accession numbers, or {NO_COLUMN}.")]
PatientColumnOption = Annotated[str | None, _option(Role.PATIENT_ID, f"The column of patient ids, or {NO_COLUMN}.")]
DateColumnOption = Annotated[str | None, _option(Role.COLLECTED, f"The column of collection dates, or {NO_COLUMN}.")]
LabColumnOption = Annotated[str | None, _option(Role.LAB, f"The column that names the lab, or {NO_COLUMN}.")]
TextColumnOption = Annotated[list[str] | None, _option(Role.TEXT, "A column of report text. Repeat it for several.")]
LineColumnOption = Annotated[
    str | None,
    _option(Role.LINE, f"Where each row is one line: the column of line numbers, {ROW_ORDER}, or {NO_COLUMN}."),
]
DateOrderOption = Annotated[DateOrder | None, _option(Setting.DATE_ORDER, "For files whose dates leave it open.", None)]


def choices_from_options(
    sheet: list[str] | None = None,
    id_column: str | None = None,
    patient_column: str | None = None,
    date_column: str | None = None,
    lab_column: str | None = None,
    text_column: list[str] | None = None,
    line_column: str | None = None,
    date_order: DateOrder | None = None,
) -> Choices:
    single = {
        Role.REPORT_ID: id_column,
        Role.PATIENT_ID: patient_column,
        Role.COLLECTED: date_column,
        Role.LAB: lab_column,
        Role.LINE: line_column,
    }
    columns: dict[Role, tuple[str, ...]] = {
        role: () if name.lower() in (NO_COLUMN, "") else (name,) for role, name in single.items() if name is not None
    }
    if text_column:
        columns[Role.TEXT] = tuple(text_column)
    first, *more = dict.fromkeys(sheet or [""])
    return Choices(first or None, columns, more_sheets=tuple(more), usual_date_order=date_order)
