"""What Review and Reports share: a filtered list of reports, beside the one that is picked."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QPushButton, QStackedLayout, QWidget

from regdesk.domain.filter import Filter
from regdesk.domain.result import Result
from regdesk.domain.wording import counted
from regdesk.services.review.browsing import count_reports, report_page
from regdesk.ui.jobs import Lane
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import frame, keyed_button
from regdesk.ui.widgets.filter_bar import FilterBar
from regdesk.ui.widgets.notices import Empty
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.report.pane import ReportPane
from regdesk.ui.widgets.table import RecordTable


class ReportListPage(Page):
    def __init__(self, session: Session, title: str, for_review: bool, *buttons: QPushButton) -> None:
        super().__init__(session, title)
        self._listed: Filter | None = None
        self.filters = FilterBar(session, for_review)
        self.table = RecordTable[Result](title)
        self.pane = ReportPane(session, for_review, *buttons)
        self.unfilter = keyed_button("&Clear the filters", self.filters.reset, "primary")
        undo = [keyed_button("Undo the last decision (Ctrl+Z)", self.pane.undo)] if for_review else []
        self.nothing = Empty("search", "No report matches", "Try fewer words, or fewer filters.", self.unfilter, *undo)
        self._beside = QStackedLayout()
        self.beside_list = frame(self._beside)
        self._beside.addWidget(self.pane)
        self._beside.addWidget(self.nothing)
        self.table.picked.connect(self.show_whether_empty)
        self.table.loaded.connect(self.show_whether_empty)
        self.filters.changed.connect(lambda: self._notice_change(None))
        self.filters.finished.connect(self.table.setFocus)
        self.table.picked.connect(lambda: self.pane.open(self.table.current.key if self.table.current else None))
        self.pane.fetched.connect(self._update_row)
        self.pane.saved.connect(self._count)
        self.pane.saved.connect(lambda: session.changed.emit(self))
        self.pane.undone.connect(self._on_undo)
        session.emptied.connect(self.table.empty)
        self.shortcut("Ctrl+Z", self, self.pane.undo)
        self.shortcut("F2", self, self.pane.ask_for_note)
        self.first_stop = self.table

    def shortcut(self, keys: str, within: QWidget, pressed: Callable[[], Any]) -> None:
        made = QShortcut(QKeySequence(keys), within, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)
        made.setAutoRepeat(False)  # A key held down must not decide reports that nobody has read.
        made.activated.connect(pressed)

    def enter(self, import_key: int) -> None:
        if import_key:
            self.filters.reset(import_key)
        super().enter(import_key)

    def focus_search(self) -> None:
        self.filters.search.enter()

    def refresh(self) -> None:
        wanted = self.filters.filter
        stay, self._listed = wanted == self._listed, wanted  # An import must not take away the report being read.
        self.table.load(
            self.session, lambda store, after: report_page(store, wanted, after), lambda each: each.key, stay
        )
        self._count()

    def hideEvent(self, event: QHideEvent) -> None:
        self._listed = None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._listed = self.filters.filter

    def show_count(self, count: int) -> None:
        self.subtitle.setText(counted(count, "report") if count else "")

    def show_whether_empty(self) -> None:
        self._beside.setCurrentIndex(int(not self.table.rows.records))

    def belongs(self, result: Result) -> bool:
        """Whether a report stays in the list once it has changed."""
        return True

    def _count(self) -> None:
        wanted = self.filters.filter
        self.session.ask(Lane.COUNTS, self, lambda store: count_reports(store, wanted), self.show_count)

    def _update_row(self, key: int, result: Result | None) -> None:
        at = self.table.position(lambda each: each.key == key)
        if at is not None and result and self.belongs(result):
            self.table.rows.replace(at, result)
        elif at is not None:
            was_current = at == self.table.currentIndex().row()
            self.table.rows.remove(at)
            if was_current:
                self.table.pick(at)
            if len(self.table.rows.records) - at < 10:
                self.table.rows.fetchMore(self.table.rootIndex())

    def _on_undo(self, result: Result) -> None:
        at = self.table.position(lambda each: each.key == result.key)
        if at is None:
            at = max(self.table.currentIndex().row(), 0)
            self.table.rows.insert(at, [result])
        self.table.pick(at)
        self.pane.open(result.key)
