"""Exports, and the spreadsheet's way back, as the user meets them."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from regdesk.domain.filter import Filter
from regdesk.domain.progress import Progress
from regdesk.domain.wording import counted
from regdesk.export.tables import OutputTable, check_destination, further_sheets, write_tables
from regdesk.services import exports
from regdesk.services.pipeline.classify import ExportOptions
from regdesk.services.review import spreadsheet
from regdesk.storage.workspace import Workspace
from regdesk.ui import dialogs
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import Part, button, column, label, row
from regdesk.ui.widgets.table import Column, RecordTable


def save(parent: QWidget, session: Session, what: str, write: Callable[[Workspace, Path, Progress], int]) -> None:
    """Asks where, writes in the background, and says how many rows were saved."""

    def chosen(path: Path) -> None:
        def work(workspace: Workspace, progress: Progress) -> int:
            check_destination(path, session.files_read)
            return write(workspace, path, progress)

        def done(rows: int) -> None:
            session.said.emit(f"Saved {counted(rows, 'row')} in {path}.{further_sheets(path, rows)}")

        session.run_long(f"Saving the {what}", work, done)

    if session.is_free():
        dialogs.choose_destination(parent, f"Save the {what}", f"{what.replace(' ', '-')}-{date.today()}", chosen)


def export_results(parent: QWidget, session: Session, shown: Filter | None = None) -> None:
    scopes = {
        QRadioButton("&Everything"): Filter(),
        QRadioButton("What &changed since the last export of changes"): Filter(changed_only=True),
    }
    if shown and shown != Filter():
        only = (
            "Only this &import" if shown == Filter(import_key=shown.import_key) else "Only the reports that are &listed"
        )
        scopes = {QRadioButton(only): shown} | scopes
    next(iter(scopes)).setChecked(True)
    options = [
        QCheckBox(text) for text in ("One row per &patient", "With the full &text", "With your files' &other columns")
    ]

    def accepted() -> None:
        chosen = next(scope for choice, scope in scopes.items() if choice.isChecked())
        wanted = ExportOptions(*(option.isChecked() for option in options))
        save(
            parent,
            session,
            "results",
            lambda store, path, tell: exports.export_results(store, path, chosen, wanted, tell),
        )

    caution = label("The file is not encrypted. It holds ids and a passage of each report.", "quiet", wrap=True)
    if session.is_free():
        groups = (("Which reports", scopes), ("Options", options))
        parts = [column(label(title, "heading"), *controls, spacing=4) for title, controls in groups]
        dialogs.Dialog(parent, "Export results", [*parts, caution], "Save as…", accepted)


def export_queue(parent: QWidget, session: Session, shown: Filter) -> None:
    save(parent, session, "review queue", lambda store, path, tell: spreadsheet.export_queue(store, path, shown, tell))


def import_decisions(parent: QWidget, session: Session) -> None:
    def chosen(path: Path) -> None:
        session.files_read.append(path)
        session.run_long(
            "Reading the decisions", lambda store, tell: spreadsheet.import_decisions(store, path, tell), done
        )

    def done(returned: spreadsheet.DecisionImportSummary) -> None:
        session.changed.emit(None)
        parts: list[Part] = [label(returned.summary(), wrap=True)]

        def write_conflicts(_: Workspace, path: Path, progress: Progress) -> int:
            rows = [(each.row, each.report_id, str(each.problem)) for each in returned.conflicts]
            write_tables(path, [OutputTable("Conflicts", ["row", "report_id", "problem"], rows)])
            return len(rows)

        if returned.conflicts:
            table = RecordTable[spreadsheet.Conflict]("Conflicts")
            table.set_columns(_CONFLICTS, returned.conflicts)
            table.setMinimumSize(760, 160)
            in_full = label("", "attention", wrap=True, cut=True)
            table.picked.connect(lambda: in_full.setText(str(table.current.problem) if table.current else ""))
            table.pick(0)
            saving = button("Save this list…", lambda: save(parent, session, "conflicts", write_conflicts))
            parts += [table, row(in_full, saving, stretch=in_full)]
        dialogs.Dialog(parent, "Decisions imported", parts)

    if session.is_free():
        dialogs.choose_file(
            parent, "Choose the filled-in review queue", chosen, ["Spreadsheets (*.xlsx *.csv *.ods *.xls)"]
        )


_CONFLICTS = [
    Column[spreadsheet.Conflict]("Row", lambda conflict: conflict.row, 10),
    Column[spreadsheet.Conflict]("Report", lambda conflict: conflict.report_id, 16),
    Column[spreadsheet.Conflict]("Why it was not applied", lambda conflict: str(conflict.problem)),
]
