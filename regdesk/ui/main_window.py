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
from regdesk.ui import exports
from regdesk.ui.advice import with_advice
from regdesk.ui.help.menu import HelpMenu
from regdesk.ui.importing.page import ImportPage
from regdesk.ui.models.page import ModelsPage
from regdesk.ui.patients.page import PatientsPage
from regdesk.ui.quality.page import QualityPage
from regdesk.ui.reports.page import ReportsPage
from regdesk.ui.review.actions import import_decisions
from regdesk.ui.review.page import ReviewPage
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button
from regdesk.ui.widgets.dialogs import show_fault
from regdesk.ui.widgets.layouts import frame, hbox, vbox
from regdesk.ui.widgets.notices import NoticeBar
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.sidebar import Sidebar
from regdesk.ui.widgets.status_bar import StatusBar
from regdesk.ui.workspace.controller import WorkspaceController

_Page = TypeVar("_Page", bound=Page)
_PRACTICE_BANNER = (
    "You are practising on made-up reports, and nothing is kept. Importing your own files ends the practice."
)
_STILL_TEACHING = "A model is being taught. The active model and all of your decisions stay as they are."
_NOT_OPEN_BANNER = "Your workspace is not open, so its reports are not shown."


class MainWindow(QMainWindow):
    """The application's window. It opens the workspace in `folder`, or else the last one used."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.session = session = Session(self)
        self._settings = QSettings(str(window_settings()), QSettings.Format.IniFormat, self)
        self.workspaces = WorkspaceController(self, session, self._settings, folder)
        self.page_factories: dict[str, Callable[[], Page]] = {  # Each is built on the first visit, for a quick start.
            "Import": lambda: self.importing,
            "Review": lambda: self.review,
            "Reports": lambda: self.reports,
            "Patients": lambda: self.patients,
            "Quality": lambda: self.quality,
            "Models": lambda: self.models,
        }
        self._actions_needing_reports: list[QAction] = []
        self._actions_needing_workspace: list[QAction] = []
        self._build_layout()
        self._build_menus()
        session.overview_changed.connect(self._update_workspace_state)
        session.jobs.busy_changed.connect(self._update_workspace_state)
        session.jobs.failed.connect(self.show_error)
        self.resize(QSize(1340, 700).boundedTo(self.screen().availableSize() - QSize(16, 40)))  # Room for the frame.
        if isinstance(geometry := self._settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self._sidebar.fit_to_window(self.width())
        self.go_to("Import")
        self.workspaces.open_current()

    @cached_property
    def importing(self) -> ImportPage:
        return self._add_page(ImportPage(self.session, self.workspaces))

    @cached_property
    def review(self) -> ReviewPage:
        return self._add_page(ReviewPage(self.session))

    @cached_property
    def reports(self) -> ReportsPage:
        return self._add_page(ReportsPage(self.session))

    @cached_property
    def patients(self) -> PatientsPage:
        page = PatientsPage(self.session)
        page.report_requested.connect(self._open_report)
        return self._add_page(page)

    @cached_property
    def quality(self) -> QualityPage:
        return self._add_page(QualityPage(self.session))

    @cached_property
    def models(self) -> ModelsPage:
        page = ModelsPage(self.session, self.workspaces)
        page.patient_requested.connect(self._open_patient)
        page.badge_changed.connect(partial(self._sidebar.set_badge, page.title))
        return self._add_page(page)

    @property
    def page(self) -> Page:
        """The page on screen."""
        return self.page_factories[self._sidebar.currentItem().text()]()

    def go_to(self, title: str, import_key: int = 0) -> None:
        """Shows the page with this title. A non-zero `import_key` narrows its list to that import's reports."""
        self._sidebar.select(title)
        self.page.on_opened(import_key)

    def show_error(self, error: BaseException) -> None:
        """Tells the user of a cancellation, an expected error or a fault, each in its own way."""
        if isinstance(error, Cancelled):
            self.session.status_message.emit("Cancelled.")
        elif isinstance(error, UserError):
            text = with_advice(error.message)
            self.session.status_message.emit(text)  # In case a key meant for review closes the dialog.
            dialogs.show_message(self, "That did not work", text, "warning")
        else:
            show_fault(self, str(report_fault(error)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._sidebar.fit_to_window(self.width())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # A move would have the file manager delete the file.
        event.accept()
        self.importing.import_paths([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.teaching_jobs.busy and event.spontaneous():
            event.ignore()
            self._quit()
        else:
            self._settings.setValue("geometry", self.saveGeometry())
            self._settings.sync()
            self.hide()
            self.session.close()

    def _quit(self) -> None:
        if self.session.teaching_jobs.busy:
            dialogs.confirm(self, "Stop teaching, and quit?", _STILL_TEACHING, "Quit", self.close)
        else:
            self.close()

    def _open_patient(self, patient_id: str) -> None:
        self.go_to(self.patients.title)
        self.patients.show_patient(patient_id)

    def _open_report(self, result: Result) -> None:
        self.go_to(self.reports.title)
        self.reports.show_report(result)

    def _add_page(self, page: _Page) -> _Page:
        self._stack.addWidget(page)
        page.page_requested.connect(self.go_to)
        return page

    def _build_layout(self) -> None:
        self._sidebar, self._stack = Sidebar(self.page_factories), QStackedWidget()
        self._sidebar.currentRowChanged.connect(lambda: self._stack.setCurrentWidget(self.page))
        self._sidebar.itemClicked.connect(lambda: self.page.on_opened(0))
        self._sidebar.itemActivated.connect(lambda: self.page.on_opened(0))
        self._banner_button = button("", self.workspaces.open_current, "plain")
        self._banner = NoticeBar(self._banner_button, kind="banner")
        pages = vbox(self._banner, self._stack, spacing=0, stretch=self._stack)
        self.setCentralWidget(frame(hbox(self._sidebar, pages, spacing=0)))
        self.status = StatusBar(self.session)
        self.setStatusBar(self.status)

    def _build_menus(self) -> None:
        def add_action(menu: QMenu, text: str, keys: str, on_triggered: Callable[[], Any]) -> QAction:
            action = menu.addAction(text)
            action.setShortcut(QKeySequence(keys))
            action.triggered.connect(lambda: on_triggered())
            return action

        workspace, view, help_menu = (self.menuBar().addMenu(name) for name in ("&Workspace", "&View", "&Help"))
        add_action(workspace, "&Import reports…", "Ctrl+I", self.importing.choose_files)
        self._actions_needing_reports = [
            add_action(workspace, "&Export results…", "Ctrl+E", self._export),
            add_action(workspace, "Import &decisions…", "", lambda: import_decisions(self, self.session)),
        ]
        workspace.addSeparator()
        self._actions_needing_workspace = [
            add_action(workspace, "&Back up…", "Ctrl+B", self.workspaces.back_up),
            add_action(workspace, "Recovery &key…", "", self.workspaces.show_recovery_key),
        ]
        add_action(workspace, "&Restore a backup…", "Ctrl+R", self.workspaces.restore)
        add_action(workspace, "&Open or start another workspace…", "Ctrl+O", self.workspaces.choose_folder)
        workspace.addSeparator()
        add_action(workspace, "&Quit", "Ctrl+Q", self._quit)
        for number, title in enumerate(self.page_factories, start=1):
            add_action(view, title, f"Ctrl+{number}", partial(self.go_to, title))
        view.addSeparator()
        self._actions_needing_reports.append(add_action(view, "&Search", "Ctrl+F", self._search))
        self.help = HelpMenu(self, help_menu, self.session, lambda: self.page)

    def _search(self) -> None:
        if self.page.title in ("Import", "Quality"):  # These pages have no search box.
            self.go_to("Reports")
        self.page.focus_search()

    def _export(self) -> None:
        listed = self.reports.filters.filter if self.page.title == "Reports" else None
        exports.export_results(self, self.session, listed)

    def _update_workspace_state(self) -> None:
        """Brings the title, the banner, the badges and the menus up to date."""
        session = self.session
        name = "Samples" if session.is_practice else str(session.workspace.folder) if session.workspace else ""
        self.setWindowTitle(f"regdesk – {name}" if name else "regdesk")
        not_open = not session.workspace and not session.jobs.busy and holds_workspace(self.workspaces.folder)
        self._banner.set_text(_NOT_OPEN_BANNER if not_open else _PRACTICE_BANNER if session.is_practice else "")
        self._banner_button.setText("Open &my workspace" if not_open else "&Leave the samples")
        self._sidebar.set_badge("Review", f"{session.overview.waiting:,}" if session.overview.waiting else "")
        doubts = session.overview.patient_doubts
        self._sidebar.set_badge("Patients", f"{doubts:,}" if doubts else "")
        for action in self._actions_needing_reports:
            action.setEnabled(bool(session.overview.reports))
        for action in self._actions_needing_workspace:
            action.setEnabled(bool(session.workspace) and not session.is_practice)
