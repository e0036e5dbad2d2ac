"""The dialog for a fault of regdesk's own."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from regdesk.faults import log_file
from regdesk.ui import dialogs

_TITLE = "Something went wrong"


def show_fault(window: QWidget, message: str) -> None:
    """One at a time, since a fault in painting comes again with every frame."""
    if any(each.isVisible() and each.windowTitle() == _TITLE for each in window.findChildren(QDialog)):
        return
    folder = QUrl.fromLocalFile(log_file().parent)
    show_log = dialogs.tell(window, _TITLE, message).buttons.addButton(
        "Show the &log", QDialogButtonBox.ButtonRole.ActionRole
    )
    show_log.clicked.connect(lambda: QDesktopServices.openUrl(folder))
