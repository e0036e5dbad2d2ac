"""The self-test's check of the window. It runs in a process of its own."""

import os
from pathlib import Path

from PySide6.QtCore import Qt, QtMsgType, qInstallMessageHandler, qVersion
from PySide6.QtWidgets import QApplication

from regdesk.faults import exception_hooks
from regdesk.services.self_test.checks import ExitMessage
from regdesk.services.self_test.runner import CheckResult, require
from regdesk.ui.app import configure_application, has_screen
from regdesk.ui.help import manual
from regdesk.ui.help.manual_window import ManualWindow
from regdesk.ui.help.menu import PAGE_TOPICS
from regdesk.ui.main_window import MainWindow


def window(folder: Path, report_fatal_error: ExitMessage) -> CheckResult:
    """Draws every page and the manual without showing them. Raises an exception if any is missing.

    If Qt meets a fatal error, its messages go to `report_fatal_error` and the process exits.
    """

    def on_qt_message(kind: QtMsgType, context: object, message: str) -> None:
        qt_messages.append(message)
        if kind is QtMsgType.QtFatalMsg:
            report_fatal_error(" ".join(qt_messages))
            os._exit(1)  # Before Qt aborts, which would dump core or raise the system's crash dialog.

    qt_messages: list[str] = []
    qInstallMessageHandler(on_qt_message)
    app = QApplication(["regdesk"] if has_screen() else ["regdesk", "-platform", "offscreen"])
    failures: list[BaseException] = []
    with exception_hooks(failures.append):
        configure_application(app)
        main_window = MainWindow()
        main_window.session.jobs.failed.connect(failures.append)
        main_window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        main_window.show()
        for title in PAGE_TOPICS:
            main_window.go_to(title)
            app.processEvents()
            require(main_window.page.isVisible() and not main_window.grab().isNull(), f"The {title} page is not drawn.")
        main_window.close()
        manual_window = ManualWindow()
        manual_window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        manual_window.open_at(PAGE_TOPICS["Review"])
        require(manual_window.browser.toPlainText(), "The manual is missing.")
        require(manual.find_file(manual.LICENSE) and manual.find_file(manual.NOTICES), "The licences are missing.")
    if failures:
        raise failures[0]
    require(not app.windowIcon().pixmap(32).isNull(), "Qt cannot draw the icon: its SVG plugin is missing.")
    import pyqtgraph

    screen = f'on Qt\'s "{app.platformName()}" platform' if has_screen() else "in memory, since there is no screen"
    return CheckResult(
        f"Its {len(PAGE_TOPICS)} pages and the manual are drawn, {screen}.",
        {"Qt": qVersion(), "pyqtgraph": pyqtgraph.__version__},
    )
