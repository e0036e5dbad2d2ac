"""Teaching in progress: how far it is, how long it has left, and how the model is coming on."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QProgressBar
from rich.progress import Progress as Clock

from regdesk.domain.errors import Cancelled
from regdesk.domain.progress import Monitor, Progress, part
from regdesk.domain.wording import duration
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.services.training import workspace_runs
from regdesk.services.training.workspace_runs import TrainingRequest
from regdesk.ui.session import Session
from regdesk.ui.teaching.step import WizardStep, in_words
from regdesk.ui.widgets.controls import label
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, stretch_equally, vbox
from regdesk.ui.widgets.plots import LivePlot, preload_plotting

_SETTLING_SECONDS, _RECENT_SECONDS = 5, 300  # The time left is told from the recent pace, once there is one.
_RESUME = "Cancelled. You can resume from where it got to, now or another day."
_AGAIN = "Cancelled. You can start again, or go back and change a choice."
_MEANWHILE = "You can go on with Review meanwhile. Closing regdesk stops the teaching."


class RunStep(WizardStep):
    finished = Signal(EvaluationReport, str)  # With the new model's version, if there is one.
    _measured = Signal(str, float, float)

    def __init__(self, session: Session) -> None:
        super().__init__("Teaching")
        self._session, self._clock = session, Clock(disable=True, speed_estimate_period=_RECENT_SECONDS)
        self._clock.add_task("", total=1)
        self.has_checkpoint, self.can_resume, self.note = False, False, ""
        self.doing, self.left, self.advice = label("", "heading", elide=True), label(), label(wrap=True)
        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setAccessibleName("Teaching progress")
        self.progress.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # So that a second Enter does not cancel.
        self.initial_focus = self.progress
        self.loss, self.score = LivePlot(y_title="Loss"), LivePlot(y_title="Score")
        captions = ("Errors while learning (lower is better)", "Score on held-back patients (higher is better)")
        plots = vbox(
            stretch_equally(hbox(*(label(caption, "heading") for caption in captions), spacing=12)),
            stretch_equally(hbox(self.loss, self.score, spacing=12)),
        )
        plots.setStretch(1, 1)
        status = frame(vbox(hbox(self.doing, STRETCH, self.left), self.progress, self.advice), "card", 12)
        self.setLayout(vbox(status, plots, spacing=10, stretch=plots))
        session.teaching_jobs.progressed.connect(self._show_progress, Qt.ConnectionType.QueuedConnection)
        self._measured.connect(self._plot, Qt.ConnectionType.QueuedConnection)

    def start(self, course: TrainingRequest | None) -> None:
        """With none, it takes up the run that was stopped."""

        def work(progress: Progress) -> tuple[EvaluationReport, str]:
            assert workspace
            preload_plotting()
            monitor = Monitor(progress, self._measured.emit)
            try:
                return workspace_runs.teach(
                    workspace, course or workspace_runs.stopped_request(workspace, part(progress, 0, 0)), monitor
                )
            finally:
                self.has_checkpoint = workspace_runs.was_stopped(workspace)

        def stopped(error: Exception) -> None:
            self.can_resume, self.note = self.has_checkpoint and (not course or course.config.fine_tunes), "stopped"
            self.doing.setText("Stopped. The active model is unchanged.")
            self.left.clear()
            cancelled = _RESUME if self.can_resume else _AGAIN
            self.advice.setText(cancelled if isinstance(error, Cancelled) else in_words(self._session, error))
            self.changed.emit()

        workspace = self._session.workspace
        self._clock.reset(self._clock.task_ids[0])
        if not self.can_resume:
            self.loss.clear()
            self.score.clear()
        self.advice.setText(_MEANWHILE)
        self._session.teaching_jobs.run_long("Starting", work, lambda got: self.finished.emit(*got), stopped)

    def _show_progress(self, doing: str, fraction: float) -> None:
        if not self._session.teaching_jobs.busy:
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
        plot.add_point(series, epoch, value)
