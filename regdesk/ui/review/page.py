"""The queue of reports that need a person. One key is one decision."""

from collections.abc import Callable
from functools import partial

from regdesk.domain.result import Result
from regdesk.domain.task import Task
from regdesk.domain.wording import counted
from regdesk.ui import exports, wording
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import button, column, keyed_button, split
from regdesk.ui.widgets.report.answer_panel import ALL_KEYS
from regdesk.ui.widgets.report.list_page import ReportListPage
from regdesk.ui.widgets.table import Column

_ALL_DONE = "Export the results (Ctrl+E), or draw an audit sample on the Quality page."


class ReviewPage(ReportListPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Review", True, keyed_button("Skip (Space)", lambda: self._skip()))
        self.table.follow_tasks(
            session, lambda tasks: [wording.REPORT, *wording.answer_columns(tasks[:2]), *_more(tasks[2:])]
        )
        self.table.keep_in_view()
        work = split((self.table, 3), (self.beside_list, 10))
        self.lay_out(
            column(self.filters, work, stretch=work),
            button("E&xport the queue…", lambda: exports.export_queue(self, session, self.filters.filter)),
            button("Import &decisions…", lambda: exports.import_decisions(self, session)),
            when_empty="Reports that regdesk is not sure of will wait here for you.",
        )
        for key in ALL_KEYS:
            self.shortcut(key, work, partial(self._press, partial(self.pane.press, key)))
        for key in ("Return", "Enter"):
            self.shortcut(key, work, partial(self._press, self.pane.accept))
        self.shortcut("Space", work, partial(self._press, self._skip))
        session.counted.connect(self.show_whether_empty)

    def belongs(self, result: Result) -> bool:
        return result.waiting

    def show_count(self, count: int) -> None:
        self.subtitle.setText(f"{counted(count, 'report')}, likely metastases and cancers first" if count else "")

    def _press(self, act: Callable[[], None]) -> None:
        if self.pane.context.isAncestorOf(self.focusWidget()):  # The key may be meant for one of the other reports.
            self.table.setFocus()
            self.pane.ignore(
                f"Not saved: the keys are for {self.pane.title.text()}, above. Press again if you meant it."
            )
        else:
            act()

    def _skip(self) -> None:
        following = self.table.currentIndex().row() + 1
        if following < len(self.table.rows.records):
            self.table.pick(following)
        elif following:
            self.table.pick(0)
            self.session.said.emit("That was the last report in the list. This is the first.")

    def show_whether_empty(self) -> None:
        if filtered_out := self.session.overview.waiting:
            self.nothing.say("search", "Nothing here needs review", "The filters hide the rest of the queue.")
        else:
            self.nothing.say("done", "Nothing needs review", _ALL_DONE)
        self.unfilter.setVisible(bool(filtered_out))
        super().show_whether_empty()


def _more(tasks: list[Task]) -> list[Column[Result]]:
    """The queue is too narrow for a column each, so it counts the further answers that wait."""

    def waiting(result: Result) -> str:
        count = sum(bool(answer.reason) for task in tasks if (answer := result.answers.get(task.name)))
        return f"{count}?" if count else ""

    return [Column("More", waiting, 5, lambda _: True)] if tasks else []
