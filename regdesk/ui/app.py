"""Starts the window."""

import gc
import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QWidget

from regdesk.domain.errors import UserError
from regdesk.domain.messages import Message
from regdesk.faults import FAULT_EXIT_CODE, report_fault, telling
from regdesk.paths import RESOURCES
from regdesk.ui.advice import WindowProblem, advised
from regdesk.ui.faults import show_fault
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


def has_screen() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def run(folder: Path | None, earlier_crash: Message | None = None) -> int:
    if not has_screen():
        raise UserError(WindowProblem.NO_SCREEN())
    app = QApplication(sys.argv[:1])
    dress(app)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would swallow Ctrl+C. Every save is already on the disk.
    try:
        window = Window(folder)
    except Exception as error:
        print(
            message := advised(error.message if isinstance(error, UserError) else report_fault(error)), file=sys.stderr
        )
        owner = QWidget()
        show_fault(owner, message).finished.connect(app.quit)
        app.exec()
        return FAULT_EXIT_CODE
    gc.freeze()  # A full collection would walk all that is loaded by now, and stall the window during an import.
    window.show()
    if earlier_crash:
        show_fault(window, str(earlier_crash))
    with telling(window.session.jobs.failed.emit):  # The signal carries it to this thread.
        return app.exec()
