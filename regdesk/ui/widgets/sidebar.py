"""The sidebar that switches between pages."""

from collections.abc import Iterable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from regdesk.ui.theme import current_colors, draw_icon
from regdesk.ui.widgets.controls import characters_width

_BADGE_ROLE, _ICON_SIZE = Qt.ItemDataRole.UserRole, 20
_WIDE_WINDOW_CHARACTERS = 165  # A window this wide has room for the full sidebar.
_Align = Qt.AlignmentFlag


class Sidebar(QListWidget):
    """The pages' titles, each with the icon of the same name. In a narrow window, the icons sit above the titles."""

    def __init__(self, titles: Iterable[str]) -> None:
        super().__init__()
        self.narrow = False
        self._items = {title: QListWidgetItem(title, self) for title in titles}
        self.setProperty("kind", "sidebar")
        self.setAccessibleName("Pages")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_SidebarDelegate(self))

    def select(self, title: str) -> None:
        self.setCurrentItem(self._items[title])

    def set_badge(self, title: str, badge: str) -> None:
        """Shows a count or a word beside a page's title. An empty `badge` removes it."""
        self._items[title].setData(_BADGE_ROLE, badge)
        self._items[title].setData(Qt.ItemDataRole.AccessibleTextRole, f"{title}, {badge}" if badge else title)

    def fit_to_window(self, window_width: int) -> None:
        self.narrow = window_width < characters_width(self, _WIDE_WINDOW_CHARACTERS)
        self.setFixedWidth(characters_width(self, 8) + 16 if self.narrow else characters_width(self, 14) + 62)
        self.scheduleDelayedItemsLayout()


class _SidebarDelegate(QStyledItemDelegate):
    def __init__(self, sidebar: Sidebar) -> None:
        super().__init__(sidebar)
        self._sidebar = sidebar

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, self._sidebar.fontMetrics().height() + (36 if self._sidebar.narrow else 20))

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        colors, narrow, rect = current_colors(), self._sidebar.narrow, option.rect.adjusted(1, 2, -1, -2)
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(QColor(colors.accent) if selected and self._sidebar.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colors.selected if selected else colors.window))
            painter.drawRoundedRect(rect, 5, 5)
        if selected:
            painter.fillRect(QRect(rect.left(), rect.center().y() - 7, 3, 16), QColor(colors.accent))
        icon_rect = QRect(0, 0, _ICON_SIZE, _ICON_SIZE)
        icon_rect.moveCenter(rect.center())
        icon_rect.moveTopLeft(
            QPoint(icon_rect.left(), rect.top() + 6) if narrow else QPoint(rect.left() + 10, icon_rect.top())
        )
        draw_icon(painter, index.data().lower(), icon_rect, colors.accent if selected else colors.quiet)
        font = self._sidebar.font()
        font.setWeight(QFont.Weight.DemiBold if selected else QFont.Weight.Normal)
        painter.setFont(font)
        painter.setPen(QColor(colors.text))
        if narrow:
            painter.drawText(rect.adjusted(0, _ICON_SIZE + 4, 0, 0), _Align.AlignCenter, index.data())
        else:
            painter.drawText(rect.adjusted(_ICON_SIZE + 18, 0, 0, 0), _Align.AlignVCenter, index.data())
        if badge := index.data(_BADGE_ROLE):
            self._paint_badge(painter, badge, rect)
        painter.restore()

    def _paint_badge(self, painter: QPainter, badge: str, rect: QRect) -> None:
        font, narrow = self._sidebar.font(), self._sidebar.narrow
        font.setPointSizeF(font.pointSizeF() - 1)
        metrics = QFontMetrics(font)
        badge = "" if narrow and len(badge) > 3 else badge  # A dot, since the text would cover the icon.
        height = metrics.height() + 2 if badge else 10
        badge_rect = QRect(0, 0, max(metrics.horizontalAdvance(badge) + 10, height), height)
        badge_rect.moveCenter(rect.center())
        badge_rect.moveRight(rect.right() - (2 if narrow else 6))
        if narrow:
            badge_rect.moveTop(rect.top() + 1)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(current_colors().accent))
        painter.drawRoundedRect(badge_rect, badge_rect.height() / 2, badge_rect.height() / 2)
        painter.setFont(font)
        painter.setPen(QColor(current_colors().on_accent))
        painter.drawText(badge_rect, _Align.AlignCenter, badge)
