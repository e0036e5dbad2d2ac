"""Review in a spreadsheet: exporting the queue, and importing the decisions that were filled in."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from regdesk.domain.filter import Filter
from regdesk.domain.progress import Progress
from regdesk.export.tables import OutputTable, write_tables
from regdesk.services.review import spreadsheet
from regdesk.storage.workspace import Workspace
from regdesk.ui import exports
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button, label
from regdesk.ui.widgets.layouts import LayoutItem, hbox
from regdesk.ui.widgets.record_table import RecordTable, TableColumn


def export_queue(parent: QWidget, session: Session, listed: Filter) -> None:
    """Asks for a file name, and saves the queued reports that match `listed`."""
    exports.save_table(
        parent,
        session,
        "review queue",
        lambda workspace, path, progress: spreadsheet.export_queue(workspace, path, listed, progress),
    )


def import_decisions(parent: QWidget, session: Session) -> None:
    """Asks for a filled-in queue, saves its decisions, and lists the rows that could not be applied."""
    if session.check_idle():
        dialogs.choose_file(
            parent,
            "Choose the filled-in review queue",
            partial(import_decisions_from, parent, session),
            ["Spreadsheets (*.xlsx *.csv *.ods *.xls)"],
        )


def import_decisions_from(parent: QWidget, session: Session, path: Path) -> None:
    def show_summary(imported: spreadsheet.DecisionImportSummary) -> None:
        session.data_changed.emit(None)
        content: list[LayoutItem] = [label(imported.summary(), wrap=True)]

        def write_conflicts(_: Workspace, path: Path, progress: Progress) -> int:
            rows = [(each.row, each.report_id, str(each.problem)) for each in imported.conflicts]
            write_tables(path, [OutputTable("Conflicts", ["row", "report_id", "problem"], rows)])
            return len(rows)

        if imported.conflicts:
            table = RecordTable[spreadsheet.Conflict]("Conflicts")
            table.set_columns(_CONFLICT_COLUMNS, imported.conflicts)
            table.setMinimumSize(760, 160)
            problem_label = label("", "attention", wrap=True, elide=True)
            table.current_changed.connect(
                lambda: problem_label.setText(str(table.current.problem) if table.current else "")
            )
            table.set_current_row(0)
            save_button = button(
                "Save this list…", lambda: exports.save_table(parent, session, "conflicts", write_conflicts)
            )
            content += [table, hbox(problem_label, save_button, stretch=problem_label)]
        dialogs.Dialog(parent, "Decisions imported", content)

    session.input_files.append(path)
    session.run_long(
        "Reading the decisions",
        lambda workspace, progress: spreadsheet.import_decisions(workspace, path, progress),
        show_summary,
    )


_CONFLICT_COLUMNS = [
    TableColumn[spreadsheet.Conflict]("Row", lambda conflict: conflict.row, 10),
    TableColumn[spreadsheet.Conflict]("Report", lambda conflict: conflict.report_id, 16),
    TableColumn[spreadsheet.Conflict]("Why it was not applied", lambda conflict: str(conflict.problem)),
]
