"""What a study or a check found: showing its sentences, and saving it."""

from collections.abc import Sequence
from importlib import import_module

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit, QWidget

from regdesk.domain.study import Findings
from regdesk.export.tables import Table
from regdesk.operations.checking import export_findings
from regdesk.ui import transfers
from regdesk.ui.desk import Desk


class Sentences(QTextEdit):
    """There may be any number, so they scroll, and can be copied."""

    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.document().setDocumentMargin(8)

    def show_lines(self, lines: Sequence[str]) -> None:
        self.setPlainText("\n".join(lines))
        cursor, spaced = QTextCursor(self.document()), QTextBlockFormat()
        spaced.setBottomMargin(4)
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.setBlockFormat(spaced)


def load_plots() -> None:
    """For a job, so that the first plot does not hold up the window."""
    import_module("pyqtgraph")


def save_findings(parent: QWidget, desk: Desk, findings: Findings, tables: Sequence[Table] = ()) -> None:
    transfers.save(parent, desk, "model results", lambda store, path, _: export_findings(store, path, findings, tables))
