"""The dialogs and jobs that erase a patient or a report, and that keep them out when they come back."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from regdesk.domain.patient import Patient
from regdesk.domain.progress import Progress
from regdesk.domain.result import Result
from regdesk.domain.wording import counted
from regdesk.services.patients import erasure
from regdesk.storage.workspace import Workspace
from regdesk.ui import wording
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import label, line_edit

_MAX_LINES = 14
_OTHER_FILES = (
    "Files that you imported or exported are not changed. If they are imported again, regdesk says so and asks."
)
_WORD_TO_TYPE = "erase"  # Where there is no id.


def erase_patient(parent: QWidget, session: Session, patient: Patient) -> None:
    """Has the user type the patient's id, erases the patient, and says where copies may remain."""
    record = patient.record
    what = f"{wording.patient_line(record)}\n\nThis removes the patient and {counted(len(patient.results), 'report')}"
    _confirm(
        parent,
        session,
        ("Erase this patient?", what, record.patient_id.strip()),
        lambda workspace, progress: erasure.erase_patient(workspace, record.key, progress),
    )


def erase_report(parent: QWidget, session: Session, result: Result) -> None:
    what = f"{wording.report_name(result)}  ·  {wording.patient_line(result.patient)}\n\nThis removes the report"
    _confirm(
        parent,
        session,
        ("Erase this report?", what, result.report.accession.strip()),
        lambda workspace, progress: erasure.erase_report(workspace, result.key, progress),
    )


def ask_to_keep_out(
    parent: QWidget, message: str, keep_out: Callable[[], object], readmit: Callable[[], object]
) -> None:
    """Anything but the button that brings them back keeps them out."""
    dialog = dialogs.Dialog(
        parent, "Some of these were erased", [label(message, wrap=True)], "Keep them out", icon="warning"
    )
    is_readmitted = False

    def on_readmit() -> None:
        nonlocal is_readmitted
        is_readmitted = True
        dialog.accept()

    dialog.add_button("&Bring them back", on_readmit)
    dialog.finished.connect(lambda: readmit() if is_readmitted else keep_out())


def check_restored(parent: QWidget, session: Session, then: Callable[[], object]) -> None:
    """Offers to erase again what this PC knows was erased after the open workspace's backup was made."""

    def on_erased(_: object) -> None:
        session.clear_pages()
        then()

    def on_found(found: dict[int, set[bytes]]) -> None:
        def keep_out() -> None:
            session.run_long(
                "Erasing", lambda workspace, progress: erasure.erase_again(workspace, found, progress), on_erased
            )

        def readmit() -> None:
            session.write(lambda workspace: erasure.readmit(workspace, found.values()), lambda _: then())

        if found:
            message = f"This backup holds {counted(len(found), 'report')} that you erased after it was made."
            ask_to_keep_out(parent, f"{message} regdesk can erase the same from the restored copy.", keep_out, readmit)
        else:
            then()

    session.run_long(
        "Looking for erased patients", lambda workspace, _: erasure.erased_since_backup(workspace), on_found
    )


def _confirm(
    parent: QWidget,
    session: Session,
    texts: tuple[str, str, str],
    erase: Callable[[Workspace, Progress], erasure.ErasureSummary],
) -> None:
    """`texts` are the question, what is removed, and the id that the user must type."""

    def on_done(erased: erasure.ErasureSummary) -> None:
        session.clear_pages()
        lines = erased.remaining_copies()
        if (hidden := len(lines) - _MAX_LINES) > 1:
            lines[2 : 2 + hidden] = [f"… and all {hidden:,} made between these …"]
        dialogs.show_message(
            parent, f"Erased {counted(erased.reports, 'report')}", "\n".join([*lines, "", _OTHER_FILES])
        )

    question, what, to_type = texts[0], texts[1], texts[2] or _WORD_TO_TYPE
    warning = (
        f"{what}, with all versions, decisions and notes, and cannot be undone. "
        f"The log keeps its entries, without the ids.\n\nType {to_type} to go on."
    )
    edit = line_edit("Id to confirm")
    # A model being taught would bring the patient's ids back with its provenance.
    if session.check_idle_and_not_teaching():
        content = [label(warning, wrap=True), edit]
        dialog = dialogs.Dialog(
            parent, question, content, "Erase", lambda: session.run_long("Erasing", erase, on_done), danger=True
        )
        dialogs.enable_when(dialog, lambda: edit.text().strip().casefold() == to_type.casefold(), edit)
