"""A table view and its model, which show any kind of record as a row of text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from regdesk.domain.task import Task
from regdesk.services.paging import PagedRows
from regdesk.storage.workspace import Workspace
from regdesk.ui.jobs import Worker
from regdesk.ui.session import Session
from regdesk.ui.theme import current_colors
from regdesk.ui.widgets.controls import characters_width, escape_tooltip

_Record = TypeVar("_Record")
_Index = QModelIndex | QPersistentModelIndex
_ROOT_INDEX = QModelIndex()
_MAX_CELL_CHARACTERS = 400


@dataclass(frozen=True)
class TableColumn(Generic[_Record]):
    """A column's title, and the function that gives its text for a record."""

    title: str
    text: Callable[[_Record], str]
    width: int = 12  # In characters. A longer text also gets a tooltip.
    is_highlighted: Callable[[_Record], bool] = lambda _: False  # If so, the cell has the "attention" color.
    numeric: bool = False  # If so, it is aligned to the right.


class RecordModel(QAbstractTableModel, Generic[_Record]):
    """A list of records, one to a row. `fetch_more`, when set, is called once when the user scrolls to the end."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: Sequence[TableColumn[_Record]] = ()
        self.records: list[_Record] = []
        self.fetch_more: Callable[[], None] | None = None

    def rowCount(self, parent: _Index = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.records)

    def columnCount(self, parent: _Index = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation is not Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        if role == _ALIGNMENT_ROLE:
            return _ALIGN_RIGHT if self.columns[section].numeric else None
        return self.columns[section].title if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in _USED_ROLES or not index.isValid():
            return None
        column, record = self.columns[index.column()], self.records[index.row()]
        if role == _ALIGNMENT_ROLE:
            return _ALIGN_RIGHT if column.numeric else None
        if role == _FOREGROUND_ROLE:
            return QColor(current_colors().attention) if column.is_highlighted(record) else None
        text = " ".join(column.text(record)[:_MAX_CELL_CHARACTERS].split())
        if role == _TOOLTIP_ROLE:
            return escape_tooltip(text) if len(text) > column.width else None
        return text

    def canFetchMore(self, parent: _Index) -> bool:
        return self.fetch_more is not None and not parent.isValid()

    def fetchMore(self, parent: _Index) -> None:
        fetch, self.fetch_more = self.fetch_more, None
        if fetch:
            fetch()

    def reset(self, records: Sequence[_Record], columns: Sequence[TableColumn[_Record]] | None = None) -> None:
        self.beginResetModel()
        self.records, self.fetch_more = list(records), None
        self.columns = self.columns if columns is None else columns
        self.endResetModel()

    def insert(self, row: int, records: Sequence[_Record]) -> None:
        if records:
            self.beginInsertRows(_ROOT_INDEX, row, row + len(records) - 1)
            self.records[row:row] = records
            self.endInsertRows()

    def remove(self, row: int) -> None:
        self.beginRemoveRows(_ROOT_INDEX, row, row)
        del self.records[row]
        self.endRemoveRows()

    def replace(self, row: int, record: _Record) -> None:
        self.records[row] = record
        self.dataChanged.emit(self.index(row, 0), self.index(row, len(self.columns) - 1))


# Plain numbers, since a view asks for every role of every cell as it paints.
_FOREGROUND_ROLE, _TOOLTIP_ROLE = Qt.ItemDataRole.ForegroundRole.value, Qt.ItemDataRole.ToolTipRole.value
_ALIGNMENT_ROLE, _ALIGN_RIGHT = (
    Qt.ItemDataRole.TextAlignmentRole.value,
    Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter,
)
_USED_ROLES = {Qt.ItemDataRole.DisplayRole.value, _FOREGROUND_ROLE, _TOOLTIP_ROLE, _ALIGNMENT_ROLE}


class RecordTable(QTableView, Generic[_Record]):
    """A read-only table with one current row. It shows `empty_text` while it has no records."""

    current_changed = Signal()
    page_loaded = Signal()

    def __init__(
        self, accessible_name: str, columns: Sequence[TableColumn[_Record]] = (), empty_text: str = ""
    ) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(accessible_name)
        self._empty_text = empty_text
        self.record_model: RecordModel[_Record] = RecordModel(self)
        self.setModel(self.record_model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.set_columns(columns)
        self.selectionModel().currentRowChanged.connect(lambda: self.current_changed.emit())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.records:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(current_colors().quiet))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self._empty_text)

    def keyboardSearch(self, search: str) -> None:
        """Turns off Qt's type-ahead search, so that a mistyped decision key does not jump to another row."""

    def set_columns(self, columns: Sequence[TableColumn[_Record]], records: Sequence[_Record] = ()) -> None:
        self.record_model.reset(records, columns)
        for position, column in enumerate(columns):
            self.setColumnWidth(position, characters_width(self, column.width) + 16)

    def bind_task_columns(
        self, session: Session, columns: Callable[[list[Task]], Sequence[TableColumn[_Record]]]
    ) -> None:
        """Sets the columns to `columns(tasks)`, now and whenever the workspace's tasks change."""

        def update_columns() -> None:
            current = self.currentIndex().row()
            self.set_columns(columns(session.overview.tasks), self.records)
            if not self.horizontalHeader().stretchLastSection():
                self.stretch_first_column()
            if current >= 0:
                self.set_current_row(current)

        session.tasks_changed.connect(update_columns)
        update_columns()

    def stretch_first_column(self) -> None:
        """Lets only the first column shrink, so that the table's edge never cuts "negative?" down to a code."""
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        other_widths = sum(map(self.columnWidth, range(1, header.count())))
        self.setMinimumWidth(
            other_widths + characters_width(self, 11) + 16 + self.verticalScrollBar().sizeHint().width()
        )

    @property
    def records(self) -> list[_Record]:
        return self.record_model.records

    @property
    def current(self) -> _Record | None:
        row = self.currentIndex().row()
        return self.records[row] if 0 <= row < len(self.records) else None

    def find_row(self, predicate: Callable[[_Record], bool]) -> int | None:
        """The row of the first record for which `predicate` is true, or None."""
        return next((row for row, record in enumerate(self.records) if predicate(record)), None)

    def set_current_row(self, row: int) -> None:
        """Makes the nearest existing row current. An empty table only emits `current_changed`."""
        if self.records:
            self.setCurrentIndex(self.record_model.index(min(max(row, 0), len(self.records) - 1), 0))
        else:
            self.current_changed.emit()

    def clear(self) -> None:
        self.record_model.reset([])
        self.current_changed.emit()

    def load_pages(
        self,
        session: Session,
        fetch: Callable[[Workspace, Any], PagedRows[_Record]],
        record_id: Callable[[_Record], Any],
        keep_current: bool = False,
    ) -> None:
        """Loads the first page of records in the background, and each further page when the user scrolls to it.

        `fetch` takes the previous page's `after`, or None for the first page. The current record, recognised by
        `record_id`, stays current if it is on the first page. With `keep_current`, it is added at the top if it is not.
        """

        def request_page(after: Any) -> None:
            session.read(
                Worker.LISTS,
                self,
                lambda workspace: fetch(workspace, after),
                show_first_page if after is None else append_page,
            )

        def show_first_page(page: PagedRows[_Record]) -> None:
            current = self.current
            current_id = None if current is None else record_id(current)
            missing = (
                [current]
                if keep_current and current is not None and current_id not in map(record_id, page.rows)
                else []
            )
            self.record_model.reset(missing + page.rows)
            self.set_current_row(self.find_row(lambda record: record_id(record) == current_id) or 0)
            enable_next_page(page)

        def append_page(page: PagedRows[_Record]) -> None:
            shown_ids = set(map(record_id, self.records))
            self.record_model.insert(
                len(self.records), [each for each in page.rows if record_id(each) not in shown_ids]
            )
            if self.current is None:
                self.set_current_row(0)
            enable_next_page(page)

        def enable_next_page(page: PagedRows[_Record]) -> None:
            self.record_model.fetch_more = None if page.after is None else lambda: request_page(page.after)
            self.page_loaded.emit()

        self.record_model.fetch_more = None
        request_page(None)
