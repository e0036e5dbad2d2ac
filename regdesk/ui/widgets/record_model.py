"""Shows any kind of record as a row of text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from regdesk.ui.theme import colors
from regdesk.ui.widgets.basics import tooltip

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
        if role == _TOOLTIP:
            return tooltip(text) if len(text) > column.characters else None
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
