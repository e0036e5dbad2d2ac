"""The dialogs that save results and other tables to a spreadsheet file."""

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from regdesk.domain.filter import Filter
from regdesk.domain.progress import Progress
from regdesk.domain.wording import counted
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.export.tables import OutputTable, check_destination, further_sheets
from regdesk.services import exports
from regdesk.services.evaluation.stored_models import export_evaluation_report
from regdesk.services.pipeline.export_options import ExportOptions
from regdesk.storage.workspace import Workspace
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import label
from regdesk.ui.widgets.layouts import vbox


def save_table(
    parent: QWidget,
    session: Session,
    description: str,
    write: Callable[[Workspace, Path, Progress], int],
    afterwards: Callable[[QWidget, Path], None] | None = None,
) -> None:
    """Asks for a file name, calls `write` in the background, and shows the row count that it returns.

    `description`, such as "review queue", goes into the dialog's title and the suggested file name. `afterwards` is
    called once the file is saved.
    """

    def on_chosen(path: Path) -> None:
        def work(workspace: Workspace, progress: Progress) -> int:
            check_destination(path, session.input_files)
            return write(workspace, path, progress)

        def on_saved(rows: int) -> None:
            session.status_message.emit(f"Saved {counted(rows, 'row')} in {path}.{further_sheets(path, rows)}")
            if afterwards:
                afterwards(parent, path)

        session.run_long(f"Saving the {description}", work, on_saved)

    if session.check_idle():
        dialogs.choose_destination(
            parent, f"Save the {description}", f"{description.replace(' ', '-')}-{date.today()}", on_chosen
        )


def export_results(parent: QWidget, session: Session, listed: Filter | None = None) -> None:
    """Asks which reports and columns to export, and saves them. `listed` is the filter of the list on screen."""
    scopes = {
        QRadioButton("&Everything"): Filter(),
        QRadioButton("What &changed since the last export of changes"): Filter(changed_only=True),
    }
    if listed and listed != Filter():
        listed_label = (
            "Only this &import"
            if listed == Filter(import_key=listed.import_key)
            else "Only the reports that are &listed"
        )
        scopes = {QRadioButton(listed_label): listed} | scopes
    next(iter(scopes)).setChecked(True)
    options = [
        QCheckBox(text)
        for text in (
            "One row per &patient",
            "With the full &text",
            "With your files' &other columns",
            "With &names, birth dates and sex",
        )
    ]

    def on_accept() -> None:
        chosen_filter = next(scope for choice, scope in scopes.items() if choice.isChecked())
        export_options = ExportOptions(*(option.isChecked() for option in options))
        save_table(
            parent,
            session,
            "results",
            lambda workspace, path, progress: exports.export_results(
                workspace, path, chosen_filter, export_options, progress
            ),
            _withdrawn_note if chosen_filter.changed_only else None,
        )

    warning = label("The file is not encrypted. It holds ids and a passage of each report.", "quiet", wrap=True)
    if session.check_idle():
        groups = (("Which reports", scopes), ("Options", options))
        sections = [vbox(label(title, "heading"), *controls, spacing=4) for title, controls in groups]
        dialogs.Dialog(parent, "Export results", [*sections, warning], "Save as…", on_accept)


def _withdrawn_note(parent: QWidget, path: Path) -> None:
    if (withdrawn := exports.withdrawn_path(path)).exists():
        message = f"They were erased, cancelled, moved to another patient or undone. Send this on too:\n{withdrawn}"
        dialogs.show_message(parent, "Some exported reports no longer stand", message)


def save_evaluation_report(
    parent: QWidget, session: Session, evaluation: EvaluationReport, tables: Sequence[OutputTable] = ()
) -> None:
    """Asks for a file name, and saves a model's evaluation there, with any further `tables`."""
    save_table(
        parent,
        session,
        "model results",
        lambda workspace, path, _: export_evaluation_report(workspace, path, evaluation, tables),
    )
