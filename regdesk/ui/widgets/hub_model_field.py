"""The field that names a Hugging Face model."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button, line_edit
from regdesk.ui.widgets.layouts import hbox, vbox


class HubModelField(QWidget):
    """A model's folder or Hugging Face name, and a check box that allows its download. Editing the name unticks it."""

    changed = Signal()

    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        self.edit = line_edit(accessible_name)
        self.edit.setPlaceholderText("Its folder, or its Hugging Face name")
        self.edit.setAcceptDrops(False)
        self.download_consent = QCheckBox("I agree to download it from Hugging Face. No report is sent.")
        self.edit.textChanged.connect(lambda: self.download_consent.setChecked(False))
        self.edit.textChanged.connect(self.changed)
        self.download_consent.toggled.connect(self.changed)
        browse = button("Folder…", lambda: dialogs.choose_folder(self, "Choose the model's folder", self._set_folder))
        self.setLayout(vbox(hbox(self.edit, browse, spacing=6), self.download_consent, spacing=6))

    @property
    def model_name(self) -> str:
        """The text as typed, without the quotation marks that Windows puts around a copied path."""
        return self.edit.text().strip().strip('"')

    def _set_folder(self, folder: Path) -> None:
        self.edit.setText(str(folder))
