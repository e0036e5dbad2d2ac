"""The Import page."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path

from PySide6.QtWidgets import QStackedLayout

from regdesk.domain.filter import Filter
from regdesk.domain.import_record import ImportRecord, ImportState
from regdesk.domain.messages import FileProblem
from regdesk.domain.progress import Progress
from regdesk.domain.report import Reject
from regdesk.domain.wording import counted
from regdesk.export.rows import reject_table
from regdesk.export.tables import write_tables
from regdesk.intake.account import ReadAccount
from regdesk.intake.failures import FileError
from regdesk.intake.opening import Source, open_source
from regdesk.paths import SAMPLE_REPORTS
from regdesk.services.pipeline.importing import import_history, import_reports, rejects_of
from regdesk.storage.workspace import Workspace
from regdesk.ui import erasing, exports
from regdesk.ui.advice import with_advice
from regdesk.ui.importing import mending
from regdesk.ui.importing.layout_confirmation import LayoutConfirmation
from regdesk.ui.jobs import Worker
from regdesk.ui.review.actions import import_decisions_from
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button, label, set_kind
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, vbox
from regdesk.ui.widgets.notices import EmptyState
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.record_table import RecordTable, TableColumn
from regdesk.ui.workspace.controller import WorkspaceController

_MAX_REJECTS_SHOWN = 3


class ImportPage(Page):
    """Takes files of reports, and lists past imports with what became of every row in them."""

    def __init__(self, session: Session, workspaces: WorkspaceController) -> None:
        super().__init__(session, "Import")
        self._workspaces = workspaces
        self.choose_button = button("Choose &files…", self.choose_files, "primary")
        self.samples_button = button("Try with &sample reports", self._try_samples)
        folder_button = button(
            "Choose a f&older…",
            lambda: dialogs.choose_folder(self, "Choose a folder of reports", lambda path: self.import_paths([path])),
        )
        formats = "Excel, CSV, HL7, or a folder of text and PDF files. Nothing leaves this PC."
        self._drop_area = EmptyState(
            "import", "Drop pathology reports here", formats, self.choose_button, folder_button, self.samples_button
        )

        self.headline, self._counts = label("", "subject"), label("", wrap=True)
        self.rejects_label = label("", "attention", wrap=True, elide=True)
        self.history = RecordTable[ImportRecord]("Imports", _HISTORY_COLUMNS)
        self.history.stretch_first_column()
        self.history.setMinimumHeight(1)  # So that it shrinks on a small screen.
        self.history.current_changed.connect(self._show_import)
        self._review_button = button("&Review them", lambda: self._open_page("Review"), "primary")
        self._rejects_button = button("Save the re&jects…", self._save_rejects)
        self._export_button = button(
            "E&xport…", lambda: exports.export_results(self, session, Filter(import_key=self._current_import_key))
        )
        self._results_button = button("See the resul&ts", lambda: self._open_page("Reports"))
        self._mending_buttons = (
            button("Correct the &dates…", lambda: mending.correct_dates(self, session, self._current_import_key)),
            button("&Undo this import…", lambda: mending.undo(self, session, self._current_import_key)),
        )
        usual = (self._review_button, self._results_button, self._export_button, self._rejects_button)
        actions = hbox(*usual, STRETCH, *self._mending_buttons, spacing=6)
        card = frame(vbox(self.headline, self._counts, self.rejects_label, actions, spacing=6), "card", 12)
        self._history_area = frame(vbox(card, self.history, spacing=10, stretch=self.history))
        self._history_area.hide()

        self.layout_confirmation = LayoutConfirmation(session)
        self._views = QStackedLayout()
        self.set_content(self._views)  # Done first, or the stack would show its first step as a window.
        self._views.addWidget(
            frame(
                vbox(
                    frame(hbox(self._drop_area), "drop", 12), self._history_area, spacing=10, stretch=self._history_area
                )
            )
        )
        self._views.addWidget(self.layout_confirmation)
        self.layout_confirmation.confirmation_needed.connect(self._show_layout_confirmation)
        self.layout_confirmation.cancelled.connect(lambda: self._views.setCurrentIndex(0))
        self.layout_confirmation.confirmed.connect(self._import_into_workspace)
        session.cleared.connect(lambda: self._show_history([]))

    def choose_files(self) -> None:
        dialogs.choose_files(self, "Choose files of reports", self.import_paths)

    def import_paths(self, paths: Sequence[Path]) -> None:
        """Starts to import these files and folders, beginning with the confirmation of their columns."""
        if self.session.check_idle():
            self.page_requested.emit(self.title, 0)
            self.layout_confirmation.start(paths, to_store=True, on_error=self._on_unreadable)

    def _on_unreadable(self, error: Exception) -> None:
        """A review queue is offered as the decisions that it holds."""
        if (
            isinstance(error, FileError)
            and error.reason.code is FileProblem.OWN_QUEUE
            and self.session.overview.reports
        ):
            message = f"{error.path.name} is a review queue that regdesk exported, and no lab's file."
            take_in = partial(import_decisions_from, self, self.session, error.path)
            dialogs.confirm(self, "Take in its decisions?", message, "Import the decisions", take_in)
        else:
            self.session.jobs.failed.emit(error)

    def on_opened(self, import_key: int) -> None:
        if self._views.currentIndex():
            self.layout_confirmation.take_focus()
        else:
            self.choose_button.setFocus()

    def refresh(self) -> None:
        self.session.read(Worker.LISTS, self, import_history, self._show_history)

    @property
    def _current_import_key(self) -> int:
        return self.history.current.key if self.history.current else 0

    def _open_page(self, page: str) -> None:
        """Goes to another page, narrowed to the selected import if there is more than one."""
        self.page_requested.emit(page, self._current_import_key if len(self.history.records) > 1 else 0)

    def _show_layout_confirmation(self) -> None:
        self._views.setCurrentIndex(1)
        self.page_requested.emit(self.title, 0)

    def _try_samples(self) -> None:
        def read_samples() -> None:
            self.session.jobs.run_long(
                "Reading", lambda _: [open_source(SAMPLE_REPORTS)], lambda sources: self._import(sources, ReadAccount())
            )

        if self.session.check_idle():
            self.session.open_practice_workspace(read_samples)

    def _import_into_workspace(self, sources: list[Source], account: ReadAccount) -> None:
        self._views.setCurrentIndex(0)
        self._workspaces.require_workspace(lambda: self._import(sources, account))

    def _import(self, sources: Sequence[Source], account: ReadAccount, readmit_erased: bool = False) -> None:
        def work(workspace: Workspace, progress: Progress) -> ImportRecord:
            return import_reports(
                workspace, sources, self.session.model, account, progress, readmit_erased=readmit_erased
            )

        def on_done(_: ImportRecord) -> None:
            self.session.status_message.emit(account.summary())
            self.session.data_changed.emit(None)
            if account.kept_out:
                message = f"Reports in these files that were erased, or whose patients were: {account.kept_out:,}."
                erasing.ask_to_keep_out(self, message, lambda: None, lambda: self._import(sources, ReadAccount(), True))

        self.session.run_long("Coding reports", work, on_done, self.session.report_partial_failure)

    def _show_history(self, history: list[ImportRecord]) -> None:
        self._history_area.setVisible(bool(history))
        set_kind(self.choose_button, "primary")
        self._drop_area.icon.setVisible(not history)
        self.history.record_model.reset(history)
        self.history.set_current_row(0)

    def _show_import(self) -> None:
        if not (record := self.history.current):
            return
        is_undone = record.state == ImportState.UNDONE
        stored = 0 if is_undone else record.new + record.amended
        stored_text = " and ".join(
            counted(*each) for each in ((record.new, "report"), (record.amended, "amendment")) if each[0]
        )
        nothing = "This import was undone" if is_undone else "Nothing new in these files"
        self.headline.setText(f"{stored_text} stored; {record.waiting:,} to review" if stored else nothing)
        counts = f"Read {record.read:,} = {record.new:,} new + {record.duplicate:,} duplicate"
        counts += f" + {record.amended:,} amended + {record.rejected:,} rejected."
        if record.state == ImportState.STOPPED:
            counts += " This import was stopped part-way. Import the same files again to bring in the rest."
        self._counts.setText(counts)
        set_kind(self.choose_button, "" if record.waiting else "primary")
        self._review_button.setVisible(bool(record.waiting))
        self._review_button.setText(f"&Review {counted(record.waiting, 'report')}")
        self._results_button.setVisible(bool(stored))
        self._export_button.setVisible(bool(stored))
        self._rejects_button.setVisible(bool(record.rejected))
        correct_dates, undo = self._mending_buttons
        correct_dates.setVisible(bool(stored))
        undo.setVisible(not is_undone and record.state != ImportState.RUNNING)
        self.rejects_label.hide()
        self.session.read(
            Worker.LISTS, self.rejects_label, lambda workspace: rejects_of(workspace, record.key), self._show_rejects
        )

    def _show_rejects(self, rejects: list[Reject]) -> None:
        lines = [
            f"Rejected {each.file}, {each.place}: {with_advice(each.reason)}" for each in rejects[:_MAX_REJECTS_SHOWN]
        ]
        if more := len(rejects) - len(lines):
            lines.append(f"… and {more:,} more.")
        self.rejects_label.setText("\n".join(lines))
        self.rejects_label.setVisible(bool(rejects))

    def _save_rejects(self) -> None:
        key = self._current_import_key

        def write(workspace: Workspace, path: Path, progress: Progress) -> int:
            rejects = rejects_of(workspace, key)
            write_tables(path, [reject_table(rejects)])
            return len(rejects)

        exports.save_table(self, self.session, "rejects", write)


def _count_column(title: str, name: str, highlight: bool = False) -> TableColumn[ImportRecord]:
    """A column for the `ImportRecord` field `name`. With `highlight`, a count above zero stands out."""
    count = attrgetter(name)
    return TableColumn(
        title, lambda record: f"{count(record):,}", 8, lambda record: highlight and bool(count(record)), numeric=True
    )


_HISTORY_COLUMNS = [
    TableColumn[ImportRecord](
        "Files",
        lambda record: record.first_file if record.files == 1 and record.first_file else counted(record.files, "file"),
        26,
    ),
    TableColumn[ImportRecord]("Imported", lambda record: f"{record.at:%Y-%m-%d %H:%M}", 15),
    TableColumn[ImportRecord]("By", lambda record: record.user, 10),
    TableColumn[ImportRecord](
        "State", lambda record: record.state.capitalize(), 8, lambda record: record.state != ImportState.FINISHED
    ),
    *(
        _count_column(name.capitalize(), name, name == "rejected")
        for name in ("read", "new", "duplicate", "amended", "rejected")
    ),
    _count_column("To review", "waiting"),
]
