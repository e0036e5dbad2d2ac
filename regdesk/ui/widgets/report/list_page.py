"""The base class of the Review and Reports pages."""

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QStackedLayout

from regdesk.domain.filter import Filter
from regdesk.domain.result import Result
from regdesk.domain.wording import counted
from regdesk.services.review.browsing import count_reports, report_page
from regdesk.ui.jobs import Worker
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import add_shortcut, shortcut_button
from regdesk.ui.widgets.layouts import frame
from regdesk.ui.widgets.notices import EmptyState
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.record_table import RecordTable
from regdesk.ui.widgets.report.filter_bar import FilterBar
from regdesk.ui.widgets.report.pane import ReportPane


class ReportListPage(Page):
    """A filtered list of reports, and a `ReportPane` for the current one. Subclasses lay these out.

    With `for_review`, the list is the review queue and keys make decisions. `buttons` are added to the pane.
    """

    def __init__(self, session: Session, title: str, for_review: bool, *buttons: QPushButton) -> None:
        super().__init__(session, title)
        self._listed_filter: Filter | None = None
        self.filters = FilterBar(session, for_review)
        self.table = RecordTable[Result](title)
        self.pane = ReportPane(session, for_review, *buttons)
        self.clear_filters_button = shortcut_button("&Clear the filters", self.filters.reset, "primary")
        undo = [shortcut_button("Undo the last decision (Ctrl+Z)", self.pane.undo)] if for_review else []
        self.empty_state = EmptyState(
            "search", "No report matches", "Try fewer words, or fewer filters.", self.clear_filters_button, *undo
        )
        self._detail_stack = QStackedLayout()
        self.detail_area = frame(self._detail_stack)
        self._detail_stack.addWidget(self.pane)
        self._detail_stack.addWidget(self.empty_state)
        self.table.current_changed.connect(self.update_empty_state)
        self.table.page_loaded.connect(self.update_empty_state)
        self.filters.changed.connect(lambda: self._on_data_changed(None))
        self.filters.return_pressed.connect(self.table.setFocus)
        self.table.current_changed.connect(
            lambda: self.pane.load_report(self.table.current.key if self.table.current else None)
        )
        self.pane.report_loaded.connect(self._update_row)
        self.pane.saved.connect(self._refresh_count)
        self.pane.saved.connect(lambda: session.data_changed.emit(self))
        self.pane.undone.connect(self._on_undo)
        session.cleared.connect(self.table.clear)
        add_shortcut("Ctrl+Z", self, self.pane.undo)
        add_shortcut("F2", self, self.pane.ask_for_note)
        self.initial_focus = self.table

    def on_opened(self, import_key: int) -> None:
        if import_key:
            self.filters.reset(import_key)
        super().on_opened(import_key)

    def focus_search(self) -> None:
        self.filters.search.focus_and_select()

    def refresh(self) -> None:
        report_filter = self.filters.filter
        keep_current = report_filter == self._listed_filter  # An import must not take away the report being read.
        self._listed_filter = report_filter
        self.table.load_pages(
            self.session,
            lambda workspace, after: report_page(workspace, report_filter, after),
            lambda each: each.key,
            keep_current,
        )
        self._refresh_count()

    def hideEvent(self, event: QHideEvent) -> None:
        self._listed_filter = None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._listed_filter = self.filters.filter

    def show_count(self, count: int) -> None:
        """Shows how many reports match the filters."""
        self.subtitle.setText(counted(count, "report") if count else "")

    def update_empty_state(self) -> None:
        """Shows `empty_state` in place of the report while the list is empty."""
        self._detail_stack.setCurrentIndex(int(not self.table.records))

    def stays_listed(self, result: Result) -> bool:
        """Whether a report stays in the list once it has changed."""
        return True

    def _refresh_count(self) -> None:
        report_filter = self.filters.filter
        self.session.read(
            Worker.COUNTS, self, lambda workspace: count_reports(workspace, report_filter), self.show_count
        )

    def _update_row(self, key: int, result: Result | None) -> None:
        """Updates a report's row after a change, or removes it and moves on if it no longer belongs in the list."""
        row = self.table.find_row(lambda each: each.key == key)
        if row is not None and result and self.stays_listed(result):
            self.table.record_model.replace(row, result)
        elif row is not None:
            was_current = row == self.table.currentIndex().row()
            self.table.record_model.remove(row)
            if was_current:
                self.table.set_current_row(row)
            if len(self.table.records) - row < 10:
                self.table.record_model.fetchMore(self.table.rootIndex())

    def _on_undo(self, result: Result) -> None:
        row = self.table.find_row(lambda each: each.key == result.key)
        if row is None:
            row = max(self.table.currentIndex().row(), 0)
            self.table.record_model.insert(row, [result])
        self.table.set_current_row(row)
        self.pane.load_report(result.key)
