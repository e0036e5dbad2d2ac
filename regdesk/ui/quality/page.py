"""How right the auto-coding is on this registry's own reports, and the log."""

from typing import Any

from PySide6.QtWidgets import QSpinBox, QTabWidget

from regdesk.domain.task import Task
from regdesk.domain.wording import counted
from regdesk.evaluation.audit import STANDARD, Audit
from regdesk.services.audit.sampling import Quality, draw_sample, quality
from regdesk.services.exports import export_log
from regdesk.services.review.browsing import recent_log
from regdesk.ui import dialogs, exports
from regdesk.ui.jobs import Worker
from regdesk.ui.quality.threshold_card import ThresholdCard
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button, combo_box, label, set_items
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, stretch_equally, vbox
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.record_table import RecordTable, TableColumn

_Trend = tuple[str, Audit]


class QualityPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Quality")
        self._task = combo_box("Question", self.refresh, 14)
        self.figure, self.verdict = label("", "figure"), label("", wrap=True)
        self.sample_size = QSpinBox(minimum=1, maximum=2000, suffix=" reports")
        self.sample_size.setAccessibleName("Sample size")
        self.sample_size.setValue(100)
        drawing = hbox(self.sample_size, button("&Draw an audit sample…", self._draw, "primary"), STRETCH)
        accuracy = vbox(label("Accuracy of auto-coded answers", "heading"), self.figure, self.verdict, STRETCH, drawing)
        self.threshold = ThresholdCard(session)
        cards = stretch_equally(hbox(frame(accuracy, "card", 12), self.threshold, spacing=10))
        self._months, self._labs = (
            RecordTable[_Trend](f"By {name.lower()}", _trend(name), "No audit yet") for name in ("Month", "Lab")
        )
        self._months.stretch_first_column()
        self._labs.stretch_first_column()
        self._log = RecordTable[Any]("Log", _LOG)
        tabs = QTabWidget()
        tabs.tabBar().setAccessibleName("Audits and log")
        tabs.addTab(frame(hbox(self._months, self._labs, spacing=10)), "Audits by month and lab")
        tabs.addTab(self._log, "Latest log entries")
        self.set_content(
            vbox(cards, tabs, stretch=tabs),
            self._task,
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
        set_items(self._task, [(task.title, task.name) for task in tasks], self._task.currentData())
        task = tasks[self._task.currentIndex()]
        self.session.read(
            Worker.LISTS, self, lambda workspace: quality(workspace, task), lambda found: self._show(task, found)
        )
        self.session.read(Worker.LISTS, self._log, recent_log, self._log.record_model.reset)
        self.threshold.show_task(task)

    def _show(self, task: Task, found: Quality) -> None:
        audit, nothing = found.overall, found.nothing_found
        self.figure.setText(f"At least {audit.lower_bound:.1%}" if audit.checked else "Unmeasured")
        lines = [
            audit.in_words()
            if audit.checked
            else "Accuracy here is unmeasured. Draw a sample, and code it blind under Review."
        ]
        if nothing.checked and task.nothing_found:
            right = nothing.checked - nothing.errors
            lines.append(f'"{task.classes[task.nothing_found]}": {right:,} of {nothing.checked:,} right.')
        needed = f"To show {STANDARD:.0%}, check {audit.more_needed:,} more with no error."
        lines.append(needed if audit.more_needed else f"That shows the {STANDARD:.0%} standard.")
        if found.waiting:
            lines.append(f"In Review now: {found.waiting:,}.")
        self.verdict.setText("\n".join(lines))
        self._months.record_model.reset(list(found.by_month.items()))
        self._labs.record_model.reset(list(found.by_lab.items()))

    def _draw(self) -> None:
        def drawn(count: int) -> None:
            self.session.status_message.emit(
                f"{counted(count, 'report')} sent to Review." if count else "No auto-coded report is left to draw."
            )
            self.session.data_changed.emit(None)

        size = self.sample_size.value()
        message = (
            "They go to Review with regdesk's answers hidden, and have no code in exports until you have coded them. "
            "A sample cannot be put back."
        )

        def accepted() -> None:
            self.session.run_long("Drawing the sample", lambda workspace, _: draw_sample(workspace, size), drawn)

        if self.session.check_idle():
            title = f"Draw {counted(size, 'auto-coded report')} at random?"
            dialogs.confirm(self, title, message, "Draw", accepted)


def _trend(title: str) -> list[TableColumn[_Trend]]:
    return [
        TableColumn(title, lambda trend: trend[0], 15),
        TableColumn("Checked", lambda trend: f"{trend[1].checked:,}", 7, numeric=True),
        TableColumn(
            "Wrong", lambda trend: f"{trend[1].errors:,}", 6, lambda trend: bool(trend[1].errors), numeric=True
        ),
        TableColumn("Accuracy", lambda trend: f"{trend[1].accuracy:.1%}", 8, numeric=True),
        TableColumn("At least", lambda trend: f"{trend[1].lower_bound:.1%}", 7, numeric=True),
    ]


_LOG = [
    TableColumn[Any]("When", lambda entry: f"{entry.at:%Y-%m-%d %H:%M:%S}", 18),
    TableColumn[Any]("Who", lambda entry: entry.user, 12),
    TableColumn[Any]("What", lambda entry: entry.event.capitalize(), 18),
    TableColumn[Any](
        "Report", lambda entry: "(erased)" if entry.report and entry.report_id is None else entry.report_id or "", 16
    ),
    TableColumn[Any]("Model", lambda entry: entry.model, 16),
    TableColumn[Any]("Details", lambda entry: entry.detail, 30),
]
