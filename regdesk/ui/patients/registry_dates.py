"""The dialogs and jobs that load the registry's dates of diagnosis."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from regdesk.domain.errors import UserError
from regdesk.domain.progress import Progress
from regdesk.domain.registry.tumor import TumorFile
from regdesk.domain.registry.tumor_matching import TumorMatch
from regdesk.domain.report import Report
from regdesk.domain.wording import counted
from regdesk.intake.options import LabelLayoutOptions
from regdesk.services.patients.lists import report_ids, store_diagnoses
from regdesk.services.patients.registry_tumors import possible_joins, read_tumors, save_match
from regdesk.storage.workspace import Workspace
from regdesk.ui import exports
from regdesk.ui.advice import WindowProblem
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button, combo_box, label, set_items
from regdesk.ui.widgets.layouts import STRETCH, LayoutItem, hbox


def load_tumors(parent: QWidget, session: Session) -> None:
    """Asks for a file of the registry's tumors, and offers to store their dates of diagnosis."""

    def on_chosen(path: Path) -> None:
        def work(workspace: Workspace, progress: Progress) -> tuple[dict[int, Report], TumorFile, list[TumorMatch]]:
            reports, tumors = report_ids(workspace), read_tumors(path, LabelLayoutOptions())
            if not (matches := possible_joins(list(reports.values()), tumors)):
                raise UserError(WindowProblem.NO_PATIENT_COLUMN(file=path.name))
            return reports, tumors, matches

        session.input_files.append(path)
        session.run_long("Matching tumors to reports", work, lambda loaded: _confirm_match(parent, session, *loaded))

    if session.check_idle():
        dialogs.choose_file(parent, "Choose a table of tumors, a CanReg5 export or NAACCR XML", on_chosen)


def _confirm_match(
    parent: QWidget, session: Session, reports: dict[int, Report], tumors: TumorFile, matches: list[TumorMatch]
) -> None:
    """Shows how many tumors each id column matches, and stores the dates by the one that the user picks."""
    match_summary = label(matches[0].summary(), wrap=True)
    id_column = combo_box(
        "Id that the lab shares", lambda: match_summary.setText(matches[id_column.currentIndex()].summary()), 26
    )
    set_items(id_column, [(each.key, each.key) for each in matches], matches[0].key)

    def save_list() -> None:
        match = matches[id_column.currentIndex()]

        def write(_: Workspace, path: Path, progress: Progress) -> int:
            return save_match(path, list(reports.values()), tumors, match, [])

        exports.save_table(parent, session, "match list", write)

    def on_done(patients: int) -> None:
        session.status_message.emit(f"Dates of diagnosis loaded for {counted(patients, 'patient')}.")
        session.data_changed.emit(None)

    def on_accept() -> None:
        match = matches[id_column.currentIndex()]
        session.run_long(
            "Loading the dates", lambda workspace, _: store_diagnoses(workspace, list(reports), match), on_done
        )

    content: list[LayoutItem] = [
        label(tumors.summary(), wrap=True),
        hbox(label("Id that the lab shares"), id_column, STRETCH),
        match_summary,
        hbox(button("Save what did and did not match…", save_list), STRETCH),
    ]
    dialogs.Dialog(parent, "Use the registry's dates of diagnosis?", content, "Use these dates", on_accept)
