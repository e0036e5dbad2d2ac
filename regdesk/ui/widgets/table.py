"""A table of records, which can fetch them a page at a time as the user scrolls."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from regdesk.domain.task import Task
from regdesk.operations.browsing import Page
from regdesk.store.workspace import Workspace
from regdesk.ui.desk import Desk
from regdesk.ui.jobs import Lane
from regdesk.ui.theme import colors

_Record = TypeVar("_Record")
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_SHOWN_CHARACTERS = 400


@dataclass(frozen=True)
class Column(Generic[_Record]):
    title: str
    text: Callable[[_Record], str]
    characters: int = 12
    stands_out: Callable[[_Record], bool] = lambda _: False
    figures: bool = False  # They line up on the right.


class RecordModel(QAbstractTableModel, Generic[_Record]):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column[_Record]] = ()
        self.records: list[_Record] = []
        self.fetch_more: Callable[[], None] | None = None

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.records)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation is not Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        if role == _ALIGNMENT:
            return _RIGHT if self.columns[section].figures else None
        return self.columns[section].title if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in _ROLES or not index.isValid():
            return None
        column, record = self.columns[index.column()], self.records[index.row()]
        if role == _ALIGNMENT:
            return _RIGHT if column.figures else None
        if role == _FOREGROUND:
            return QColor(colors().attention) if column.stands_out(record) else None
        text = " ".join(column.text(record)[:_SHOWN_CHARACTERS].split())
        if role == _TOOLTIP:  # Qt reads a tooltip as markup.
            return f"<p>{html.escape(text)}</p>" if len(text) > column.characters else None
        return text

    def canFetchMore(self, parent: _Index) -> bool:
        return self.fetch_more is not None and not parent.isValid()

    def fetchMore(self, parent: _Index) -> None:
        fetch, self.fetch_more = self.fetch_more, None
        if fetch:
            fetch()

    def reset(self, records: Sequence[_Record], columns: Sequence[Column[_Record]] | None = None) -> None:
        self.beginResetModel()
        self.records, self.fetch_more = list(records), None
        self.columns = self.columns if columns is None else columns
        self.endResetModel()

    def insert(self, at: int, records: Sequence[_Record]) -> None:
        if records:
            self.beginInsertRows(_ROOT, at, at + len(records) - 1)
            self.records[at:at] = records
            self.endInsertRows()

    def remove(self, at: int) -> None:
        self.beginRemoveRows(_ROOT, at, at)
        del self.records[at]
        self.endRemoveRows()

    def replace(self, at: int, record: _Record) -> None:
        self.records[at] = record
        self.dataChanged.emit(self.index(at, 0), self.index(at, len(self.columns) - 1))


# Plain numbers, since a view asks for every role of every cell as it paints.
_FOREGROUND, _TOOLTIP = Qt.ItemDataRole.ForegroundRole.value, Qt.ItemDataRole.ToolTipRole.value
_ALIGNMENT, _RIGHT = (
    Qt.ItemDataRole.TextAlignmentRole.value,
    Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter,
)
_ROLES = {Qt.ItemDataRole.DisplayRole.value, _FOREGROUND, _TOOLTIP, _ALIGNMENT}


class RecordTable(QTableView, Generic[_Record]):
    picked = Signal()
    loaded = Signal()

    def __init__(self, name: str, columns: Sequence[Column[_Record]] = (), when_empty: str = "") -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self._when_empty = when_empty
        self.rows: RecordModel[_Record] = RecordModel(self)
        self.setModel(self.rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.set_columns(columns)
        self.selectionModel().currentRowChanged.connect(lambda: self.picked.emit())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows.records:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(colors().quiet))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self._when_empty)

    def keyboardSearch(self, search: str) -> None:
        """A mistyped decision key must not jump to another row."""

    def set_columns(self, columns: Sequence[Column[_Record]], records: Sequence[_Record] = ()) -> None:
        self.rows.reset(records, columns)
        for position, each in enumerate(columns):
            self.setColumnWidth(position, self.fontMetrics().horizontalAdvance("0") * each.characters + 12)

    def follow_tasks(self, desk: Desk, columns: Callable[[list[Task]], Sequence[Column[_Record]]]) -> None:
        """Has the columns for the workspace's tasks, whenever those change."""

        def follow() -> None:
            current = self.currentIndex().row()
            self.set_columns(columns(desk.overview.tasks), self.rows.records)
            if not self.horizontalHeader().stretchLastSection():
                self.keep_in_view()
            if current >= 0:
                self.pick(current)

        desk.tasks_changed.connect(follow)
        follow()

    def keep_in_view(self) -> None:
        """Only the first column gives way, since the table's edge could cut "negative?" down to a code."""
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        others = sum(map(self.columnWidth, range(1, header.count())))
        self.setMinimumWidth(
            others + self.fontMetrics().horizontalAdvance("0") * 10 + self.verticalScrollBar().sizeHint().width()
        )

    @property
    def current(self) -> _Record | None:
        at = self.currentIndex().row()
        return self.rows.records[at] if 0 <= at < len(self.rows.records) else None

    def position(self, is_it: Callable[[_Record], bool]) -> int | None:
        return next((at for at, record in enumerate(self.rows.records) if is_it(record)), None)

    def pick(self, at: int) -> None:
        if self.rows.records:
            self.setCurrentIndex(self.rows.index(min(max(at, 0), len(self.rows.records) - 1), 0))
        else:
            self.picked.emit()

    def empty(self) -> None:
        self.rows.reset([])
        self.picked.emit()

    def load(
        self,
        desk: Desk,
        fetch: Callable[[Workspace, Any], Page[_Record]],
        identity: Callable[[_Record], Any],
        stay: bool = False,
    ) -> None:
        """Shows the first page, and stays on the current record if that is in it. With `stay`, it is put there."""

        def ask(after: Any) -> None:
            desk.ask(Lane.LISTS, self, lambda workspace: fetch(workspace, after), first if after is None else further)

        def first(page: Page[_Record]) -> None:
            current = self.current
            kept = None if current is None else identity(current)
            missing = [current] if stay and current is not None and kept not in map(identity, page.rows) else []
            self.rows.reset(missing + page.rows)
            self.pick(self.position(lambda record: identity(record) == kept) or 0)
            offer_more(page)

        def further(page: Page[_Record]) -> None:
            shown = set(map(identity, self.rows.records))
            self.rows.insert(len(self.rows.records), [each for each in page.rows if identity(each) not in shown])
            if self.current is None:
                self.pick(0)
            offer_more(page)

        def offer_more(page: Page[_Record]) -> None:
            self.rows.fetch_more = None if page.after is None else lambda: ask(page.after)
            self.loaded.emit()

        self.rows.fetch_more = None
        ask(None)
