"""The dialog for a fault of regdesk's own."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from regdesk.faults import log_file
from regdesk.ui import dialogs

_TITLE = "Something went wrong"


def show_fault(window: QWidget, message: str) -> QDialog:
    """One at a time, since a fault in painting comes again with every frame."""
    for dialog in window.findChildren(QDialog):
        if dialog.isVisible() and dialog.windowTitle() == _TITLE:
            return dialog
    told = dialogs.tell(window, _TITLE, message)
    show_log = told.buttons.addButton("Show the &log", QDialogButtonBox.ButtonRole.ActionRole)
    show_log.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(log_file().parent)))
    return told
