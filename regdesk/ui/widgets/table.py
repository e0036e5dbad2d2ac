"""A table of records, which can fetch them a page at a time as the user scrolls."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from regdesk.domain.task import Task
from regdesk.services.review.browsing import PagedRows
from regdesk.storage.workspace import Workspace
from regdesk.ui.jobs import Lane
from regdesk.ui.session import Session
from regdesk.ui.theme import colors
from regdesk.ui.widgets.basics import characters
from regdesk.ui.widgets.record_model import Column, RecordModel

__all__ = ["Column", "RecordTable"]

_Record = TypeVar("_Record")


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
        header.setSectionsClickable(False)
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
            self.setColumnWidth(position, characters(self, each.characters) + 16)

    def follow_tasks(self, session: Session, columns: Callable[[list[Task]], Sequence[Column[_Record]]]) -> None:
        """Has the columns for the workspace's tasks, whenever those change."""

        def follow() -> None:
            current = self.currentIndex().row()
            self.set_columns(columns(session.overview.tasks), self.rows.records)
            if not self.horizontalHeader().stretchLastSection():
                self.keep_in_view()
            if current >= 0:
                self.pick(current)

        session.tasks_changed.connect(follow)
        follow()

    def keep_in_view(self) -> None:
        """Only the first column gives way, since the table's edge could cut "negative?" down to a code."""
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        others = sum(map(self.columnWidth, range(1, header.count())))
        self.setMinimumWidth(others + characters(self, 11) + 16 + self.verticalScrollBar().sizeHint().width())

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
        session: Session,
        fetch: Callable[[Workspace, Any], PagedRows[_Record]],
        identity: Callable[[_Record], Any],
        stay: bool = False,
    ) -> None:
        """Shows the first page, and stays on the current record if that is in it. With `stay`, it is put there."""

        def ask(after: Any) -> None:
            session.ask(
                Lane.LISTS, self, lambda workspace: fetch(workspace, after), first if after is None else further
            )

        def first(page: PagedRows[_Record]) -> None:
            current = self.current
            kept = None if current is None else identity(current)
            missing = [current] if stay and current is not None and kept not in map(identity, page.rows) else []
            self.rows.reset(missing + page.rows)
            self.pick(self.position(lambda record: identity(record) == kept) or 0)
            offer_more(page)

        def further(page: PagedRows[_Record]) -> None:
            shown = set(map(identity, self.rows.records))
            self.rows.insert(len(self.rows.records), [each for each in page.rows if identity(each) not in shown])
            if self.current is None:
                self.pick(0)
            offer_more(page)

        def offer_more(page: PagedRows[_Record]) -> None:
            self.rows.fetch_more = None if page.after is None else lambda: ask(page.after)
            self.loaded.emit()

        self.rows.fetch_more = None
        ask(None)
