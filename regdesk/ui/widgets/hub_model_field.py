"""Names a Hugging Face model. None is downloaded unless the user ticks the box for that very name."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from regdesk.ui import dialogs
from regdesk.ui.widgets.basics import button, column, row


class HubModelField(QWidget):
    changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.box = dialogs.text_box(name)
        self.box.setPlaceholderText("Its folder, or its Hugging Face name")
        self.box.setAcceptDrops(False)
        self.agreed = QCheckBox("I agree to download it from Hugging Face. No report is sent.")
        self.box.textChanged.connect(lambda: self.agreed.setChecked(False))
        self.box.textChanged.connect(self.changed)
        self.agreed.toggled.connect(self.changed)
        browse = button("Folder…", lambda: dialogs.choose_folder(self, "Choose the model's folder", self._take))
        self.setLayout(column(row(self.box, browse, spacing=6), self.agreed, spacing=6))

    @property
    def name(self) -> str:
        """Windows copies a path with quotation marks."""
        return self.box.text().strip().strip('"')

    def _take(self, folder: Path) -> None:
        self.box.setText(str(folder))
