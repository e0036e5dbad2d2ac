"""A report's text, scrolled to its highlighted evidence."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from regdesk.domain.result import Result
from regdesk.domain.task import Task
from regdesk.ui.theme import colors

_PARAGRAPH = re.compile(r".{1,4000}\S{0,80} ?")


class ReportText(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.document().setDocumentMargin(10)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() + 1)
        self.setFont(font)

    def show_text(self, text: str) -> None:
        self.setExtraSelections([])
        self.setPlainText(_in_paragraphs(text))

    def show_result(self, result: Result, tasks: list[Task]) -> None:
        text = result.report.text
        self.show_text(text)
        if result.blind:
            return
        marks, in_doubt = [], []
        for position, task in enumerate(tasks):
            answer = result.answers[task.name]
            start = answer.prediction.evidence_start
            cursor = QTextCursor(self.document())
            cursor.setPosition(self._position(text[:start]))
            cursor.setPosition(
                self._position(text[:start] + answer.prediction.evidence), QTextCursor.MoveMode.KeepAnchor
            )
            style = QTextCharFormat()
            style.setBackground(QColor(colors().other_evidence if position else colors().evidence))
            style.setForeground(QColor(colors().text))  # So that it stays readable if the theme changes.
            mark = QTextEdit.ExtraSelection()
            mark.cursor, mark.format = cursor, style
            marks.append(mark)
            in_doubt.append(bool(answer.reason))
        self.setExtraSelections(marks[::-1])  # Where passages overlap, the first task's shows.
        focus = QTextCursor(self.document())
        focus.setPosition(marks[in_doubt.index(True) if any(in_doubt) else 0].cursor.selectionStart())
        self.setTextCursor(focus)
        self.centerCursor()

    def _position(self, text_before: str) -> int:
        """Qt counts UTF-16 units."""
        units = len(_in_paragraphs(text_before).encode("utf-16-le", errors="replace")) // 2
        return min(units, self.document().characterCount() - 1)


def _in_paragraphs(text: str) -> str:
    """Qt lays out a whole paragraph at once, so an endless one would freeze the window."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join(part for line in lines for part in _PARAGRAPH.findall(line) or [""])
