"""Message, question and file dialogs. None blocks: each opens at once, and calls a function when it is accepted."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QPushButton,
    QWidget,
)

from regdesk.faults import log_file
from regdesk.inference.package import MODEL_SUFFIX
from regdesk.ui.widgets.controls import button, label, line_edit
from regdesk.ui.widgets.layouts import STRETCH, LayoutItem, frame, hbox, vbox
from regdesk.ui.widgets.notices import IconWidget

SPREADSHEET_FILTERS = ("Excel workbook (*.xlsx)", "CSV file (*.csv)")
MODEL_FILTERS = (f"regdesk model (*{MODEL_SUFFIX})",)
_ButtonRole = QDialogButtonBox.ButtonRole
_FAULT_TITLE = "Something went wrong"


class Dialog(QDialog):
    """A modal dialog with a title, `content` below it, and a row of buttons. It opens as soon as it is made.

    With `on_accept` it also has a Cancel button, and without it the dialog only informs. `icon` names a file in
    resources/icons. `danger` marks an action that cannot be undone.
    """

    def __init__(
        self,
        parent: QWidget,
        title: str,
        content: Sequence[LayoutItem],
        accept_text: str = "OK",
        on_accept: Callable[[], Any] | None = None,
        icon: str = "",
        danger: bool = False,
    ) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox()
        self.accept_button = button(accept_text, self.accept, "danger" if danger else "primary")
        self.accept_button.setMinimumWidth(80)
        self.buttons.addButton(self.accept_button, _ButtonRole.AcceptRole)
        if on_accept:
            self.buttons.addButton("Cancel", _ButtonRole.RejectRole).setMinimumWidth(80)
            self.buttons.rejected.connect(self.reject)
            self.accepted.connect(on_accept)
        text_column = vbox(label(title, "subject", wrap=True, elide=True), *content, spacing=10)
        self.setAccessibleDescription(" ".join(item.text() for item in content if isinstance(item, QLabel)))
        icon = "warning" if danger else icon
        icon_column = (
            [vbox(IconWidget(icon, 28, "attention" if icon == "warning" else "accent"), STRETCH)] if icon else []
        )
        body = frame(hbox(*icon_column, text_column, spacing=14, stretch=text_column), margin=18)
        layout = vbox(body, frame(hbox(self.buttons), "footer", 12), spacing=0, stretch=body)
        self.setLayout(layout)
        width = min(max(layout.minimumSize().width(), 520), 840)
        self.setMinimumWidth(width)
        self.resize(width, max(layout.totalHeightForWidth(width), layout.minimumSize().height()))
        self.accept_button.setDefault(True)  # This works only once the button is in the dialog.
        self.accept_button.setFocus()  # Else Enter may press whatever comes first.
        self.open()

    def add_button(self, text: str, on_click: Callable[[], Any]) -> None:
        """Adds a button that does not close the dialog by itself."""
        self.buttons.addButton(text, _ButtonRole.ActionRole).clicked.connect(lambda: on_click())

    def focus_cancel(self) -> None:
        """So that a stray Enter does nothing that cannot be undone."""
        cancel = next(each for each in self.findChildren(QPushButton) if each.text() == "Cancel")
        cancel.setDefault(True)
        cancel.setFocus()


def show_message(parent: QWidget, title: str, message: str, icon: str = "notice") -> Dialog:
    """Shows a message that can be selected and copied, with an OK button."""
    text = label(message, wrap=True)
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return Dialog(parent, title, [text], icon=icon)


def confirm(
    parent: QWidget, question: str, message: str, accept_text: str, on_accept: Callable[[], Any], danger: bool = False
) -> None:
    """Asks a question, and calls `on_accept` if the user presses the button labelled `accept_text`."""
    Dialog(parent, question, [label(message, wrap=True)], accept_text, on_accept, danger=danger)


def ask_text(parent: QWidget, title: str, prompt: str, on_accept: Callable[[str], Any]) -> None:
    """Asks for one line of text, and passes it to `on_accept`. Blank text cannot be accepted."""
    edit = line_edit(prompt)
    dialog = Dialog(parent, title, [label(prompt, wrap=True), edit], "Save", lambda: on_accept(edit.text().strip()))
    enable_when(dialog, lambda: bool(edit.text().strip()), edit)


def enable_when(dialog: Dialog, is_valid: Callable[[], bool], *edits: QLineEdit) -> None:
    """Enables the accept button only while `is_valid()`, which is checked whenever one of `edits` changes."""
    dialog.accept_button.setEnabled(is_valid())
    for edit in edits:
        edit.textChanged.connect(lambda: dialog.accept_button.setEnabled(is_valid()))
    edits[0].setFocus()


def choose_files(parent: QWidget, title: str, on_chosen: Callable[[list[Path]], Any]) -> None:
    _file_dialog(parent, title, QFileDialog.FileMode.ExistingFiles, on_chosen).open()


def choose_file(
    parent: QWidget, title: str, on_chosen: Callable[[Path], Any], name_filters: Sequence[str] = ()
) -> None:
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.ExistingFile, lambda paths: on_chosen(paths[0]))
    dialog.setNameFilters([*name_filters, "All files (*)"])
    dialog.open()


def choose_folder(parent: QWidget, title: str, on_chosen: Callable[[Path], Any]) -> None:
    _file_dialog(parent, title, QFileDialog.FileMode.Directory, lambda paths: on_chosen(paths[0])).open()


def choose_destination(
    parent: QWidget,
    title: str,
    name: str,
    on_chosen: Callable[[Path], Any],
    name_filters: Sequence[str] = SPREADSHEET_FILTERS,
) -> None:
    """Asks where to save a file, suggesting `name`. The suffix follows the chosen name filter."""
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.AnyFile, lambda paths: on_chosen(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(name_filters)

    def use_suffix(name_filter: str) -> None:
        dialog.setDefaultSuffix(name_filter.rpartition("*.")[2].rstrip(")"))

    dialog.filterSelected.connect(use_suffix)
    use_suffix(name_filters[0])
    dialog.selectFile(name)
    dialog.open()


def _file_dialog(
    parent: QWidget, title: str, mode: QFileDialog.FileMode, on_chosen: Callable[[list[Path]], Any]
) -> QFileDialog:
    dialog = QFileDialog(QApplication.activeModalWidget() or parent.window(), title)
    dialog.setFileMode(mode)
    dialog.accepted.connect(lambda: on_chosen([Path(name) for name in dialog.selectedFiles()]))
    dialog.finished.connect(dialog.deleteLater)
    return dialog


def show_fault(window: QWidget, message: str) -> QDialog:
    """Shows an unexpected error, with a button that opens the log's folder.

    If one is already open, that dialog is returned, because a fault in painting recurs with every frame.
    """
    for dialog in window.findChildren(QDialog):
        if dialog.isVisible() and dialog.windowTitle() == _FAULT_TITLE:
            return dialog
    fault_dialog = show_message(window, _FAULT_TITLE, message)
    fault_dialog.add_button("Show the &log", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(log_file().parent)))
    return fault_dialog
