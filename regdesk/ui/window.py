"""The main window: a sidebar, the pages, and a status bar with the work in progress."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QListWidget, QMainWindow, QMenu, QProgressBar, QStackedWidget

from regdesk import __version__
from regdesk.domain.errors import Cancelled, UserError
from regdesk.faults import report_fault
from regdesk.store.location import holds_workspace
from regdesk.ui import dialogs, transfers
from regdesk.ui.desk import Desk
from regdesk.ui.faults import show_fault
from regdesk.ui.pages.importing import ImportPage
from regdesk.ui.pages.models import ModelsPage
from regdesk.ui.pages.page import Page
from regdesk.ui.pages.patients import PatientsPage
from regdesk.ui.pages.quality import QualityPage
from regdesk.ui.pages.reports import ReportsPage
from regdesk.ui.pages.review import ReviewPage
from regdesk.ui.widgets.basics import STRETCH, button, column, frame, label, row
from regdesk.ui.workspaces import Workspaces

_ABOUT = (
    "Sorts pathology reports by tumor group and spots metastasis, on this PC alone. It is an aid for cancer "
    "registrars, and not for the care of patients.\n\nApache License 2.0. Uses Qt, under the LGPL."
)
_PRACTICE = "These are made-up sample reports, for practice. Nothing that you do with them is kept."
_STILL_TEACHING = "A model is being taught. The active model and all of your decisions stay as they are."
_SHUT = "Your workspace is not open, so its reports are not shown."


class Window(QMainWindow):
    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.desk = desk = Desk(self)
        self.workspaces = Workspaces(self, desk, folder)
        self.importing, self.review = ImportPage(desk, self.workspaces), ReviewPage(desk)
        self.reports, self.patients, self.quality = ReportsPage(desk), PatientsPage(desk), QualityPage(desk)
        self.models = ModelsPage(desk, self.workspaces)
        self.models.wants_patient.connect(self._open_patient)
        self._pages: list[Page] = [self.importing, self.review, self.reports, self.patients, self.quality, self.models]
        self._needing_reports: list[QAction] = []
        self._needing_own_workspace: list[QAction] = []
        self._build_pages()
        self._build_status_bar()
        self._build_menus()
        desk.counted.connect(self._show_workspace)
        desk.jobs.busy_changed.connect(self._show_workspace)
        desk.jobs.failed.connect(self.show_failure)
        self.resize(QSize(1340, 700).boundedTo(self.screen().availableSize() - QSize(16, 40)))  # Less its frame.
        self.go_to(self.importing.title)
        self.workspaces.open_usual()

    @property
    def page(self) -> Page:
        return self._pages[self._stack.currentIndex()]

    def go_to(self, title: str, import_key: int = 0) -> None:
        self._sidebar.setCurrentRow([page.title for page in self._pages].index(title))
        self.page.enter(import_key)

    def show_failure(self, error: BaseException) -> None:
        if isinstance(error, Cancelled):
            self.desk.said.emit("Cancelled.")
        elif isinstance(error, UserError):
            self.desk.said.emit(str(error))  # It stays, should a key meant for review close the dialog.
            dialogs.tell(self, "That did not work", str(error))
        else:
            show_fault(self, report_fault(error))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # A move would have the file manager delete the file.
        event.accept()
        self.importing.take([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.desk.teaching.busy and event.spontaneous():
            event.ignore()
            self._quit()
        else:
            self.hide()
            self.desk.close()

    def _quit(self) -> None:
        if self.desk.teaching.busy:
            dialogs.Dialog(self, "Stop teaching, and quit?", [label(_STILL_TEACHING, wrap=True)], "Quit", self.close)
        else:
            self.close()

    def _open_patient(self, patient_id: str) -> None:
        self.go_to(self.patients.title)
        self.patients.show_patient(patient_id)

    def _build_pages(self) -> None:
        self._sidebar, self._stack = QListWidget(), QStackedWidget()
        self._sidebar.setProperty("kind", "sidebar")
        self._sidebar.ensurePolished()  # Else its rows are first laid out without their padding.
        self._sidebar.setAccessibleName("Pages")
        self._sidebar.setFixedWidth(self.fontMetrics().horizontalAdvance("Review (00,000)") + 36)
        self._sidebar.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for page in self._pages:
            self._sidebar.addItem(page.title)
            self._stack.addWidget(page)
            page.wants_page.connect(self.go_to)
        self.models.noted.connect(self._sidebar.item(self._pages.index(self.models)).setText)
        self._sidebar.currentRowChanged.connect(self._stack.setCurrentIndex)
        self._sidebar.itemClicked.connect(lambda: self.page.enter(0))
        self._sidebar.itemActivated.connect(lambda: self.page.enter(0))
        self.notice, self._way_back = label(cut=True), button("", self.workspaces.open_usual)
        self.notice.setIndent(11)
        self._banner = frame(row(self.notice, STRETCH, self._way_back), "notice", 5)
        self.setCentralWidget(frame(row(self._sidebar, column(self._banner, self._stack, spacing=0), spacing=0)))

    def _build_status_bar(self) -> None:
        self.message, doing = label(cut=True), label()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedSize(260, 14)
        self.cancel = button("Cancel (Esc)", self.desk.jobs.cancel)
        self.cancel.setShortcut("Esc")
        working = frame(row(doing, self.progress, self.cancel))
        working.hide()
        bar = self.statusBar()
        bar.setSizeGripEnabled(False)
        bar.setContentsMargins(8, 0, 8, 0)
        bar.setMinimumHeight(self.cancel.sizeHint().height() + 8)
        bar.addWidget(self.message, 1)
        bar.addPermanentWidget(working)

        def show_progress(step: str, fraction: float) -> None:
            doing.setText(step if fraction < 0 else f"{step}: {fraction:.0%}")
            self.progress.setRange(0, 0 if fraction < 0 else 1000)
            self.progress.setValue(int(fraction * 1000))

        self.desk.jobs.progressed.connect(show_progress, Qt.ConnectionType.QueuedConnection)
        self.desk.jobs.busy_changed.connect(working.setVisible)
        self.desk.jobs.busy_changed.connect(self.message.clear)
        self.desk.said.connect(self.message.setText)

    def _build_menus(self) -> None:
        def add(menu: QMenu, text: str, keys: str, triggered: Callable[[], Any]) -> QAction:
            action = menu.addAction(text)
            action.setShortcut(QKeySequence(keys))
            action.triggered.connect(lambda: triggered())
            return action

        workspace, view, help_menu = (self.menuBar().addMenu(name) for name in ("&Workspace", "&View", "&Help"))
        add(workspace, "&Import reports…", "Ctrl+I", self.importing.choose_files)
        self._needing_reports = [
            add(workspace, "&Export results…", "Ctrl+E", self._export),
            add(workspace, "Import &decisions…", "", lambda: transfers.import_decisions(self, self.desk)),
        ]
        workspace.addSeparator()
        self._needing_own_workspace = [
            add(workspace, "&Back up…", "Ctrl+B", self.workspaces.back_up),
            add(workspace, "Recovery &key…", "", self.workspaces.show_recovery_key),
        ]
        add(workspace, "&Restore a backup…", "Ctrl+R", self.workspaces.restore)
        add(workspace, "&Open or start another workspace…", "Ctrl+O", self.workspaces.choose)
        workspace.addSeparator()
        add(workspace, "&Quit", "Ctrl+Q", self._quit)
        for number, page in enumerate(self._pages, start=1):
            add(view, page.title, f"Ctrl+{number}", partial(self.go_to, page.title))
        add(view, "&Search", "Ctrl+F", lambda: self.page.focus_search())
        add(help_menu, "&About regdesk", "", lambda: dialogs.tell(self, f"regdesk {__version__}", _ABOUT))

    def _export(self) -> None:
        transfers.export_results(self, self.desk, self.reports.filters.filter if self.page is self.reports else None)

    def _show_workspace(self) -> None:
        desk = self.desk
        name = "Samples" if desk.practising else str(desk.workspace.folder) if desk.workspace else ""
        self.setWindowTitle(f"regdesk – {name}" if name else "regdesk")
        shut = not desk.workspace and not desk.jobs.busy and holds_workspace(self.workspaces.folder)
        self._banner.setVisible(desk.practising or shut)
        self.notice.setText(_SHUT if shut else _PRACTICE)
        self._way_back.setText("Open &my workspace" if shut else "&Leave the samples")
        waiting = f" ({desk.overview.waiting:,})" if desk.overview.waiting else ""
        self._sidebar.item(self._pages.index(self.review)).setText(self.review.title + waiting)
        for action in self._needing_reports:
            action.setEnabled(bool(desk.overview.reports))
        for action in self._needing_own_workspace:
            action.setEnabled(bool(desk.workspace) and not desk.practising)
