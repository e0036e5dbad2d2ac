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
from regdesk.ui.jobs import Lane
from regdesk.ui.quality.threshold_card import ThresholdCard
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import STRETCH, button, column, combo, evenly, fill, frame, label, row
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.table import Column, RecordTable

_Trend = tuple[str, Audit]


class QualityPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Quality")
        self._task = combo("Question", self.refresh, 14)
        self.figure, self.verdict = label("", "figure"), label("", wrap=True)
        self.sample_size = QSpinBox(minimum=1, maximum=2000, suffix=" reports")
        self.sample_size.setAccessibleName("Sample size")
        self.sample_size.setValue(100)
        drawing = row(self.sample_size, button("&Draw an audit sample…", self._draw, "primary"), STRETCH)
        accuracy = column(
            label("Accuracy of auto-coded answers", "heading"), self.figure, self.verdict, STRETCH, drawing
        )
        self.threshold = ThresholdCard(session)
        cards = evenly(row(frame(accuracy, "card", 12), self.threshold, spacing=10))
        self._months, self._labs = (
            RecordTable[_Trend](f"By {name.lower()}", _trend(name), "No audit yet") for name in ("Month", "Lab")
        )
        self._months.keep_in_view()
        self._labs.keep_in_view()
        self._log = RecordTable[Any]("Log", _LOG)
        tabs = QTabWidget()
        tabs.tabBar().setAccessibleName("Audits and log")
        tabs.addTab(frame(row(self._months, self._labs, spacing=10)), "Audits by month and lab")
        tabs.addTab(self._log, "Latest log entries")
        self.lay_out(
            column(cards, tabs, stretch=tabs),
            self._task,
            button(
                "E&xport the whole log…",
                lambda: exports.save(self, session, "log", lambda store, path, _: export_log(store, path)),
            ),
            when_empty="Here you will measure how right the auto-coding is on your own reports.",
        )
        self.first_stop = self.sample_size
        session.emptied.connect(self._log.empty)

    def refresh(self) -> None:
        tasks = self.session.overview.tasks
        fill(self._task, [(task.title, task.name) for task in tasks], self._task.currentData())
        task = tasks[self._task.currentIndex()]
        self.session.ask(Lane.LISTS, self, lambda store: quality(store, task), lambda found: self._show(task, found))
        self.session.ask(Lane.LISTS, self._log, recent_log, self._log.rows.reset)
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
        self._months.rows.reset(list(found.by_month.items()))
        self._labs.rows.reset(list(found.by_lab.items()))

    def _draw(self) -> None:
        def drawn(count: int) -> None:
            self.session.said.emit(
                f"{counted(count, 'report')} sent to Review." if count else "No auto-coded report is left to draw."
            )
            self.session.changed.emit(None)

        size = self.sample_size.value()
        message = (
            "They go to Review with regdesk's answers hidden, and have no code in exports until you have coded them. "
            "A sample cannot be put back."
        )

        def accepted() -> None:
            self.session.run_long("Drawing the sample", lambda store, _: draw_sample(store, size), drawn)

        if self.session.is_free():
            title = f"Draw {counted(size, 'auto-coded report')} at random?"
            dialogs.confirm(self, title, message, "Draw", accepted)


def _trend(title: str) -> list[Column[_Trend]]:
    return [
        Column(title, lambda trend: trend[0], 15),
        Column("Checked", lambda trend: f"{trend[1].checked:,}", 7, figures=True),
        Column("Wrong", lambda trend: f"{trend[1].errors:,}", 6, lambda trend: bool(trend[1].errors), figures=True),
        Column("Accuracy", lambda trend: f"{trend[1].accuracy:.1%}", 8, figures=True),
        Column("At least", lambda trend: f"{trend[1].lower_bound:.1%}", 7, figures=True),
    ]


_LOG = [
    Column[Any]("When", lambda entry: f"{entry.at:%Y-%m-%d %H:%M:%S}", 18),
    Column[Any]("Who", lambda entry: entry.user, 12),
    Column[Any]("What", lambda entry: entry.event.capitalize(), 18),
    Column[Any](
        "Report", lambda entry: "(erased)" if entry.report and entry.report_id is None else entry.report_id or "", 16
    ),
    Column[Any]("Model", lambda entry: entry.model, 16),
    Column[Any]("Details", lambda entry: entry.detail, 30),
]
