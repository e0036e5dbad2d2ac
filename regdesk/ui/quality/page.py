"""The Quality page."""

from typing import Any

from PySide6.QtWidgets import QSpinBox, QTabWidget

from regdesk.domain.task import Task
from regdesk.domain.wording import counted
from regdesk.evaluation.audit import STANDARD, Audit
from regdesk.services.audit.sampling import Quality, draw_sample, quality
from regdesk.services.exports import export_log
from regdesk.services.review.browsing import recent_log
from regdesk.ui import exports
from regdesk.ui.jobs import Worker
from regdesk.ui.quality.threshold_card import ThresholdCard
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button, combo_box, label, set_items
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, stretch_equally, vbox
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.record_table import RecordTable, TableColumn

_AuditRow = tuple[str, Audit]  # A month or a lab, and its audit.


class QualityPage(Page):
    """Shows one task's audited accuracy, overall and by month and lab, its threshold, and the latest log entries."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Quality")
        self._task_box = combo_box("Question", self.refresh, 14)
        self.accuracy_label, self.explanation = label("", "figure"), label("", wrap=True)
        self.sample_size = QSpinBox(minimum=1, maximum=2000, suffix=" reports")
        self.sample_size.setAccessibleName("Sample size")
        self.sample_size.setValue(100)
        sample_row = hbox(self.sample_size, button("&Draw an audit sample…", self._confirm_sample, "primary"), STRETCH)
        accuracy = vbox(
            label("Accuracy of auto-coded answers", "heading"),
            self.accuracy_label,
            self.explanation,
            STRETCH,
            sample_row,
        )
        self.threshold = ThresholdCard(session)
        cards = stretch_equally(hbox(frame(accuracy, "card", 12), self.threshold, spacing=10))
        self._months, self._labs = (
            RecordTable[_AuditRow](f"By {name.lower()}", _audit_columns(name), "No audit yet")
            for name in ("Month", "Lab")
        )
        self._months.stretch_first_column()
        self._labs.stretch_first_column()
        self._log = RecordTable[Any]("Log", _LOG_COLUMNS)
        tabs = QTabWidget()
        tabs.tabBar().setAccessibleName("Audits and log")
        tabs.addTab(frame(hbox(self._months, self._labs, spacing=10)), "Audits by month and lab")
        tabs.addTab(self._log, "Latest log entries")
        self.set_content(
            vbox(cards, tabs, stretch=tabs),
            self._task_box,
            button(
                "E&xport the whole log…",
                lambda: exports.save_table(
                    self, session, "log", lambda workspace, path, _: export_log(workspace, path)
                ),
            ),
            empty_text="Here you will measure how right the auto-coding is on your own reports.",
        )
        self.initial_focus = self.sample_size
        session.cleared.connect(self._log.clear)

    def refresh(self) -> None:
        tasks = self.session.overview.tasks
        set_items(self._task_box, [(task.title, task.name) for task in tasks], self._task_box.currentData())
        task = tasks[self._task_box.currentIndex()]
        self.session.read(
            Worker.LISTS, self, lambda workspace: quality(workspace, task), lambda results: self._show(task, results)
        )
        self.session.read(Worker.LISTS, self._log, recent_log, self._log.record_model.reset)
        self.threshold.show_task(task)

    def _show(self, task: Task, results: Quality) -> None:
        audit, nothing_found = results.overall, results.nothing_found
        self.accuracy_label.setText(f"At least {audit.lower_bound:.1%}" if audit.checked else "Unmeasured")
        lines = [
            audit.in_words()
            if audit.checked
            else "Accuracy here is unmeasured. Draw a sample, and code it blind under Review."
        ]
        if nothing_found.checked and task.nothing_found:
            right = nothing_found.checked - nothing_found.errors
            lines.append(f'"{task.classes[task.nothing_found]}": {right:,} of {nothing_found.checked:,} right.')
        needed = f"To show {STANDARD:.0%}, check {audit.more_needed:,} more with no error."
        lines.append(needed if audit.more_needed else f"That shows the {STANDARD:.0%} standard.")
        if results.waiting:
            lines.append(f"In Review now: {results.waiting:,}.")
        self.explanation.setText("\n".join(lines))
        self._months.record_model.reset(list(results.by_month.items()))
        self._labs.record_model.reset(list(results.by_lab.items()))

    def _confirm_sample(self) -> None:
        def on_drawn(count: int) -> None:
            self.session.status_message.emit(
                f"{counted(count, 'report')} sent to Review." if count else "No auto-coded report is left to draw."
            )
            self.session.data_changed.emit(None)

        size = self.sample_size.value()
        message = (
            "They go to Review with regdesk's answers hidden, and have no code in exports until you have coded them. "
            "A sample cannot be put back."
        )

        def on_accept() -> None:
            self.session.run_long("Drawing the sample", lambda workspace, _: draw_sample(workspace, size), on_drawn)

        if self.session.check_idle():
            title = f"Draw {counted(size, 'auto-coded report')} at random?"
            dialogs.confirm(self, title, message, "Draw", on_accept)


def _audit_columns(title: str) -> list[TableColumn[_AuditRow]]:
    return [
        TableColumn(title, lambda row: row[0], 15),
        TableColumn("Checked", lambda row: f"{row[1].checked:,}", 7, numeric=True),
        TableColumn("Wrong", lambda row: f"{row[1].errors:,}", 6, lambda row: bool(row[1].errors), numeric=True),
        TableColumn("Accuracy", lambda row: f"{row[1].accuracy:.1%}", 8, numeric=True),
        TableColumn("At least", lambda row: f"{row[1].lower_bound:.1%}", 7, numeric=True),
    ]


_LOG_COLUMNS = [
    TableColumn[Any]("When", lambda entry: f"{entry.at:%Y-%m-%d %H:%M:%S}", 18),
    TableColumn[Any]("Who", lambda entry: entry.user, 12),
    TableColumn[Any]("What", lambda entry: entry.event.capitalize(), 18),
    TableColumn[Any](
        "Report", lambda entry: "(erased)" if entry.report and entry.report_id is None else entry.report_id or "", 16
    ),
    TableColumn[Any]("Model", lambda entry: entry.model, 16),
    TableColumn[Any]("Details", lambda entry: entry.detail, 30),
]
