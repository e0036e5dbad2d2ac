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
from regdesk.ui.advice import advised
from regdesk.ui.importing.layout_confirmation import LayoutConfirmation
from regdesk.ui.jobs import Lane
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import STRETCH, button, column, frame, label, restyle, row
from regdesk.ui.widgets.notices import Empty
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.table import Column, RecordTable
from regdesk.ui.workspace.actions import Workspaces

_REJECTS_SHOWN = 3


class ImportPage(Page):
    def __init__(self, session: Session, workspaces: Workspaces) -> None:
        super().__init__(session, "Import")
        self._workspaces = workspaces
        self.choose = button("Choose &files…", self.choose_files, "primary")
        self.samples = button("Try with &sample reports", self._try_samples)
        folder = button(
            "Choose a f&older…",
            lambda: dialogs.choose_folder(self, "Choose a folder of reports", lambda path: self.take([path])),
        )
        kinds = "Excel, CSV, HL7, or a folder of text and PDF files. Nothing leaves this PC."
        self._invitation = Empty("import", "Drop pathology reports here", kinds, self.choose, folder, self.samples)

        self.outcome, self._account = label("", "subject"), label("", wrap=True)
        self.rejected = label("", "attention", wrap=True, cut=True)
        self.history = RecordTable[ImportRecord]("Imports", _HISTORY)
        self.history.keep_in_view()
        self.history.setMinimumHeight(1)  # On a small screen, it gives way.
        self.history.picked.connect(self._show_import)
        self._review = button("&Review them", lambda: self._go("Review"), "primary")
        self._rejects = button("Save the re&jects…", self._save_rejects)
        self._export = button("E&xport…", lambda: exports.export_results(self, session, Filter(import_key=self._key)))
        self._browse = button("See the resul&ts", lambda: self._go("Reports"))
        actions = row(self._review, self._browse, self._export, self._rejects, STRETCH, spacing=6)
        card = frame(column(self.outcome, self._account, self.rejected, actions, spacing=6), "card", 12)
        self._past = frame(column(card, self.history, spacing=10, stretch=self.history))
        self._past.hide()

        self.confirming = LayoutConfirmation(session)
        self._steps = QStackedLayout()
        self.lay_out(self._steps)  # First, or the stack would show its first step as a window.
        self._steps.addWidget(
            frame(column(frame(row(self._invitation), "drop", 12), self._past, spacing=10, stretch=self._past))
        )
        self._steps.addWidget(self.confirming)
        self.confirming.asking.connect(self._confirm_columns)
        self.confirming.abandoned.connect(lambda: self._steps.setCurrentIndex(0))
        self.confirming.confirmed.connect(self._import_for_real)
        session.emptied.connect(lambda: self._show_history([]))

    def choose_files(self) -> None:
        dialogs.choose_files(self, "Choose files of reports", self.take)

    def take(self, paths: Sequence[Path]) -> None:
        if self.session.is_free():
            self.wants_page.emit(self.title, 0)
            self.confirming.start(paths)

    def enter(self, import_key: int) -> None:
        if self._steps.currentIndex():
            self.confirming.enter()
        else:
            self.choose.setFocus()

    def refresh(self) -> None:
        self.session.ask(Lane.LISTS, self, import_history, self._show_history)

    @property
    def _key(self) -> int:
        return self.history.current.key if self.history.current else 0

    def _go(self, page: str) -> None:
        self.wants_page.emit(page, self._key if len(self.history.rows.records) > 1 else 0)

    def _confirm_columns(self) -> None:
        self._steps.setCurrentIndex(1)
        self.wants_page.emit(self.title, 0)

    def _try_samples(self) -> None:
        def read_samples() -> None:
            self.session.jobs.run_long(
                "Reading", lambda _: [open_source(SAMPLE_REPORTS)], lambda found: self._import(found, ReadAccount())
            )

        if self.session.is_free():
            self.session.practise(read_samples)

    def _import_for_real(self, sources: list[Source], account: ReadAccount) -> None:
        self._steps.setCurrentIndex(0)
        self._workspaces.ensure_real(lambda: self._import(sources, account))

    def _import(self, sources: Sequence[Source], account: ReadAccount) -> None:
        def work(workspace: Workspace, progress: Progress) -> ImportRecord:
            return import_reports(workspace, sources, self.session.model, account, progress)

        def done(_: ImportRecord) -> None:
            self.session.said.emit(account.summary())
            self.session.changed.emit(None)

        self.session.run_long("Coding reports", work, done, self.session.fail_part_way)

    def _show_history(self, history: list[ImportRecord]) -> None:
        self._past.setVisible(bool(history))
        restyle(self.choose, "primary")
        self._invitation.icon.setVisible(not history)
        self.history.rows.reset(history)
        self.history.pick(0)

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
        restyle(self.choose, "" if done.waiting else "primary")
        self._review.setVisible(bool(done.waiting))
        self._review.setText(f"&Review {counted(done.waiting, 'report')}")
        self._browse.setVisible(bool(stored))
        self._export.setVisible(bool(stored))
        self._rejects.setVisible(bool(done.rejected))
        self.rejected.hide()
        self.session.ask(Lane.LISTS, self.rejected, lambda store: rejects_of(store, done.key), self._show_rejects)

    def _show_rejects(self, rejects: list[Reject]) -> None:
        lines = [f"Rejected {each.file}, {each.place}: {advised(each.reason)}" for each in rejects[:_REJECTS_SHOWN]]
        more = len(rejects) - len(lines)
        self.rejected.setText("\n".join(lines + [f"… and {more:,} more."] * bool(more)))
        self.rejected.setVisible(bool(rejects))

    def _save_rejects(self) -> None:
        key = self._key

        def write(workspace: Workspace, path: Path, progress: Progress) -> int:
            rejects = rejects_of(workspace, key)
            write_tables(path, [reject_table(rejects)])
            return len(rejects)

        exports.save(self, self.session, "rejects", write)


def _number(title: str, name: str, warns: bool = False) -> Column[ImportRecord]:
    count = attrgetter(name)
    return Column(title, lambda done: f"{count(done):,}", 8, lambda done: warns and bool(count(done)), figures=True)


_HISTORY = [
    Column[ImportRecord](
        "Files",
        lambda done: done.first_file if done.files == 1 and done.first_file else counted(done.files, "file"),
        26,
    ),
    Column[ImportRecord]("Imported", lambda done: f"{done.at:%Y-%m-%d %H:%M}", 15),
    Column[ImportRecord]("By", lambda done: done.user, 10),
    Column[ImportRecord]("State", lambda done: done.state.capitalize(), 8, lambda done: done.state != FINISHED),
    *(
        _number(name.capitalize(), name, name == "rejected")
        for name in ("read", "new", "duplicate", "amended", "rejected")
    ),
    _number("To review", "waiting"),
]
