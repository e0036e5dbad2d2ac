"""The self-test's check of the window. It runs in a process of its own."""

import os
from pathlib import Path

from PySide6.QtCore import Qt, QtMsgType, qInstallMessageHandler, qVersion
from PySide6.QtWidgets import QApplication

from regdesk.faults import telling
from regdesk.services.self_test.checks import LastWords
from regdesk.services.self_test.runner import CheckResult, require
from regdesk.ui.app import dress, has_screen
from regdesk.ui.help import manual
from regdesk.ui.help.manual_window import ManualWindow
from regdesk.ui.help.menu import TOPICS
from regdesk.ui.window import Window


def window(folder: Path, last_words: LastWords) -> CheckResult:
    def heard(kind: QtMsgType, context: object, message: str) -> None:
        said.append(message)
        if kind is QtMsgType.QtFatalMsg:
            last_words(" ".join(said))
            os._exit(1)  # Before Qt aborts, which would dump core or raise the system's crash dialog.

    said: list[str] = []
    qInstallMessageHandler(heard)
    app = QApplication(["regdesk"] if has_screen() else ["regdesk", "-platform", "offscreen"])
    failures: list[BaseException] = []
    with telling(failures.append):
        dress(app)
        built = Window()
        built.session.jobs.failed.connect(failures.append)
        built.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        built.show()
        for title in TOPICS:
            built.go_to(title)
            app.processEvents()
            require(built.page.isVisible() and not built.grab().isNull(), f"The {title} page is not drawn.")
        built.close()
        book = ManualWindow()
        book.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        book.open_at(TOPICS["Review"])
        require(book.reader.toPlainText(), "The manual is missing.")
        require(manual.locate(manual.LICENSE) and manual.locate(manual.NOTICES), "The licences are missing.")
    if failures:
        raise failures[0]
    require(not app.windowIcon().pixmap(32).isNull(), "Qt cannot draw the icon: its SVG plugin is missing.")
    import pyqtgraph

    screen = f'on Qt\'s "{app.platformName()}" platform' if has_screen() else "in memory, since there is no screen"
    return CheckResult(
        f"Its {len(TOPICS)} pages and the manual are drawn, {screen}.",
        {"Qt": qVersion(), "pyqtgraph": pyqtgraph.__version__},
    )
