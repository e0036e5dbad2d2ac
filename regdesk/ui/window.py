"""The main window: a sidebar, the pages, and a status bar with the work in progress."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget

from regdesk.domain.errors import Cancelled, UserError
from regdesk.domain.result import Result
from regdesk.faults import report_fault
from regdesk.paths import window_settings
from regdesk.storage.location import holds_workspace
from regdesk.ui import dialogs, exports
from regdesk.ui.advice import advised
from regdesk.ui.faults import show_fault
from regdesk.ui.help.menu import HelpMenu
from regdesk.ui.importing.page import ImportPage
from regdesk.ui.models.page import ModelsPage
from regdesk.ui.patients.page import PatientsPage
from regdesk.ui.quality.page import QualityPage
from regdesk.ui.reports.page import ReportsPage
from regdesk.ui.review.page import ReviewPage
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import button, column, frame, row
from regdesk.ui.widgets.notices import Notice
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.sidebar import Sidebar
from regdesk.ui.widgets.status_bar import StatusBar
from regdesk.ui.workspace.actions import Workspaces

_Page = TypeVar("_Page", bound=Page)
_PRACTICE = "You are practising on made-up reports, and nothing is kept. Importing your own files ends the practice."
_STILL_TEACHING = "A model is being taught. The active model and all of your decisions stay as they are."
_SHUT = "Your workspace is not open, so its reports are not shown."


class Window(QMainWindow):
    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.session = session = Session(self)
        self._settings = QSettings(str(window_settings()), QSettings.Format.IniFormat, self)
        self.workspaces = Workspaces(self, session, self._settings, folder)
        self.pages: dict[str, Callable[[], Page]] = {  # Each is built on the first visit, for a quick start.
            "Import": lambda: self.importing,
            "Review": lambda: self.review,
            "Reports": lambda: self.reports,
            "Patients": lambda: self.patients,
            "Quality": lambda: self.quality,
            "Models": lambda: self.models,
        }
        self._needing_reports: list[QAction] = []
        self._needing_own_workspace: list[QAction] = []
        self._lay_out()
        self._build_menus()
        session.counted.connect(self._show_workspace)
        session.jobs.busy_changed.connect(self._show_workspace)
        session.jobs.failed.connect(self.show_failure)
        self.resize(QSize(1340, 700).boundedTo(self.screen().availableSize() - QSize(16, 40)))  # Less its frame.
        if isinstance(geometry := self._settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self._sidebar.fit(self.width())
        self.go_to("Import")
        self.workspaces.open_usual()

    @cached_property
    def importing(self) -> ImportPage:
        return self._added(ImportPage(self.session, self.workspaces))

    @cached_property
    def review(self) -> ReviewPage:
        return self._added(ReviewPage(self.session))

    @cached_property
    def reports(self) -> ReportsPage:
        return self._added(ReportsPage(self.session))

    @cached_property
    def patients(self) -> PatientsPage:
        page = PatientsPage(self.session)
        page.wants_report.connect(self._open_report)
        return self._added(page)

    @cached_property
    def quality(self) -> QualityPage:
        return self._added(QualityPage(self.session))

    @cached_property
    def models(self) -> ModelsPage:
        page = ModelsPage(self.session, self.workspaces)
        page.wants_patient.connect(self._open_patient)
        page.noted.connect(partial(self._sidebar.note, page.title))
        return self._added(page)

    @property
    def page(self) -> Page:
        return self.pages[self._sidebar.currentItem().text()]()

    def go_to(self, title: str, import_key: int = 0) -> None:
        self._sidebar.select(title)
        self.page.enter(import_key)

    def show_failure(self, error: BaseException) -> None:
        if isinstance(error, Cancelled):
            self.session.said.emit("Cancelled.")
        elif isinstance(error, UserError):
            words = advised(error.message)
            self.session.said.emit(words)  # It stays, should a key meant for review close the dialog.
            dialogs.tell(self, "That did not work", words, "warning")
        else:
            show_fault(self, str(report_fault(error)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._sidebar.fit(self.width())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # A move would have the file manager delete the file.
        event.accept()
        self.importing.take([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.teaching.busy and event.spontaneous():
            event.ignore()
            self._quit()
        else:
            self._settings.setValue("geometry", self.saveGeometry())
            self._settings.sync()
            self.hide()
            self.session.close()

    def _quit(self) -> None:
        if self.session.teaching.busy:
            dialogs.confirm(self, "Stop teaching, and quit?", _STILL_TEACHING, "Quit", self.close)
        else:
            self.close()

    def _open_patient(self, patient_id: str) -> None:
        self.go_to(self.patients.title)
        self.patients.show_patient(patient_id)

    def _open_report(self, result: Result) -> None:
        self.go_to(self.reports.title)
        self.reports.show_report(result)

    def _added(self, page: _Page) -> _Page:
        self._stack.addWidget(page)
        page.wants_page.connect(self.go_to)
        return page

    def _lay_out(self) -> None:
        self._sidebar, self._stack = Sidebar(self.pages), QStackedWidget()
        self._sidebar.currentRowChanged.connect(lambda: self._stack.setCurrentWidget(self.page))
        self._sidebar.itemClicked.connect(lambda: self.page.enter(0))
        self._sidebar.itemActivated.connect(lambda: self.page.enter(0))
        self._way_back = button("", self.workspaces.open_usual, "plain")
        self._banner = Notice(self._way_back, kind="banner")
        pages = column(self._banner, self._stack, spacing=0, stretch=self._stack)
        self.setCentralWidget(frame(row(self._sidebar, pages, spacing=0)))
        self.status = StatusBar(self.session)
        self.setStatusBar(self.status)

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
            add(workspace, "Import &decisions…", "", lambda: exports.import_decisions(self, self.session)),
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
        for number, title in enumerate(self.pages, start=1):
            add(view, title, f"Ctrl+{number}", partial(self.go_to, title))
        view.addSeparator()
        self._needing_reports.append(add(view, "&Search", "Ctrl+F", self._search))
        self.help = HelpMenu(self, help_menu, self.session, lambda: self.page)

    def _search(self) -> None:
        if self.page.title in ("Import", "Quality"):  # They have nothing to search.
            self.go_to("Reports")
        self.page.focus_search()

    def _export(self) -> None:
        shown = self.reports.filters.filter if self.page.title == "Reports" else None
        exports.export_results(self, self.session, shown)

    def _show_workspace(self) -> None:
        session = self.session
        name = "Samples" if session.practising else str(session.workspace.folder) if session.workspace else ""
        self.setWindowTitle(f"regdesk – {name}" if name else "regdesk")
        shut = not session.workspace and not session.jobs.busy and holds_workspace(self.workspaces.folder)
        self._banner.say(_SHUT if shut else _PRACTICE * session.practising)
        self._way_back.setText("Open &my workspace" if shut else "&Leave the samples")
        self._sidebar.note("Review", f"{session.overview.waiting:,}" if session.overview.waiting else "")
        for action in self._needing_reports:
            action.setEnabled(bool(session.overview.reports))
        for action in self._needing_own_workspace:
            action.setEnabled(bool(session.workspace) and not session.practising)
