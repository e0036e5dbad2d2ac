"""Every report, to search, read and correct."""

from regdesk.domain.result import Result
from regdesk.ui import exports, wording
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import button, column, split
from regdesk.ui.widgets.report.list_page import ReportListPage


class ReportsPage(ReportListPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Reports", False)
        self.table.follow_tasks(
            session, lambda tasks: [wording.REPORT, wording.COLLECTED, *wording.answer_columns(tasks, wording.STANDING)]
        )
        work = split((self.table, 5), (self.beside_list, 7))
        self.lay_out(
            column(self.filters, work, stretch=work),
            button("E&xport…", lambda: exports.export_results(self, session, self.filters.filter)),
            when_empty="Every report that you import will be here, to search, read and correct.",
        )

    def show_report(self, result: Result) -> None:
        """Among its patient's others."""
        self.filters.reset(search=result.report.patient_id)
        self.table.rows.reset([result])
        self.table.pick(0)
        self.refresh()
