"""Every report, to search, read and correct."""

from regdesk.ui import transfers, wording
from regdesk.ui.desk import Desk
from regdesk.ui.pages.report_list import ReportListPage
from regdesk.ui.widgets.basics import button, column, split


class ReportsPage(ReportListPage):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Reports", False)
        self.table.follow_tasks(
            desk, lambda tasks: [wording.REPORT, wording.COLLECTED, *wording.answer_columns(tasks, wording.STANDING)]
        )
        content = column(self.filters, split((self.table, 2), (self.pane, 3)))
        content.setStretch(1, 1)
        self.lay_out(
            content,
            button("Export…", lambda: transfers.export_results(self, desk, self.filters.filter)),
            when_empty="Every report that you import will be here, to search, read and correct.",
        )
