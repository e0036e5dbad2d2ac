"""What a study or a check found: showing its sentences, and saving it."""

from collections.abc import Sequence
from importlib import import_module

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit, QWidget

from regdesk.evaluation.result_table import EvaluationReport
from regdesk.export.tables import OutputTable
from regdesk.services.evaluation.stored_models import export_evaluation_report
from regdesk.ui import exports
from regdesk.ui.session import Session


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


def save_evaluation_report(
    parent: QWidget, session: Session, findings: EvaluationReport, tables: Sequence[OutputTable] = ()
) -> None:
    exports.save(
        parent, session, "model results", lambda store, path, _: export_evaluation_report(store, path, findings, tables)
    )
