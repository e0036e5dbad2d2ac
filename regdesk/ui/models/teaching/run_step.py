"""The wizard's step "Teaching"."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QProgressBar
from rich.progress import Progress as ProgressTimer

from regdesk.domain.errors import Cancelled
from regdesk.domain.progress import Monitor, Progress, part
from regdesk.domain.wording import duration
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.services.training import workspace_runs
from regdesk.services.training.workspace_runs import TrainingRequest
from regdesk.ui.models.teaching.step import WizardStep, error_text
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import label
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, stretch_equally, vbox
from regdesk.ui.widgets.plots import LivePlot, preload_plotting

_MIN_SECONDS_FOR_ESTIMATE, _SPEED_WINDOW_SECONDS = 5, 300
_CANCELLED_CAN_RESUME = "Cancelled. You can resume from where it got to, now or another day."
_CANCELLED = "Cancelled. You can start again, or go back and change a choice."
_WHILE_RUNNING = "You can go on with Review meanwhile. Closing regdesk stops the teaching."


class RunStep(WizardStep):
    """Runs the training, and shows its progress, the time left, and live plots of the loss and the validation score.

    `badge` is the progress in a word, for the sidebar.
    """

    finished = Signal(EvaluationReport, str)  # With the new model's version, if there is one.
    _measured = Signal(str, float, float)  # A series' name, the epoch and the value, from the job's thread.

    def __init__(self, session: Session) -> None:
        super().__init__("Teaching")
        self._session, self._timer = session, ProgressTimer(disable=True, speed_estimate_period=_SPEED_WINDOW_SECONDS)
        self._timer.add_task("", total=1)
        self.has_checkpoint, self.can_resume, self.badge = False, False, ""
        self.step_label, self.time_left, self.advice = label("", "heading", elide=True), label(), label(wrap=True)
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
        status = frame(vbox(hbox(self.step_label, STRETCH, self.time_left), self.progress, self.advice), "card", 12)
        self.setLayout(vbox(status, plots, spacing=10, stretch=plots))
        session.teaching_jobs.progressed.connect(self._show_progress, Qt.ConnectionType.QueuedConnection)
        self._measured.connect(self._plot, Qt.ConnectionType.QueuedConnection)

    def start(self, request: TrainingRequest | None) -> None:
        """Starts training in the background. With None for `request`, it resumes the workspace's stopped run."""

        def work(progress: Progress) -> tuple[EvaluationReport, str]:
            assert workspace
            preload_plotting()
            monitor = Monitor(progress, self._measured.emit)
            try:
                return workspace_runs.teach(
                    workspace, request or workspace_runs.stopped_request(workspace, part(progress, 0, 0)), monitor
                )
            finally:
                self.has_checkpoint = workspace_runs.was_stopped(workspace)

        def on_stopped(error: Exception) -> None:
            self.can_resume, self.badge = self.has_checkpoint and (not request or request.config.fine_tunes), "stopped"
            self.step_label.setText("Stopped. The active model is unchanged.")
            self.time_left.clear()
            cancelled = _CANCELLED_CAN_RESUME if self.can_resume else _CANCELLED
            self.advice.setText(cancelled if isinstance(error, Cancelled) else error_text(self._session, error))
            self.changed.emit()

        workspace = self._session.workspace
        self._timer.reset(self._timer.task_ids[0])
        if not self.can_resume:
            self.loss.clear()
            self.score.clear()
        self.advice.setText(_WHILE_RUNNING)
        self._session.teaching_jobs.run_long("Starting", work, lambda result: self.finished.emit(*result), on_stopped)

    def _show_progress(self, step: str, fraction: float) -> None:
        if not self._session.teaching_jobs.busy:
            return
        fraction, timed_task = max(fraction, 0), self._timer.tasks[0]
        if not 0 <= fraction - timed_task.completed < 0.1:  # Starting again, or skipping what a checkpoint holds.
            self._timer.reset(timed_task.id)
            timed_task.completed = fraction
        self._timer.update(timed_task.id, completed=fraction)
        seconds = timed_task.time_remaining if (timed_task.elapsed or 0) > _MIN_SECONDS_FOR_ESTIMATE else None
        self.step_label.setText(step)
        self.time_left.setText(f"{fraction:.0%}" + (f", {duration(seconds)} left" if seconds else ""))
        self.progress.setValue(int(fraction * 1000))
        if self.badge != (badge := f"{fraction:.0%}"):
            self.badge = badge
            self.changed.emit()

    def _plot(self, series: str, epoch: float, value: float) -> None:
        plot = self.loss if "loss" in series.casefold() else self.score
        if series in plot.points and epoch <= plot.points[series][0][-1]:  # The next method or fold has begun.
            plot.clear()
        plot.add_point(series, epoch, value)
