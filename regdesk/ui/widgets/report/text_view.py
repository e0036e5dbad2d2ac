"""The read-only view of a report's text."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from regdesk.domain.result import Result
from regdesk.domain.task import Task
from regdesk.ui.theme import current_colors

_PARAGRAPH = re.compile(r".{1,4000}\S{0,80} ?")


class ReportTextView(QPlainTextEdit):
    """Shows a report as plain text, with or without its evidence highlighted."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(accessible_name)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.document().setDocumentMargin(10)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() + 1)
        self.setFont(font)

    def show_text(self, text: str) -> None:
        self.setExtraSelections([])
        self.setPlainText(_break_long_lines(text))

    def show_result(self, result: Result, tasks: list[Task]) -> None:
        """Shows the report with each task's evidence highlighted, scrolled to that of the first undecided task.

        Nothing is highlighted in an audit.
        """
        text = result.report.text
        self.show_text(text)
        if result.blind:
            return
        selections, undecided = [], []
        for position, task in enumerate(tasks):
            answer = result.answers[task.name]
            start = answer.prediction.evidence_start
            cursor = QTextCursor(self.document())
            cursor.setPosition(self._cursor_position(text[:start]))
            cursor.setPosition(
                self._cursor_position(text[:start] + answer.prediction.evidence), QTextCursor.MoveMode.KeepAnchor
            )
            highlight = QTextCharFormat()
            highlight.setBackground(QColor(current_colors().other_evidence if position else current_colors().evidence))
            highlight.setForeground(QColor(current_colors().text))  # So that it stays readable if the theme changes.
            selection = QTextEdit.ExtraSelection()
            selection.cursor, selection.format = cursor, highlight
            selections.append(selection)
            undecided.append(bool(answer.reason))
        self.setExtraSelections(selections[::-1])  # Where passages overlap, the first task's shows.
        scroll_cursor = QTextCursor(self.document())
        scroll_cursor.setPosition(selections[undecided.index(True) if any(undecided) else 0].cursor.selectionStart())
        self.setTextCursor(scroll_cursor)
        self.centerCursor()

    def _cursor_position(self, text_before: str) -> int:
        """The position in the document that follows `text_before`. Qt counts UTF-16 units, not characters."""
        units = len(_break_long_lines(text_before).encode("utf-16-le", errors="replace")) // 2
        return min(units, self.document().characterCount() - 1)


def _break_long_lines(text: str) -> str:
    """Breaks lines at about 4,000 characters. Qt lays out a paragraph at once, so a huge one would freeze it."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join(part for line in lines for part in _PARAGRAPH.findall(line) or [""])
