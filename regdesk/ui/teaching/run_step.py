"""Teaching in progress: how far it is, how long it has left, and how the model is coming on."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QProgressBar
from rich.progress import Progress as Clock

from regdesk.domain.errors import Cancelled
from regdesk.domain.progress import Progress, part
from regdesk.domain.study import Findings, Monitor
from regdesk.domain.wording import duration
from regdesk.operations import courses
from regdesk.operations.courses import Course
from regdesk.ui.desk import Desk
from regdesk.ui.teaching.step import Step, in_words
from regdesk.ui.widgets.basics import STRETCH, column, evenly, frame, label, row
from regdesk.ui.widgets.exhibits import LivePlot
from regdesk.ui.widgets.findings import load_plots

_SETTLING_SECONDS, _RECENT_SECONDS = 5, 300  # The time left is told from the recent pace, once there is one.
_RESUME = "Cancelled. You can resume from where it got to, now or another day."
_AGAIN = "Cancelled. You can start again, or go back and change a choice."
_MEANWHILE = "You can go on with Review meanwhile. Closing regdesk stops the teaching."


class RunStep(Step):
    finished = Signal(Findings, str)  # With the new model's version, if there is one.
    _measured = Signal(str, float, float)

    def __init__(self, desk: Desk) -> None:
        super().__init__("Teaching")
        self._desk, self._clock = desk, Clock(disable=True, speed_estimate_period=_RECENT_SECONDS)
        self._clock.add_task("", total=1)
        self.has_checkpoint, self.can_resume, self.note = False, False, ""
        self.doing, self.left, self.advice = label("", "heading", cut=True), label(), label(wrap=True)
        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setAccessibleName("Teaching progress")
        self.progress.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # So that a second Enter does not cancel.
        self.first_stop = self.progress
        self.loss, self.score = LivePlot(y_title="Loss"), LivePlot(y_title="Score")
        captions = ("Errors while learning (lower is better)", "Score on held-back patients (higher is better)")
        plots = column(
            evenly(row(*(label(caption, "heading") for caption in captions), spacing=12)),
            evenly(row(self.loss, self.score, spacing=12)),
        )
        plots.setStretch(1, 1)
        status = frame(column(row(self.doing, STRETCH, self.left), self.progress, self.advice), "card", 12)
        self.setLayout(column(status, plots, spacing=10, stretch=plots))
        desk.teaching.progressed.connect(self._show_progress, Qt.ConnectionType.QueuedConnection)
        self._measured.connect(self._plot, Qt.ConnectionType.QueuedConnection)

    def start(self, course: Course | None) -> None:
        """With none, it takes up the run that was stopped."""

        def work(progress: Progress) -> tuple[Findings, str]:
            assert workspace
            load_plots()
            monitor = Monitor(progress, self._measured.emit)
            try:
                return courses.teach(
                    workspace, course or courses.stopped_course(workspace, part(progress, 0, 0)), monitor
                )
            finally:
                self.has_checkpoint = courses.was_stopped(workspace)

        def stopped(error: Exception) -> None:
            self.can_resume, self.note = self.has_checkpoint and (not course or course.recipe.fine_tunes), "stopped"
            self.doing.setText("Stopped. The active model is unchanged.")
            self.left.clear()
            cancelled = _RESUME if self.can_resume else _AGAIN
            self.advice.setText(cancelled if isinstance(error, Cancelled) else in_words(self._desk, error))
            self.changed.emit()

        workspace = self._desk.workspace
        self._clock.reset(self._clock.task_ids[0])
        if not self.can_resume:
            self.loss.clear()
            self.score.clear()
        self.advice.setText(_MEANWHILE)
        self._desk.teaching.run_long("Starting", work, lambda got: self.finished.emit(*got), stopped)

    def _show_progress(self, doing: str, fraction: float) -> None:
        if not self._desk.teaching.busy:
            return
        fraction, timer = max(fraction, 0), self._clock.tasks[0]
        if not 0 <= fraction - timer.completed < 0.1:  # Starting again, or skipping what a checkpoint holds.
            self._clock.reset(timer.id)
            timer.completed = fraction
        self._clock.update(timer.id, completed=fraction)
        seconds = timer.time_remaining if (timer.elapsed or 0) > _SETTLING_SECONDS else None
        self.doing.setText(doing)
        self.left.setText(f"{fraction:.0%}" + (f", {duration(seconds)} left" if seconds else ""))
        self.progress.setValue(int(fraction * 1000))
        if self.note != (note := f"{fraction:.0%}"):
            self.note = note
            self.changed.emit()

    def _plot(self, series: str, epoch: float, value: float) -> None:
        plot = self.loss if "loss" in series.casefold() else self.score
        if series in plot.points and epoch <= plot.points[series][0][-1]:  # The next method or fold has begun.
            plot.clear()
        plot.add(series, epoch, value)
