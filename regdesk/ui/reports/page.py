"""The Reports page."""

from regdesk.domain.result import Result
from regdesk.ui import erasing, exports
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button
from regdesk.ui.widgets.layouts import splitter, vbox
from regdesk.ui.widgets.report.columns import (
    COLLECTED_COLUMN,
    PATIENT_COLUMN,
    REPORT_COLUMN,
    STATUS_COLUMN,
    answer_columns,
)
from regdesk.ui.widgets.report.list_page import ReportListPage


class ReportsPage(ReportListPage):
    """Every stored report, to search, read and correct."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Reports", False)
        self.table.bind_task_columns(
            session,
            lambda tasks: [REPORT_COLUMN, PATIENT_COLUMN, COLLECTED_COLUMN, *answer_columns(tasks, STATUS_COLUMN)],
        )
        panes = splitter((self.table, 13), (self.detail_area, 15))
        self.set_content(
            vbox(self.filters, panes, stretch=panes),
            button("E&rase this report…", self._erase_current),
            button("E&xport…", lambda: exports.export_results(self, session, self.filters.filter)),
            empty_text="Every report that you import will be here, to search, read and correct.",
        )

    def show_report(self, result: Result) -> None:
        """Makes this report current, in a list of its patient's reports."""
        self.filters.reset(search=result.report.patient or result.report.name)
        self.table.record_model.reset([result])
        self.table.set_current_row(0)
        self.refresh()

    def _erase_current(self) -> None:
        if self.pane.result:
            erasing.erase_report(self, self.session, self.pane.result)
