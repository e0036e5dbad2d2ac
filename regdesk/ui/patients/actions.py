"""The dialogs and jobs that erase a patient, and that load the registry's dates of diagnosis."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from regdesk.domain.errors import UserError
from regdesk.domain.patient import Patient
from regdesk.domain.progress import Progress
from regdesk.domain.registry.tumor import TumorFile
from regdesk.domain.registry.tumor_matching import TumorMatch
from regdesk.domain.report import Report
from regdesk.domain.wording import counted
from regdesk.intake.options import LabelLayoutOptions
from regdesk.services.patients.erasure import ErasureSummary, erase_patient
from regdesk.services.patients.lists import report_ids, store_diagnoses
from regdesk.services.patients.registry_tumors import possible_joins, read_tumors, save_match
from regdesk.storage.workspace import Workspace
from regdesk.ui import exports
from regdesk.ui.advice import WindowProblem
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button, combo_box, label, line_edit, set_items
from regdesk.ui.widgets.layouts import STRETCH, LayoutItem, hbox

_MAX_BACKUPS_LISTED = 12


def erase(parent: QWidget, session: Session, patient: Patient) -> None:
    """Has the user type the patient's id, erases the patient, and says where copies may remain."""

    def on_done(erased: ErasureSummary) -> None:
        session.clear_pages()
        backups = [f"{made_at:%Y-%m-%d %H:%M}  {path}" for made_at, path in erased.backups]
        if len(backups) > _MAX_BACKUPS_LISTED:
            backups[1 : 1 - _MAX_BACKUPS_LISTED] = [
                f"… and all {len(backups) - _MAX_BACKUPS_LISTED:,} made between these …"
            ]
        remaining_copies = (
            "\n".join(["These backups still hold the patient:", *backups])
            if backups
            else "No backup made here holds the patient."
        )
        if erased.restored:
            remaining_copies += (
                "\n\nThe workspace that this one was restored from, and its later backups, may hold the patient too."
            )
        if not erased.rewritten:
            remaining_copies += (
                "\n\nRewriting the workspace's file was cancelled, or the file was busy or the disk too full. "
                "Encrypted fragments can stay in its unused parts until the next erasure."
            )
        other_files = (
            "Files that you imported or exported are not changed, and importing them again brings the patient back."
        )
        dialogs.show_message(
            parent, f"Erased {counted(erased.reports, 'report')}", f"{remaining_copies}\n\n{other_files}"
        )

    warning = (
        f"This removes {counted(len(patient.results), 'report')} with their decisions and notes, and cannot be undone. "
        f"The log keeps its entries, without the patient's ids.\n\nType {patient.patient_id} to go on."
    )
    id_edit = line_edit("Patient id")

    def on_accept() -> None:
        session.run_long(
            "Erasing", lambda workspace, progress: erase_patient(workspace, patient.patient_id, progress), on_done
        )

    if (
        session.check_idle_and_not_teaching()
    ):  # A model being taught would bring the patient's ids back with its provenance.
        dialog = dialogs.Dialog(
            parent, "Erase this patient?", [label(warning, wrap=True), id_edit], "Erase", on_accept, danger=True
        )
        dialogs.enable_when(dialog, lambda: id_edit.text().strip() == patient.patient_id.strip(), id_edit)


def load_tumors(parent: QWidget, session: Session) -> None:
    """Asks for a file of the registry's tumors, and offers to store their dates of diagnosis."""

    def on_chosen(path: Path) -> None:
        def work(workspace: Workspace, progress: Progress) -> tuple[list[Report], TumorFile, list[TumorMatch]]:
            reports, tumors = report_ids(workspace), read_tumors(path, LabelLayoutOptions())
            if not (matches := possible_joins(reports, tumors)):
                raise UserError(WindowProblem.NO_PATIENT_COLUMN(file=path.name))
            return reports, tumors, matches

        session.input_files.append(path)
        session.run_long("Matching tumors to reports", work, lambda loaded: _confirm_match(parent, session, *loaded))

    if session.check_idle():
        dialogs.choose_file(parent, "Choose a table of tumors, a CanReg5 export or NAACCR XML", on_chosen)


def _confirm_match(
    parent: QWidget, session: Session, reports: list[Report], tumors: TumorFile, matches: list[TumorMatch]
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
            return save_match(path, reports, tumors, match, [])

        exports.save_table(parent, session, "match list", write)

    def on_done(patients: int) -> None:
        session.status_message.emit(f"Dates of diagnosis loaded for {counted(patients, 'patient')}.")
        session.data_changed.emit(None)

    def on_accept() -> None:
        match = matches[id_column.currentIndex()]
        session.run_long("Loading the dates", lambda workspace, _: store_diagnoses(workspace, reports, match), on_done)

    content: list[LayoutItem] = [
        label(tumors.summary(), wrap=True),
        hbox(label("Id that the lab shares"), id_column, STRETCH),
        match_summary,
        hbox(button("Save what did and did not match…", save_list), STRETCH),
    ]
    dialogs.Dialog(parent, "Use the registry's dates of diagnosis?", content, "Use these dates", on_accept)
