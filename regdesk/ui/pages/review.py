"""The queue of reports that need a person. One key is one decision."""

from functools import partial

from PySide6.QtWidgets import QStackedLayout

from regdesk.domain.result import Result
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.ui import transfers, wording
from regdesk.ui.desk import Desk
from regdesk.ui.pages.report_list import ReportListPage
from regdesk.ui.widgets.answer_panel import KEYS
from regdesk.ui.widgets.basics import button, centered, column, counted, frame, label, split


class ReviewPage(ReportListPage):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Review", True, button("Skip for now (Space)", lambda: self._skip()))
        self.table.set_columns(
            [wording.REPORT, wording.answer_column(TUMOR_GROUP, "Group"), wording.answer_column(METASTASIS, "Mets")]
        )
        self._all_done, self._advice = label("", "title"), label("", "quiet")
        self._faces_of_work = QStackedLayout()
        self._faces_of_work.addWidget(self.pane)
        self._faces_of_work.addWidget(frame(centered(self._all_done, self._advice)))
        work = split((self.table, 3), (frame(self._faces_of_work), 10))
        content = column(self.filters, work)
        content.setStretch(1, 1)
        self.lay_out(
            content,
            button("Export the queue…", lambda: transfers.export_queue(self, desk, self.filters.filter)),
            button("Import decisions…", lambda: transfers.import_decisions(self, desk)),
            when_empty="Reports that regdesk is not sure of will wait here for you.",
        )
        for task, keys in KEYS.items():
            for code, key in keys.items():
                self.shortcut(key, work, partial(self.pane.decide, {task: code}))
        for key in ("Return", "Enter"):
            self.shortcut(key, work, self.pane.accept)
        self.shortcut("Space", work, self._skip)
        self.table.picked.connect(self._show_whether_done)
        self.table.loaded.connect(self._show_whether_done)
        desk.counted.connect(self._show_whether_done)

    def belongs(self, result: Result) -> bool:
        return result.waiting

    def show_count(self, count: int) -> None:
        self.subtitle.setText(f"{counted(count, 'report')}, likely metastases and cancers first" if count else "")

    def _skip(self) -> None:
        following = self.table.currentIndex().row() + 1
        if following < len(self.table.rows.records):
            self.table.pick(following)
        else:
            self.desk.said.emit("That is the last report in the list. Home goes back to the first.")

    def _show_whether_done(self) -> None:
        filtered_out = self.desk.overview.waiting
        self._all_done.setText("Nothing here needs review" if filtered_out else "Nothing needs review")
        self._advice.setText(
            "Clear the filters to see the rest."
            if filtered_out
            else "Export the results (Ctrl+E), or draw an audit sample on the Quality page."
        )
        self._faces_of_work.setCurrentIndex(int(not self.table.rows.records))
