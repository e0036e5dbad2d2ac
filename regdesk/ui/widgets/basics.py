"""Small builders. Text that passes through them is always shown as text, never as markup."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
Part = QWidget | QLayout | None
_Box = TypeVar("_Box", bound=QBoxLayout)


class _Button(QPushButton):
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """A double click is one click: by its second half, another answer may lie under the pointer."""


def label(text: str = "", kind: str = "", wrap: bool = False, cut: bool = False) -> QLabel:
    """With `cut`, a long id or file name is cut off, rather than widening the window."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setMinimumWidth(int(cut))
    made.setProperty("kind", kind)
    return made


def restyle(widget: QWidget, kind: str) -> None:
    if widget.property("kind") != kind:
        widget.setProperty("kind", kind)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, pressed: Callable[[], Any], kind: str = "") -> QPushButton:
    made = _Button(text, autoDefault=True)  # So that Enter presses it when it has the focus.
    made.setProperty("kind", kind)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the keys still go where they went before.
    made.clicked.connect(lambda: pressed())
    return made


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


def row(*parts: Part, spacing: int = 8) -> QHBoxLayout:
    return _boxed(QHBoxLayout(), parts, spacing)


def column(*parts: Part, spacing: int = 8) -> QVBoxLayout:
    return _boxed(QVBoxLayout(), parts, spacing)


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


def centered(*parts: QWidget | QLayout) -> QVBoxLayout:
    for part in parts:
        if isinstance(part, QLabel):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return column(
        STRETCH, *(part if isinstance(part, QLabel) else row(STRETCH, part, STRETCH) for part in parts), STRETCH
    )


def split(*panes: tuple[QWidget, int], vertical: bool = False) -> QSplitter:
    """Each pane comes with its share of the room."""
    made = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal, handleWidth=10)
    made.setChildrenCollapsible(False)
    for position, (pane, share) in enumerate(panes):
        made.addWidget(pane)
        made.setStretchFactor(position, share)
    made.setSizes([share * 100 for _, share in panes])
    return made


def _boxed(box: _Box, parts: Iterable[Part], spacing: int) -> _Box:
    box.setSpacing(spacing)
    box.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is STRETCH:
            box.addStretch()
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box
