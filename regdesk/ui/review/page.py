"""The Review page."""

from collections.abc import Callable
from functools import partial

from regdesk.domain.result import Result
from regdesk.domain.task import Task
from regdesk.domain.wording import counted
from regdesk.ui.review import actions
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import add_shortcut, button, shortcut_button
from regdesk.ui.widgets.layouts import splitter, vbox
from regdesk.ui.widgets.record_table import TableColumn
from regdesk.ui.widgets.report.answer_keys import ALL_KEYS
from regdesk.ui.widgets.report.columns import REPORT_COLUMN, answer_columns
from regdesk.ui.widgets.report.list_page import ReportListPage

_ALL_DONE = "Export the results (Ctrl+E), or draw an audit sample on the Quality page."


class ReviewPage(ReportListPage):
    """The queue of reports that wait for review, beside the current one. Each key makes one decision."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Review", True, shortcut_button("Skip (Space)", lambda: self._skip()))
        self.table.bind_task_columns(
            session, lambda tasks: [REPORT_COLUMN, *answer_columns(tasks[:2]), *_more_tasks_column(tasks[2:])]
        )
        self.table.stretch_first_column()
        panes = splitter((self.table, 3), (self.detail_area, 10))
        self.set_content(
            vbox(self.filters, panes, stretch=panes),
            button("E&xport the queue…", lambda: actions.export_queue(self, session, self.filters.filter)),
            button("Import &decisions…", lambda: actions.import_decisions(self, session)),
            empty_text="Reports that regdesk is not sure of will wait here for you.",
        )
        for key in ALL_KEYS:
            add_shortcut(key, panes, partial(self._on_key, partial(self.pane.press_key, key)))
        for key in ("Return", "Enter"):
            add_shortcut(key, panes, partial(self._on_key, self.pane.accept_suggestions))
        add_shortcut("Space", panes, partial(self._on_key, self._skip))
        session.overview_changed.connect(self.update_empty_state)

    def stays_listed(self, result: Result) -> bool:
        return result.waiting

    def show_count(self, count: int) -> None:
        self.subtitle.setText(f"{counted(count, 'report')}, likely metastases and cancers first" if count else "")

    def _on_key(self, action: Callable[[], None]) -> None:
        if self.pane.context.isAncestorOf(self.focusWidget()):  # The key may be meant for one of the other reports.
            self.table.setFocus()
            self.pane.reject_input(
                f"Not saved: the keys are for {self.pane.title.text()}, above. Press again if you meant it."
            )
        else:
            action()

    def _skip(self) -> None:
        next_row = self.table.currentIndex().row() + 1
        if next_row < len(self.table.records):
            self.table.set_current_row(next_row)
        elif next_row:
            self.table.set_current_row(0)
            self.session.status_message.emit("That was the last report in the list. This is the first.")

    def update_empty_state(self) -> None:
        if filtered_out := self.session.overview.waiting:
            self.empty_state.set_content(
                "search", "Nothing here needs review", "The filters hide the rest of the queue."
            )
        else:
            self.empty_state.set_content("done", "Nothing needs review", _ALL_DONE)
        self.clear_filters_button.setVisible(bool(filtered_out))
        super().update_empty_state()


def _more_tasks_column(tasks: list[Task]) -> list[TableColumn[Result]]:
    """One column that counts the undecided answers of `tasks`, since the queue is too narrow for a column each."""

    def waiting(result: Result) -> str:
        count = sum(bool(answer.reason) for task in tasks if (answer := result.answers.get(task.name)))
        return f"{count}?" if count else ""

    return [TableColumn("More", waiting, 5, lambda _: True)] if tasks else []
