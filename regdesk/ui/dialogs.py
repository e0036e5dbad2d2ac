"""Dialogs. None blocks: each calls back when it is accepted."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QFileDialog, QLabel, QLineEdit, QWidget

from regdesk.inference.package import MODEL_SUFFIX
from regdesk.ui.widgets.basics import STRETCH, Part, button, column, frame, label, row
from regdesk.ui.widgets.notices import Icon

SPREADSHEETS = ("Excel workbook (*.xlsx)", "CSV file (*.csv)")
MODELS = (f"regdesk model (*{MODEL_SUFFIX})",)
_Role = QDialogButtonBox.ButtonRole


class Dialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        parts: Sequence[Part],
        action: str = "OK",
        accepted: Callable[[], Any] | None = None,
        icon: str = "",
        danger: bool = False,
    ) -> None:
        """With no `accepted`, it only informs. `danger` is for what cannot be undone."""
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox()
        self.go = button(action, self.accept, "danger" if danger else "primary")
        self.go.setMinimumWidth(80)
        self.buttons.addButton(self.go, _Role.AcceptRole)
        if accepted:
            self.buttons.addButton("Cancel", _Role.RejectRole).setMinimumWidth(80)
            self.buttons.rejected.connect(self.reject)
            self.accepted.connect(accepted)
        words = column(label(title, "subject", wrap=True, cut=True), *parts, spacing=10)
        self.setAccessibleDescription(" ".join(part.text() for part in parts if isinstance(part, QLabel)))
        icon = "warning" if danger else icon
        sign = [column(Icon(icon, 28, "attention" if icon == "warning" else "accent"), STRETCH)] if icon else []
        body = frame(row(*sign, words, spacing=14, stretch=words), margin=18)
        layout = column(body, frame(row(self.buttons), "footer", 12), spacing=0, stretch=body)
        self.setLayout(layout)
        width = min(max(layout.minimumSize().width(), 520), 840)
        self.setMinimumWidth(width)
        self.resize(width, max(layout.totalHeightForWidth(width), layout.minimumSize().height()))
        self.go.setDefault(True)  # Only now that it is in the dialog.
        self.go.setFocus()  # Else Enter may press whatever comes first.
        self.open()


def tell(parent: QWidget, title: str, message: str, icon: str = "notice") -> Dialog:
    text = label(message, wrap=True)
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return Dialog(parent, title, [text], icon=icon)


def confirm(
    parent: QWidget, question: str, message: str, action: str, accepted: Callable[[], Any], danger: bool = False
) -> None:
    Dialog(parent, question, [label(message, wrap=True)], action, accepted, danger=danger)


def text_box(name: str, secret: bool = False) -> QLineEdit:
    box = QLineEdit(echoMode=QLineEdit.EchoMode.Password if secret else QLineEdit.EchoMode.Normal)
    box.setAccessibleName(name)
    return box


def ask_text(parent: QWidget, title: str, prompt: str, given: Callable[[str], Any]) -> None:
    box = text_box(prompt)
    dialog = Dialog(parent, title, [label(prompt, wrap=True), box], "Save", lambda: given(box.text().strip()))
    enable_when(dialog, lambda: bool(box.text().strip()), box)


def enable_when(dialog: Dialog, ready: Callable[[], bool], *boxes: QLineEdit) -> None:
    dialog.go.setEnabled(ready())
    for box in boxes:
        box.textChanged.connect(lambda: dialog.go.setEnabled(ready()))
    boxes[0].setFocus()


def choose_files(parent: QWidget, title: str, chosen: Callable[[list[Path]], Any]) -> None:
    _file_dialog(parent, title, QFileDialog.FileMode.ExistingFiles, chosen).open()


def choose_file(parent: QWidget, title: str, chosen: Callable[[Path], Any], kinds: Sequence[str] = ()) -> None:
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.ExistingFile, lambda paths: chosen(paths[0]))
    dialog.setNameFilters([*kinds, "All files (*)"])
    dialog.open()


def choose_folder(parent: QWidget, title: str, chosen: Callable[[Path], Any]) -> None:
    _file_dialog(parent, title, QFileDialog.FileMode.Directory, lambda paths: chosen(paths[0])).open()


def choose_destination(
    parent: QWidget, title: str, name: str, chosen: Callable[[Path], Any], kinds: Sequence[str] = SPREADSHEETS
) -> None:
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.AnyFile, lambda paths: chosen(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(kinds)

    def use_suffix(kind: str) -> None:
        dialog.setDefaultSuffix(kind.rpartition("*.")[2].rstrip(")"))

    dialog.filterSelected.connect(use_suffix)
    use_suffix(kinds[0])
    dialog.selectFile(name)
    dialog.open()


def _file_dialog(
    parent: QWidget, title: str, mode: QFileDialog.FileMode, chosen: Callable[[list[Path]], Any]
) -> QFileDialog:
    dialog = QFileDialog(QApplication.activeModalWidget() or parent.window(), title)
    dialog.setFileMode(mode)
    dialog.accepted.connect(lambda: chosen([Path(name) for name in dialog.selectedFiles()]))
    dialog.finished.connect(dialog.deleteLater)
    return dialog
