"""The card that sets a task's confidence threshold."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSlider

from regdesk.domain.task import TUMOR_GROUP, Task
from regdesk.domain.wording import counted
from regdesk.services.audit.thresholds import (
    CANDIDATES,
    ThresholdEstimate,
    apply_threshold,
    current_threshold,
    threshold_caveat,
    threshold_estimates,
)
from regdesk.ui.jobs import Worker
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button, label
from regdesk.ui.widgets.layouts import STRETCH, hbox, vbox


class ThresholdCard(QFrame):
    """A slider over the candidate thresholds, with each one's review load and estimated accuracy.

    Nothing changes until the user presses Apply, and confirms.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._session, self._task = session, TUMOR_GROUP
        self._estimates: list[ThresholdEstimate] = []
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(CANDIDATES) - 1)
        self.slider.setPageStep(2)
        self.slider.setAccessibleName("How sure regdesk must be")
        self.slider.valueChanged.connect(self._show_estimate)
        self._threshold, self.review_share, self.accuracy = (label("", "figure") for _ in range(3))
        self._current_setting, self._effect = label("", "quiet"), label("", wrap=True)
        self._caveat = label("", wrap=True)
        self._caveat.hide()
        self._apply_button = button("&Apply…", self._confirm)
        captions = ("sure, at least", "sent for review", "estimated right, of the rest")
        figures = zip((self._threshold, self.review_share, self.accuracy), captions, strict=True)
        layout = vbox(
            hbox(label("How sure regdesk must be", "heading"), STRETCH, self._current_setting),
            hbox(*(vbox(figure, label(caption, "quiet"), spacing=0) for figure, caption in figures)),
            hbox(label("Less review", "quiet"), self.slider, label("Fewer errors", "quiet")),
            self._caveat,
            STRETCH,
            hbox(self._effect, self._apply_button, stretch=self._effect),
        )
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)

    def show_task(self, task: Task) -> None:
        """Loads the task's estimates, and moves the slider to the threshold in force, or to the nearest in effect."""

        def on_loaded(values: tuple[float | None, str, list[ThresholdEstimate]]) -> None:
            current, caveat, self._estimates = values
            self._caveat.setText(caveat)
            self._caveat.setVisible(bool(caveat))
            self._task = task
            self._current_setting.setText("In force: " + (f"{current:.1%}" if current else "the model's own setting"))
            nearest = min(
                self._estimates,
                key=lambda each: (each.threshold != current, each.into_review + each.out_of_review, -each.threshold),
            )
            self.slider.setValue(self._estimates.index(nearest))
            self._show_estimate()

        self._estimates = []
        self._apply_button.setEnabled(False)
        self._session.read(
            Worker.COUNTS,
            self,
            lambda workspace: (
                current_threshold(workspace, task),
                threshold_caveat(workspace, task),
                threshold_estimates(workspace, task),
            ),
            on_loaded,
        )

    def _show_estimate(self) -> None:
        if not self._estimates:
            return
        estimate = self._estimates[self.slider.value()]
        self._threshold.setText(f"{estimate.threshold:.1%}")
        self.review_share.setText(f"{estimate.review_share:.0%}")
        self.accuracy.setText("Unmeasured" if estimate.accuracy is None else f"{estimate.accuracy:.1%}")
        moved = f"{counted(estimate.into_review, 'answer')} to review, and take {estimate.out_of_review:,} out"
        self._effect.setText(f"This would send {moved}.")
        self._apply_button.setEnabled(True)

    def _confirm(self) -> None:
        task, threshold = self._task, self._estimates[self.slider.value()].threshold
        message = (
            f"{self._effect.text()} It holds for later imports too. No decision changes. "
            "If it lets more through, earlier audit samples stop counting, since they do not cover those reports."
        )

        def on_applied(_: object) -> None:
            self._session.status_message.emit(f"regdesk now auto-codes {task.title.lower()} from {threshold:.1%} sure.")
            self._session.data_changed.emit(None)

        def on_accept() -> None:
            self._session.run_long(
                "Applying the threshold",
                lambda workspace, progress: apply_threshold(workspace, task, threshold, progress),
                on_applied,
            )

        if self._session.check_idle():
            title = f"Auto-code {task.title.lower()} from {threshold:.1%} sure?"
            dialogs.confirm(self, title, message, "Apply", on_accept)
