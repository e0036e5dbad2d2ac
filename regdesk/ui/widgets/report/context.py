"""What helps to read a report: the patient's other reports, its earlier versions, and its history."""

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
from regdesk.ui.widgets.basics import characters, split
from regdesk.ui.widgets.report.text import ReportText
from regdesk.ui.widgets.table import Column, RecordTable

_HISTORY = [
    Column[Any]("When", lambda entry: f"{entry.at:%Y-%m-%d %H:%M}", 15),
    Column[Any]("Who", lambda entry: entry.user, 10),
    Column[Any]("What", lambda entry: f"{entry.event.capitalize()}. {entry.detail}"),
]


class ReportContext(QTabWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(usesScrollButtons=False, elideMode=Qt.TextElideMode.ElideRight)
        self.tabBar().setAccessibleName("About this report")
        self._tasks: list[Task] = []
        self._blind = False  # The codes of a patient's other reports would all but give an audited answer away.
        self.others = RecordTable[Result]("The patient's other reports", when_empty="No other reports")
        self.others.follow_tasks(
            session, lambda tasks: [wording.COLLECTED, *map(self._unless_blind, wording.answer_columns(tasks[:2]))]
        )
        self.others.keep_in_view()
        self.others.picked.connect(self._show_other)
        self.other_text, self.earlier = ReportText("Other report"), ReportText("Earlier versions")
        self.history = RecordTable[Any]("This report's history", _HISTORY, "Nothing to show")
        self.addTab(split((self.others, 2), (self.other_text, 3)), "")
        self.addTab(self.earlier, "")
        self.addTab(self.history, "History")

    def resizeEvent(self, event: QResizeEvent) -> None:
        """With no room for both, the other report's text goes before its codes."""
        super().resizeEvent(event)
        for at in range(1, self.others.rows.columnCount()):
            self.others.setColumnHidden(at, self.width() < characters(self, 52))
        self.others.keep_in_view()

    def show_detail(self, found: ReportDetail | None) -> None:
        was_blind, self._blind = self._blind, bool(found and found.result.blind)
        others, earlier, self._tasks = (found.others, found.earlier, found.tasks) if found else ([], [], [])
        if others != self.others.rows.records or self._blind != was_blind:  # Else keep the reader's place.
            self.others.rows.reset(others)
            self.others.pick(0)
        self.other_text.setVisible(bool(others))
        self.earlier.show_text("\n\n".join(f"Imported {at:%Y-%m-%d %H:%M}\n{text}" for at, text in earlier[::-1]))
        self.history.rows.reset(found.history if found and not self._blind else [])
        if not earlier and self.currentWidget() is self.earlier:
            self.setCurrentIndex(0)
        self.setTabText(0, f"Other reports ({len(others)})")
        self.setTabText(1, f"Earlier versions ({len(earlier)})")
        self.setTabVisible(1, bool(earlier))

    def turn_to(self, result: Result) -> None:
        """An amendment may be a mere addendum, with the diagnosis in the version before."""
        if result.versions > 1 and result.waiting:
            self.setCurrentWidget(self.earlier)

    def _unless_blind(self, column: Column[Result]) -> Column[Result]:
        return replace(column, text=lambda other: wording.HIDDEN if self._blind else column.text(other))

    def _show_other(self) -> None:
        other = self.others.current
        if other and not self._blind:
            self.other_text.show_result(other, self._tasks)
        else:
            self.other_text.show_text(other.report.text if other else "")
