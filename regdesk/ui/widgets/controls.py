"""Labels, buttons and input fields. Text given to them is always shown as plain text, never as markup.

A `kind` argument picks one of the styles in resources/window.qss, such as "quiet", "heading" or "primary".
"""

import html
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QMouseEvent, QPainter, QPaintEvent, QShortcut, QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import (
    QComboBox,
    QLabel,
    QLineEdit,
    QPushButton,
    QStyledItemDelegate,
    QTextEdit,
    QWidget,
)

_TYPING_PAUSE_MS = 250


class PushButton(QPushButton):
    """A button that calls `on_click`. It takes the focus from Tab, but not from a mouse click."""

    def __init__(self, text: str, on_click: Callable[[], Any], kind: str) -> None:
        super().__init__(text, autoDefault=True)  # So that Enter presses it when it has the focus.
        self.setProperty("kind", kind)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # So that a click does not move the keyboard's focus.
        self.clicked.connect(lambda: on_click())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignores the second click of a double click, since another answer may be under the pointer by then."""


class _ElidedLabel(QLabel):
    """A label that ends in an ellipsis when its text does not fit, and then shows the whole text as its tooltip."""

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.ToolTip:
            self.setToolTip(escape_tooltip(self.text()) if self._elided_text() != self.text() else "")
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (elided := self._elided_text()) == self.text():
            super().paintEvent(event)
        else:
            with QPainter(self) as painter:
                self.drawFrame(painter)
                painter.drawText(self.contentsRect(), self.alignment(), elided)

    def _elided_text(self) -> str:
        metrics, width = self.fontMetrics(), self.contentsRect().width() + 1  # The label's size hint may round down.
        return metrics.elidedText(self.text(), Qt.TextElideMode.ElideRight, width)


def characters_width(widget: QWidget, count: int) -> int:
    """The width in pixels of `count` digits in the widget's font, for sizes that follow the user's font."""
    return widget.fontMetrics().horizontalAdvance("0") * count


def escape_tooltip(text: str) -> str:
    """Escapes text for a tooltip, which Qt reads as HTML."""
    return f"<p>{html.escape(text)}</p>"


def escape_mnemonics(text: str) -> str:
    """Escapes text for a button or a menu, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", kind: str = "", wrap: bool = False, elide: bool = False) -> QLabel:
    """A plain-text label. With `elide`, a long id or file name is cut off instead of widening the window."""
    widget = (_ElidedLabel if elide and not wrap else QLabel)(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setMinimumWidth(int(elide))
    widget.setProperty("kind", kind)
    return widget


def set_kind(widget: QWidget, kind: str) -> None:
    """Changes a widget's style to another `kind`."""
    if widget.property("kind") != kind:
        widget.setProperty("kind", kind)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, on_click: Callable[[], Any], kind: str = "") -> QPushButton:
    return PushButton(text, on_click, kind)


def shortcut_button(text: str, on_click: Callable[[], Any], kind: str = "") -> QPushButton:
    """A button for an action that has a shortcut. It never takes the focus, where Enter or Space would press it."""
    widget = button(text, on_click, kind)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


def add_shortcut(keys: str, parent: QWidget, slot: Callable[[], Any]) -> None:
    """Calls `slot` when `keys` are pressed while the focus is within `parent`."""
    shortcut = QShortcut(QKeySequence(keys), parent, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)
    shortcut.setAutoRepeat(False)  # A key held down must not decide what nobody has read.
    shortcut.activated.connect(slot)


def combo_box(accessible_name: str, on_activated: Callable[[], Any], min_characters: int = 10) -> QComboBox:
    """An empty combo box. `on_activated` is called when the user picks an item, but not when the program does."""
    widget = QComboBox(minimumContentsLength=min_characters, maxVisibleItems=20)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setAccessibleName(accessible_name)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setItemDelegate(QStyledItemDelegate(widget))  # The default delegate ignores the style sheet.
    widget.activated.connect(lambda: on_activated())
    return widget


def set_items(box: QComboBox, items: Iterable[tuple[str, Any]], current_value: Any) -> None:
    """Fills a combo box with (text, value) pairs, and selects `current_value`, or else the first item."""
    items = list(items)
    if [text for text, _ in items] != [box.itemText(index) for index in range(box.count())]:
        box.clear()
        for text, value in items:
            box.addItem(text, value)
        box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 30, 600))
    box.setCurrentIndex(max(box.findData(current_value), 0))


def line_edit(accessible_name: str, secret: bool = False) -> QLineEdit:
    box = QLineEdit(echoMode=QLineEdit.EchoMode.Password if secret else QLineEdit.EchoMode.Normal)
    box.setAccessibleName(accessible_name)
    return box


class SearchBox(QLineEdit):
    """A search field that emits `search_changed` when the user stops typing or presses Enter."""

    search_changed = Signal()

    def __init__(self, accessible_name: str, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder, clearButtonEnabled=True, maxLength=200)
        self.setAccessibleName(accessible_name)
        self.setAcceptDrops(False)  # A file dropped here is for the window to import.
        self._typing_timer = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._typing_timer.timeout.connect(self.search_changed)
        self.textEdited.connect(lambda: self._typing_timer.start())
        self.returnPressed.connect(self._typing_timer.stop)
        self.returnPressed.connect(self.search_changed)

    def focus_and_select(self) -> None:
        self.setFocus()
        self.selectAll()


class SummaryText(QTextEdit):
    """A read-only box of sentences, one to a paragraph, which scrolls and can be copied."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(accessible_name)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.document().setDocumentMargin(8)

    def show_lines(self, lines: Sequence[str]) -> None:
        self.setPlainText("\n".join(lines))
        cursor, block_format = QTextCursor(self.document()), QTextBlockFormat()
        block_format.setBottomMargin(4)
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.setBlockFormat(block_format)
