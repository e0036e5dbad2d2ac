"""The first page: files go in, and every row is accounted for."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from PySide6.QtWidgets import QStackedLayout

from regdesk.domain.filter import Filter
from regdesk.domain.progress import Progress
from regdesk.domain.report import Reject
from regdesk.domain.wording import counted
from regdesk.export.rows import reject_table
from regdesk.export.tables import write_tables
from regdesk.intake.account import ReadAccount
from regdesk.intake.opening import Source, open_source
from regdesk.paths import SAMPLE_REPORTS
from regdesk.services.pipeline.importing import ImportRecord, import_history, import_reports, rejects_of
from regdesk.storage.workspace import FINISHED, STOPPED, Workspace
from regdesk.ui import dialogs, exports
from regdesk.ui.advice import with_advice
from regdesk.ui.importing.layout_confirmation import LayoutConfirmation
from regdesk.ui.jobs import Worker
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button, label, set_kind
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, vbox
from regdesk.ui.widgets.notices import EmptyState
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.record_table import RecordTable, TableColumn
from regdesk.ui.workspace.controller import WorkspaceController

_REJECTS_SHOWN = 3


class ImportPage(Page):
    def __init__(self, session: Session, workspaces: WorkspaceController) -> None:
        super().__init__(session, "Import")
        self._workspaces = workspaces
        self.choose = button("Choose &files…", self.choose_files, "primary")
        self.samples = button("Try with &sample reports", self._try_samples)
        folder = button(
            "Choose a f&older…",
            lambda: dialogs.choose_folder(self, "Choose a folder of reports", lambda path: self.import_paths([path])),
        )
        kinds = "Excel, CSV, HL7, or a folder of text and PDF files. Nothing leaves this PC."
        self._invitation = EmptyState("import", "Drop pathology reports here", kinds, self.choose, folder, self.samples)

        self.outcome, self._account = label("", "subject"), label("", wrap=True)
        self.rejected = label("", "attention", wrap=True, elide=True)
        self.history = RecordTable[ImportRecord]("Imports", _HISTORY)
        self.history.stretch_first_column()
        self.history.setMinimumHeight(1)  # On a small screen, it gives way.
        self.history.current_changed.connect(self._show_import)
        self._review = button("&Review them", lambda: self._go("Review"), "primary")
        self._rejects = button("Save the re&jects…", self._save_rejects)
        self._export = button("E&xport…", lambda: exports.export_results(self, session, Filter(import_key=self._key)))
        self._browse = button("See the resul&ts", lambda: self._go("Reports"))
        actions = hbox(self._review, self._browse, self._export, self._rejects, STRETCH, spacing=6)
        card = frame(vbox(self.outcome, self._account, self.rejected, actions, spacing=6), "card", 12)
        self._past = frame(vbox(card, self.history, spacing=10, stretch=self.history))
        self._past.hide()

        self.confirming = LayoutConfirmation(session)
        self._steps = QStackedLayout()
        self.set_content(self._steps)  # First, or the stack would show its first step as a window.
        self._steps.addWidget(
            frame(vbox(frame(hbox(self._invitation), "drop", 12), self._past, spacing=10, stretch=self._past))
        )
        self._steps.addWidget(self.confirming)
        self.confirming.asking.connect(self._confirm_columns)
        self.confirming.abandoned.connect(lambda: self._steps.setCurrentIndex(0))
        self.confirming.confirmed.connect(self._import_for_real)
        session.cleared.connect(lambda: self._show_history([]))

    def choose_files(self) -> None:
        dialogs.choose_files(self, "Choose files of reports", self.import_paths)

    def import_paths(self, paths: Sequence[Path]) -> None:
        if self.session.check_idle():
            self.page_requested.emit(self.title, 0)
            self.confirming.start(paths)

    def on_opened(self, import_key: int) -> None:
        if self._steps.currentIndex():
            self.confirming.take_focus()
        else:
            self.choose.setFocus()

    def refresh(self) -> None:
        self.session.read(Worker.LISTS, self, import_history, self._show_history)

    @property
    def _key(self) -> int:
        return self.history.current.key if self.history.current else 0

    def _go(self, page: str) -> None:
        self.page_requested.emit(page, self._key if len(self.history.records) > 1 else 0)

    def _confirm_columns(self) -> None:
        self._steps.setCurrentIndex(1)
        self.page_requested.emit(self.title, 0)

    def _try_samples(self) -> None:
        def read_samples() -> None:
            self.session.jobs.run_long(
                "Reading", lambda _: [open_source(SAMPLE_REPORTS)], lambda found: self._import(found, ReadAccount())
            )

        if self.session.check_idle():
            self.session.open_practice_workspace(read_samples)

    def _import_for_real(self, sources: list[Source], account: ReadAccount) -> None:
        self._steps.setCurrentIndex(0)
        self._workspaces.require_workspace(lambda: self._import(sources, account))

    def _import(self, sources: Sequence[Source], account: ReadAccount) -> None:
        def work(workspace: Workspace, progress: Progress) -> ImportRecord:
            return import_reports(workspace, sources, self.session.model, account, progress)

        def done(_: ImportRecord) -> None:
            self.session.status_message.emit(account.summary())
            self.session.data_changed.emit(None)

        self.session.run_long("Coding reports", work, done, self.session.report_partial_failure)

    def _show_history(self, history: list[ImportRecord]) -> None:
        self._past.setVisible(bool(history))
        set_kind(self.choose, "primary")
        self._invitation.icon.setVisible(not history)
        self.history.record_model.reset(history)
        self.history.set_current_row(0)

    def _show_import(self) -> None:
        if not (done := self.history.current):
            return
        stored = done.new + done.amended
        what = " and ".join(counted(*each) for each in ((done.new, "report"), (done.amended, "amendment")) if each[0])
        self.outcome.setText(f"{what} stored; {done.waiting:,} to review" if stored else "Nothing new in these files")
        account = f"Read {done.read:,} = {done.new:,} new + {done.duplicate:,} duplicate"
        account += f" + {done.amended:,} amended + {done.rejected:,} rejected."
        if done.state == STOPPED:
            account += " This import was stopped part-way. Import the same files again to bring in the rest."
        self._account.setText(account)
        set_kind(self.choose, "" if done.waiting else "primary")
        self._review.setVisible(bool(done.waiting))
        self._review.setText(f"&Review {counted(done.waiting, 'report')}")
        self._browse.setVisible(bool(stored))
        self._export.setVisible(bool(stored))
        self._rejects.setVisible(bool(done.rejected))
        self.rejected.hide()
        self.session.read(
            Worker.LISTS, self.rejected, lambda workspace: rejects_of(workspace, done.key), self._show_rejects
        )

    def _show_rejects(self, rejects: list[Reject]) -> None:
        lines = [f"Rejected {each.file}, {each.place}: {with_advice(each.reason)}" for each in rejects[:_REJECTS_SHOWN]]
        more = len(rejects) - len(lines)
        self.rejected.setText("\n".join(lines + [f"… and {more:,} more."] * bool(more)))
        self.rejected.setVisible(bool(rejects))

    def _save_rejects(self) -> None:
        key = self._key

        def write(workspace: Workspace, path: Path, progress: Progress) -> int:
            rejects = rejects_of(workspace, key)
            write_tables(path, [reject_table(rejects)])
            return len(rejects)

        exports.save_table(self, self.session, "rejects", write)


def _number(title: str, name: str, warns: bool = False) -> TableColumn[ImportRecord]:
    count = attrgetter(name)
    return TableColumn(
        title, lambda done: f"{count(done):,}", 8, lambda done: warns and bool(count(done)), numeric=True
    )


_HISTORY = [
    TableColumn[ImportRecord](
        "Files",
        lambda done: done.first_file if done.files == 1 and done.first_file else counted(done.files, "file"),
        26,
    ),
    TableColumn[ImportRecord]("Imported", lambda done: f"{done.at:%Y-%m-%d %H:%M}", 15),
    TableColumn[ImportRecord]("By", lambda done: done.user, 10),
    TableColumn[ImportRecord]("State", lambda done: done.state.capitalize(), 8, lambda done: done.state != FINISHED),
    *(
        _number(name.capitalize(), name, name == "rejected")
        for name in ("read", "new", "duplicate", "amended", "rejected")
    ),
    _number("To review", "waiting"),
]
