"""The list of pages. In a narrow window, it shrinks to a rail of icons over their titles."""

from collections.abc import Iterable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from regdesk.ui.theme import colors, draw_icon
from regdesk.ui.widgets.basics import characters

_NOTE, _ICON = Qt.ItemDataRole.UserRole, 20
_ROOMY_CHARACTERS = 165  # A window this wide has room for the full sidebar.
_Align = Qt.AlignmentFlag


class Sidebar(QListWidget):
    def __init__(self, titles: Iterable[str]) -> None:
        """Each page's icon is named after its title."""
        super().__init__()
        self.narrow = False
        self._items = {title: QListWidgetItem(title, self) for title in titles}
        self.setProperty("kind", "sidebar")
        self.setAccessibleName("Pages")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_Entry(self))

    def select(self, title: str) -> None:
        self.setCurrentItem(self._items[title])

    def note(self, title: str, note: str) -> None:
        """A count or a word beside the title."""
        self._items[title].setData(_NOTE, note)
        self._items[title].setData(Qt.ItemDataRole.AccessibleTextRole, f"{title}, {note}" if note else title)

    def fit(self, window_width: int) -> None:
        self.narrow = window_width < characters(self, _ROOMY_CHARACTERS)
        self.setFixedWidth(characters(self, 8) + 16 if self.narrow else characters(self, 14) + 62)
        self.scheduleDelayedItemsLayout()


class _Entry(QStyledItemDelegate):
    def __init__(self, sidebar: Sidebar) -> None:
        super().__init__(sidebar)
        self._sidebar = sidebar

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, self._sidebar.fontMetrics().height() + 20 + 16 * self._sidebar.narrow)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        c, narrow, box = colors(), self._sidebar.narrow, option.rect.adjusted(1, 2, -1, -2)
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(QColor(c.accent) if selected and self._sidebar.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(c.selected if selected else c.window))
            painter.drawRoundedRect(box, 5, 5)
        if selected:
            painter.fillRect(QRect(box.left(), box.center().y() - 7, 3, 16), QColor(c.accent))
        icon = QRect(0, 0, _ICON, _ICON)
        icon.moveCenter(box.center())
        icon.moveTopLeft(QPoint(icon.left(), box.top() + 6) if narrow else QPoint(box.left() + 10, icon.top()))
        draw_icon(painter, index.data().lower(), icon, c.accent if selected else c.quiet)
        font = self._sidebar.font()
        font.setWeight(QFont.Weight.DemiBold if selected else QFont.Weight.Normal)
        painter.setFont(font)
        painter.setPen(QColor(c.text))
        if narrow:
            painter.drawText(box.adjusted(0, _ICON + 4, 0, 0), _Align.AlignCenter, index.data())
        else:
            painter.drawText(box.adjusted(_ICON + 18, 0, 0, 0), _Align.AlignVCenter, index.data())
        if note := index.data(_NOTE):
            self._paint_note(painter, note, box)
        painter.restore()

    def _paint_note(self, painter: QPainter, note: str, box: QRect) -> None:
        font, narrow = self._sidebar.font(), self._sidebar.narrow
        font.setPointSizeF(font.pointSizeF() - 1)
        metrics = QFontMetrics(font)
        note = "" if narrow and len(note) > 3 else note  # It would cover the icon, so a dot stands for it.
        height = metrics.height() + 2 if note else 10
        pill = QRect(0, 0, max(metrics.horizontalAdvance(note) + 10, height), height)
        pill.moveCenter(box.center())
        pill.moveRight(box.right() - (2 if narrow else 6))
        if narrow:
            pill.moveTop(box.top() + 1)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colors().accent))
        painter.drawRoundedRect(pill, pill.height() / 2, pill.height() / 2)
        painter.setFont(font)
        painter.setPen(QColor(colors().on_accent))
        painter.drawText(pill, _Align.AlignCenter, note)
