"""The dialogs and jobs that undo an import, and that correct its dates."""

from PySide6.QtWidgets import QRadioButton, QWidget

from regdesk.domain.dates import DateOrder, read_date
from regdesk.domain.messages import ImportProblem
from regdesk.domain.report import Report
from regdesk.domain.wording import counted
from regdesk.services.imports import dates
from regdesk.services.imports.undoing import LostWork, UndoPlan, plan_undo, undo_import
from regdesk.ui import wording
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import label
from regdesk.ui.widgets.layouts import LayoutItem
from regdesk.ui.widgets.record_table import RecordTable, TableColumn

_LOST_COLUMNS = [
    TableColumn[LostWork]("Report", lambda work: wording.report_name(work.report), 14),
    TableColumn[LostWork]("Patient", lambda work: wording.patient_name(work.report.patient), 18),
    TableColumn[LostWork]("By", lambda work: work.user, 10),
    TableColumn[LostWork]("When", lambda work: f"{work.at:%Y-%m-%d %H:%M}", 15),
    TableColumn[LostWork]("What", lambda work: f"{work.task.replace('_', ' ').capitalize() or 'Note'}: {work.content}"),
]


def undo(parent: QWidget, session: Session, import_key: int) -> None:
    """Lists what would go with an import, and undoes it if the user agrees."""

    def on_planned(plan: UndoPlan) -> None:
        def on_accept() -> None:
            session.run_long(
                "Undoing the import",
                lambda workspace, progress: undo_import(workspace, plan, session.model, progress),
                on_done,
            )

        content: list[LayoutItem] = [label(plan.summary(), wrap=True)]
        if plan.lost:
            table = RecordTable[LostWork]("Decisions and notes that would go")
            table.set_columns(_LOST_COLUMNS, plan.lost)
            table.setMinimumSize(720, 180)
            content.append(table)
        dialog = dialogs.Dialog(parent, "Undo this import?", content, "Undo the import", on_accept, danger=True)
        dialog.focus_cancel()

    def on_done(_: UndoPlan) -> None:
        session.clear_pages()
        session.status_message.emit("The import is undone.")

    if session.check_idle_and_not_teaching():
        session.run_long("Listing what would go", lambda workspace, _: plan_undo(workspace, import_key), on_planned)


def correct_dates(parent: QWidget, session: Session, import_key: int) -> None:
    """Asks for the right order of an import's dates, with one of them read in each way."""

    def on_counted(found: tuple[int, Report | None]) -> None:
        count, example = found
        if not example:
            dialogs.show_message(parent, "There are no dates to correct", str(ImportProblem.NO_ASSUMED_DATES()))
            return
        written = next(filter(None, example.written_dates), "")
        readings = {order: read_date(written, order)[0] for order in DateOrder}
        if readings[DateOrder.YEAR_FIRST] in ("", readings[DateOrder.DAY_FIRST], readings[DateOrder.MONTH_FIRST]):
            del readings[DateOrder.YEAR_FIRST]
        choices = {
            QRadioButton(f"&{order.replace('-', ' ').capitalize()}: {reading or 'no date'}"): order
            for order, reading in readings.items()
        }
        others = (choice for choice, order in choices.items() if readings[order] != example.collected)
        next(others, next(iter(choices))).setChecked(True)

        def on_accept() -> None:
            order = next(order for choice, order in choices.items() if choice.isChecked())
            session.run_long(
                "Correcting the dates", lambda workspace, _: dates.correct_dates(workspace, import_key, order), on_done
            )

        question = (
            f"The dates of {counted(count, 'report')} rest on the order that was given. What does {written} mean?"
        )
        dialogs.Dialog(
            parent, "Correct this import's dates?", [label(question, wrap=True), *choices], "Correct them", on_accept
        )

    def on_done(changed: int) -> None:
        session.status_message.emit(f"The dates of {counted(changed, 'report')} changed.")
        session.data_changed.emit(None)

    if session.check_idle():
        session.run_long(
            "Looking at the dates", lambda workspace, _: dates.assumed_dates(workspace, import_key), on_counted
        )
