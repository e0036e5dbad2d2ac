"""Starts the window."""

import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from regdesk.bundled import RESOURCES
from regdesk.domain.errors import UserError
from regdesk.ui.theme import DARK, LIGHT, apply_theme
from regdesk.ui.window import Window


def dress(app: QApplication) -> None:
    def follow_system() -> None:
        apply_theme(app, DARK if app.styleHints().colorScheme() is Qt.ColorScheme.Dark else LIGHT)

    app.setApplicationName("regdesk")
    app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "regdesk.svg")))
    app.setStyle("Fusion")
    app.styleHints().colorSchemeChanged.connect(follow_system)
    follow_system()


def run(folder: Path | None) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise UserError("There is no screen for the window. The commands need none: see regdesk --help.")
    app = QApplication(sys.argv[:1])
    dress(app)
    window = Window(folder)
    sys.excepthook = lambda kind, error, traceback: window.show_failure(error)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would swallow Ctrl+C. Every save is already on the disk.
    window.show()
    return app.exec()
