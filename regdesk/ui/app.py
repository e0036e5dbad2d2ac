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
from regdesk.faults import FAULT_EXIT_CODE, exception_hooks, report_fault
from regdesk.paths import RESOURCES
from regdesk.ui.advice import WindowProblem, with_advice
from regdesk.ui.main_window import MainWindow
from regdesk.ui.theme import DARK, LIGHT, apply_theme
from regdesk.ui.widgets.dialogs import show_fault


def configure_application(app: QApplication) -> None:
    """Sets the application's name, icon and style, and follows the system's light or dark theme."""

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
    """Shows the window until it is closed, and returns the exit code.

    `folder` is the workspace to open, or None for the last one used. `earlier_crash` is shown in a dialog.
    """
    if not has_screen():
        raise UserError(WindowProblem.NO_SCREEN())
    app = QApplication(sys.argv[:1])
    configure_application(app)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would swallow Ctrl+C. Every save is already on the disk.
    try:
        window = MainWindow(folder)
    except Exception as error:
        message = with_advice(error.message if isinstance(error, UserError) else report_fault(error))
        print(message, file=sys.stderr)
        owner = QWidget()
        show_fault(owner, message).finished.connect(app.quit)
        app.exec()
        return FAULT_EXIT_CODE
    gc.freeze()  # A full collection would walk all that is loaded by now, and stall the window during an import.
    window.show()
    if earlier_crash:
        show_fault(window, str(earlier_crash))
    with exception_hooks(window.session.jobs.failed.emit):  # The signal passes it to the GUI thread.
        return app.exec()
