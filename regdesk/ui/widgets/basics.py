"""Small builders. Text that passes through them is always shown as text, never as markup."""

import html
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSplitter,
    QStyledItemDelegate,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
Part = QWidget | QLayout | None
_Box = TypeVar("_Box", bound=QBoxLayout)


class Button(QPushButton):
    def __init__(self, text: str, pressed: Callable[[], Any], kind: str) -> None:
        super().__init__(text, autoDefault=True)  # So that Enter presses it when it has the focus.
        self.setProperty("kind", kind)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the keys still go where they went before.
        self.clicked.connect(lambda: pressed())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """A double click is one click: by its second half, another answer may lie under the pointer."""


class _CutLabel(QLabel):
    """What does not fit ends in an ellipsis, and is whole in the tooltip."""

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.ToolTip:
            self.setToolTip(tooltip(self.text()) if self._fitting() != self.text() else "")
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (fitting := self._fitting()) == self.text():
            super().paintEvent(event)
        else:
            with QPainter(self) as painter:
                self.drawFrame(painter)
                painter.drawText(self.contentsRect(), self.alignment(), fitting)

    def _fitting(self) -> str:
        metrics, room = self.fontMetrics(), self.contentsRect().width() + 1  # Its own size hint may round down.
        return metrics.elidedText(self.text(), Qt.TextElideMode.ElideRight, room)


def characters(widget: QWidget, count: int) -> int:
    """Their width in pixels, so that sizes follow the user's font."""
    return widget.fontMetrics().horizontalAdvance("0") * count


def tooltip(text: str) -> str:
    """Qt reads a tooltip as markup."""
    return f"<p>{html.escape(text)}</p>"


def literal(text: str) -> str:
    """For a button or a menu, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", kind: str = "", wrap: bool = False, cut: bool = False) -> QLabel:
    """With `cut`, a long id or file name is cut off, rather than widening the window."""
    made = (_CutLabel if cut and not wrap else QLabel)(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setMinimumWidth(int(cut))
    made.setProperty("kind", kind)
    return made


def restyle(widget: QWidget, kind: str) -> None:
    if widget.property("kind") != kind:
        widget.setProperty("kind", kind)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, pressed: Callable[[], Any], kind: str = "") -> QPushButton:
    return Button(text, pressed, kind)


def keyed_button(text: str, pressed: Callable[[], Any], kind: str = "") -> QPushButton:
    """It has a key of its own, so it never takes the focus, where Enter or Space would mean two things."""
    made = button(text, pressed, kind)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return made


def combo(name: str, chosen: Callable[[], Any], characters: int = 10) -> QComboBox:
    """`chosen` is called when the user picks an entry, not when the program does."""
    made = QComboBox(minimumContentsLength=characters, maxVisibleItems=20)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setAccessibleName(name)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setItemDelegate(QStyledItemDelegate(made))  # Its own ignores the style sheet.
    made.activated.connect(lambda: chosen())
    return made


def fill(box: QComboBox, entries: Iterable[tuple[str, Any]], selected: Any) -> None:
    entries = list(entries)
    if [text for text, _ in entries] != [box.itemText(at) for at in range(box.count())]:
        box.clear()
        for text, value in entries:
            box.addItem(text, value)
        box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 30, 600))
    box.setCurrentIndex(max(box.findData(selected), 0))


def row(*parts: Part, spacing: int = 8, stretch: Part = None) -> QHBoxLayout:
    """The part named as `stretch` takes all the spare room."""
    return _boxed(QHBoxLayout(), parts, spacing, stretch)


def column(*parts: Part, spacing: int = 8, stretch: Part = None) -> QVBoxLayout:
    return _boxed(QVBoxLayout(), parts, spacing, stretch)


def form(*controls: QWidget) -> QFormLayout:
    """Each is labelled, at its left, with its accessible name."""
    layout = QFormLayout(verticalSpacing=6, horizontalSpacing=12)
    for control in controls:
        control.setMaximumWidth(characters(control, 50))
        layout.addRow(control.accessibleName(), control)
    return layout


def fields(*controls: QWidget) -> QGridLayout:
    """Four to a row, each under its accessible name."""
    grid = QGridLayout()
    grid.setSpacing(8)
    for at, control in enumerate(controls):
        caption = label(control.accessibleName(), "quiet")
        caption.setBuddy(control)
        grid.addLayout(column(caption, control, spacing=2), *divmod(at, 4))
        grid.setColumnStretch(at % 4, 1)
    return grid


def evenly(box: _Box) -> _Box:
    """Each part gets a share of 10 of the room."""
    for at in range(box.count()):
        box.setStretch(at, 10)
    return box


def frame(layout: QLayout, kind: str = "", margin: int = 0) -> QFrame:
    made = QFrame()
    made.setProperty("kind", kind)
    layout.setContentsMargins(margin, margin, margin, margin)
    made.setLayout(layout)
    return made


def scrolling(layout: QLayout) -> QScrollArea:
    """For what may not fit on a small screen. It scrolls to whatever takes the focus."""
    made = QScrollArea(widgetResizable=True)
    made.setFrameShape(QFrame.Shape.NoFrame)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setWidget(frame(layout))
    return made


def split(*panes: tuple[QWidget, int], vertical: bool = False) -> QSplitter:
    """Each pane comes with its share of the room."""
    made = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal, handleWidth=10)
    made.setChildrenCollapsible(False)
    for position, (pane, share) in enumerate(panes):
        made.addWidget(pane)
        made.setStretchFactor(position, share)
    made.setSizes([share * 100 for _, share in panes])
    return made


def _boxed(box: _Box, parts: Iterable[Part], spacing: int, stretch: Part) -> _Box:
    box.setSpacing(spacing)
    box.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is STRETCH:
            box.addStretch()
        elif isinstance(part, QLayout):
            box.addLayout(part, int(part is stretch))
        else:
            box.addWidget(part, int(part is stretch))
    return box
