"""What tells the user how things stand: an icon, a notice, and what an empty page says."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from regdesk.ui.theme import colors, draw_icon
from regdesk.ui.widgets.basics import STRETCH, column, label, row


class Icon(QWidget):
    def __init__(self, name: str, size: int, color: str = "quiet") -> None:
        """`color` names one of the theme's."""
        super().__init__()
        self.name, self._color = name, color
        self.setFixedSize(size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_icon(painter, self.name, self.rect(), getattr(colors(), self._color))


class Notice(QFrame):
    """It is hidden while it has nothing to say."""

    def __init__(self, *beside: QWidget, kind: str = "notice") -> None:
        super().__init__()
        self.setProperty("kind", kind)
        self.words = label(wrap=True, cut=True)
        layout = row(Icon("notice", 18, "attention"), self.words, *beside, stretch=self.words)
        layout.setContentsMargins(*((16, 3, 12, 3) if kind == "banner" else (10, 7, 7, 7)))
        self.setLayout(layout)
        self.hide()

    def say(self, words: str) -> None:
        self.words.setText(words)
        self.setVisible(bool(words))


class Empty(QFrame):
    """Stands in for what is not there yet, and says what to do next."""

    def __init__(self, icon: str, title: str, advice: str, *buttons: QWidget) -> None:
        super().__init__()
        self.icon, self.title, self.advice = Icon(icon, 40), label(title, "subject"), label(advice, "quiet", wrap=True)
        for words in (self.title, self.advice):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        actions = row(STRETCH, *buttons, STRETCH, spacing=6)
        actions.setContentsMargins(0, 8 * bool(buttons), 0, 0)
        self.setLayout(
            column(STRETCH, row(STRETCH, self.icon, STRETCH), self.title, self.advice, actions, STRETCH, spacing=6)
        )

    def say(self, icon: str, title: str, advice: str) -> None:
        self.icon.name = icon
        self.icon.update()
        self.title.setText(title)
        self.advice.setText(advice)
