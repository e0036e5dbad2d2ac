"""Widgets that give the user a notice, or fill an empty page."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from regdesk.ui.theme import current_colors, draw_icon
from regdesk.ui.widgets.controls import label
from regdesk.ui.widgets.layouts import STRETCH, hbox, vbox


class IconWidget(QWidget):
    """Shows resources/icons/`name`.svg, `size` pixels square. `color` names a field of `ThemeColors`."""

    def __init__(self, name: str, size: int, color: str = "quiet") -> None:
        super().__init__()
        self.name, self._color = name, color
        self.setFixedSize(size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_icon(painter, self.name, self.rect(), getattr(current_colors(), self._color))


class NoticeBar(QFrame):
    """A colored bar with a message, and any `controls` at its right. It is hidden while its text is empty."""

    def __init__(self, *controls: QWidget, kind: str = "notice") -> None:
        super().__init__()
        self.setProperty("kind", kind)
        self.text_label = label(wrap=True, elide=True)
        layout = hbox(IconWidget("notice", 18, "attention"), self.text_label, *controls, stretch=self.text_label)
        layout.setContentsMargins(*((16, 3, 12, 3) if kind == "banner" else (10, 7, 7, 7)))
        self.setLayout(layout)
        self.hide()

    def set_text(self, text: str) -> None:
        self.text_label.setText(text)
        self.setVisible(bool(text))


class EmptyState(QFrame):
    """An icon, a title, advice on what to do next and any buttons, shown in place of content that is not there yet."""

    def __init__(self, icon: str, title: str, advice: str, *buttons: QWidget) -> None:
        super().__init__()
        self.icon, self.title, self.advice = (
            IconWidget(icon, 40),
            label(title, "subject"),
            label(advice, "quiet", wrap=True),
        )
        for text_label in (self.title, self.advice):
            text_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        button_row = hbox(STRETCH, *buttons, STRETCH, spacing=6)
        button_row.setContentsMargins(0, 8 if buttons else 0, 0, 0)
        self.setLayout(
            vbox(STRETCH, hbox(STRETCH, self.icon, STRETCH), self.title, self.advice, button_row, STRETCH, spacing=6)
        )

    def set_content(self, icon: str, title: str, advice: str) -> None:
        self.icon.name = icon
        self.icon.update()
        self.title.setText(title)
        self.advice.setText(advice)
