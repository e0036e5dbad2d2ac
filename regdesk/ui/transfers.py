"""Exports, and the spreadsheet's way back, as the user meets them."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from regdesk.domain.filter import Filter
from regdesk.domain.progress import Progress
from regdesk.domain.wording import counted
from regdesk.export.tables import Table, check_destination, further_sheets, write_tables
from regdesk.operations import exporting, round_trip
from regdesk.operations.classify import Wanted
from regdesk.store.workspace import Workspace
from regdesk.ui import dialogs
from regdesk.ui.desk import Desk
from regdesk.ui.widgets.basics import Part, button, column, label, row
from regdesk.ui.widgets.table import Column, RecordTable


def save(parent: QWidget, desk: Desk, what: str, write: Callable[[Workspace, Path, Progress], int]) -> None:
    """Asks where, writes in the background, and says how many rows were saved."""

    def chosen(path: Path) -> None:
        def work(workspace: Workspace, progress: Progress) -> int:
            check_destination(path, desk.files_read)
            return write(workspace, path, progress)

        def done(rows: int) -> None:
            desk.said.emit(f"Saved {counted(rows, 'row')} in {path}.{further_sheets(path, rows)}")

        desk.run_long(f"Saving the {what}", work, done)

    if desk.is_free():
        dialogs.choose_destination(parent, f"Save the {what}", f"{what.replace(' ', '-')}-{date.today()}", chosen)


def export_results(parent: QWidget, desk: Desk, shown: Filter | None = None) -> None:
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
        wanted = Wanted(*(option.isChecked() for option in options))
        save(
            parent,
            desk,
            "results",
            lambda store, path, tell: exporting.export_results(store, path, chosen, wanted, tell),
        )

    caution = label("The file is not encrypted. It holds ids and a passage of each report.", "quiet", wrap=True)
    if desk.is_free():
        groups = (("Which reports", scopes), ("Options", options))
        parts = [column(label(title, "heading"), *controls, spacing=4) for title, controls in groups]
        dialogs.Dialog(parent, "Export results", [*parts, caution], "Save as…", accepted)


def export_queue(parent: QWidget, desk: Desk, shown: Filter) -> None:
    save(parent, desk, "review queue", lambda store, path, tell: round_trip.export_queue(store, path, shown, tell))


def import_decisions(parent: QWidget, desk: Desk) -> None:
    def chosen(path: Path) -> None:
        desk.files_read.append(path)
        desk.run_long("Reading the decisions", lambda store, tell: round_trip.import_decisions(store, path, tell), done)

    def done(returned: round_trip.Returned) -> None:
        desk.changed.emit(None)
        parts: list[Part] = [label(returned.summary(), wrap=True)]

        def write_conflicts(_: Workspace, path: Path, progress: Progress) -> int:
            rows = [(each.row, each.report_id, each.problem) for each in returned.conflicts]
            write_tables(path, [Table("Conflicts", ["row", "report_id", "problem"], rows)])
            return len(rows)

        if returned.conflicts:
            table = RecordTable[round_trip.Conflict]("Conflicts")
            table.set_columns(_CONFLICTS, returned.conflicts)
            table.setMinimumSize(760, 160)
            in_full = label("", "attention", wrap=True, cut=True)
            table.picked.connect(lambda: in_full.setText(table.current.problem if table.current else ""))
            table.pick(0)
            saving = button("Save this list…", lambda: save(parent, desk, "conflicts", write_conflicts))
            parts += [table, row(in_full, saving, stretch=in_full)]
        dialogs.Dialog(parent, "Decisions imported", parts)

    if desk.is_free():
        dialogs.choose_file(
            parent, "Choose the filled-in review queue", chosen, ["Spreadsheets (*.xlsx *.csv *.ods *.xls)"]
        )


_CONFLICTS = [
    Column[round_trip.Conflict]("Row", lambda conflict: conflict.row, 10),
    Column[round_trip.Conflict]("Report", lambda conflict: conflict.report_id, 16),
    Column[round_trip.Conflict]("Why it was not applied", lambda conflict: conflict.problem),
]
