"""The tabs below a report."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTabWidget

from regdesk.domain.result import Result
from regdesk.domain.task import Task
from regdesk.services.review.browsing import ReportDetail
from regdesk.ui import wording
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import characters_width
from regdesk.ui.widgets.layouts import splitter
from regdesk.ui.widgets.record_table import RecordTable, TableColumn
from regdesk.ui.widgets.report.columns import COLLECTED_COLUMN, answer_columns
from regdesk.ui.widgets.report.text_view import ReportTextView

_HISTORY_COLUMNS = [
    TableColumn[Any]("When", lambda entry: f"{entry.at:%Y-%m-%d %H:%M}", 15),
    TableColumn[Any]("Who", lambda entry: entry.user, 10),
    TableColumn[Any]("What", lambda entry: f"{entry.event.capitalize()}. {entry.detail}"),
]


class ReportContextTabs(QTabWidget):
    """Shows the patient's other reports, the report's earlier versions, and its history."""

    def __init__(self, session: Session) -> None:
        super().__init__(usesScrollButtons=False, elideMode=Qt.TextElideMode.ElideRight)
        self.tabBar().setAccessibleName("About this report")
        self._tasks: list[Task] = []
        self._blind = False  # The codes of a patient's other reports would all but give an audited answer away.
        self.other_reports = RecordTable[Result]("The patient's other reports", empty_text="No other reports")
        self.other_reports.bind_task_columns(
            session, lambda tasks: [COLLECTED_COLUMN, *map(self._hidden_in_audit, answer_columns(tasks[:2]))]
        )
        self.other_reports.stretch_first_column()
        self.other_reports.current_changed.connect(self._show_other_report)
        self.other_text, self.earlier_versions = ReportTextView("Other report"), ReportTextView("Earlier versions")
        self.history = RecordTable[Any]("This report's history", _HISTORY_COLUMNS, "Nothing to show")
        self.addTab(splitter((self.other_reports, 2), (self.other_text, 3)), "")
        self.addTab(self.earlier_versions, "")
        self.addTab(self.history, "History")

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Hides the other reports' answer columns when there is no room for both them and the text."""
        super().resizeEvent(event)
        for column in range(1, self.other_reports.record_model.columnCount()):
            self.other_reports.setColumnHidden(column, self.width() < characters_width(self, 52))
        self.other_reports.stretch_first_column()

    def show_detail(self, report_detail: ReportDetail | None) -> None:
        was_blind, self._blind = self._blind, bool(report_detail and report_detail.result.blind)
        others, earlier, self._tasks = (
            (report_detail.others, report_detail.earlier, report_detail.tasks) if report_detail else ([], [], [])
        )
        if others != self.other_reports.records or self._blind != was_blind:  # Else keep the selection.
            self.other_reports.record_model.reset(others)
            self.other_reports.set_current_row(0)
        self.other_text.setVisible(bool(others))
        self.earlier_versions.show_text(
            "\n\n".join(f"Imported {imported_at:%Y-%m-%d %H:%M}\n{text}" for imported_at, text in earlier[::-1])
        )
        self.history.record_model.reset(report_detail.history if report_detail and not self._blind else [])
        if not earlier and self.currentWidget() is self.earlier_versions:
            self.setCurrentIndex(0)
        self.setTabText(0, f"Other reports ({len(others)})")
        self.setTabText(1, f"Earlier versions ({len(earlier)})")
        self.setTabVisible(1, bool(earlier))

    def show_earlier_if_amended(self, result: Result) -> None:
        """Opens the earlier versions of an amended report that waits, since only they may hold the diagnosis."""
        if result.versions > 1 and result.waiting:
            self.setCurrentWidget(self.earlier_versions)

    def _hidden_in_audit(self, column: TableColumn[Result]) -> TableColumn[Result]:
        return replace(column, text=lambda other: wording.HIDDEN if self._blind else column.text(other))

    def _show_other_report(self) -> None:
        other = self.other_reports.current
        if other and not self._blind:
            self.other_text.show_result(other, self._tasks)
        else:
            self.other_text.show_text(other.report.text if other else "")
