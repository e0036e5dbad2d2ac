"""A slider that shows review load against accuracy, before a threshold is applied."""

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
from regdesk.ui import dialogs
from regdesk.ui.jobs import Worker
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button, label
from regdesk.ui.widgets.layouts import STRETCH, hbox, vbox


class ThresholdCard(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._session, self._task = session, TUMOR_GROUP
        self._outlooks: list[ThresholdEstimate] = []
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(CANDIDATES) - 1)
        self.slider.setPageStep(2)
        self.slider.setAccessibleName("How sure regdesk must be")
        self.slider.valueChanged.connect(self._show_outlook)
        self._needed, self.load, self.accuracy = (label("", "figure") for _ in range(3))
        self._in_force, self._effect = label("", "quiet"), label("", wrap=True)
        self._caveat = label("", wrap=True)
        self._caveat.hide()
        self._apply = button("&Apply…", self._confirm)
        captions = ("sure, at least", "sent for review", "estimated right, of the rest")
        figures = zip((self._needed, self.load, self.accuracy), captions, strict=True)
        layout = vbox(
            hbox(label("How sure regdesk must be", "heading"), STRETCH, self._in_force),
            hbox(*(vbox(figure, label(caption, "quiet"), spacing=0) for figure, caption in figures)),
            hbox(label("Less review", "quiet"), self.slider, label("Fewer errors", "quiet")),
            self._caveat,
            STRETCH,
            hbox(self._effect, self._apply, stretch=self._effect),
        )
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)

    def show_task(self, task: Task) -> None:
        def loaded(found: tuple[float | None, str, list[ThresholdEstimate]]) -> None:
            own, caveat, self._outlooks = found
            self._caveat.setText(caveat)
            self._caveat.setVisible(bool(caveat))
            self._task = task
            self._in_force.setText("In force: " + (f"{own:.1%}" if own else "the model's own setting"))
            nearest = min(
                self._outlooks,
                key=lambda each: (each.threshold != own, each.into_review + each.out_of_review, -each.threshold),
            )
            self.slider.setValue(self._outlooks.index(nearest))
            self._show_outlook()

        self._outlooks = []
        self._apply.setEnabled(False)
        self._session.read(
            Worker.COUNTS,
            self,
            lambda workspace: (
                current_threshold(workspace, task),
                threshold_caveat(workspace, task),
                threshold_estimates(workspace, task),
            ),
            loaded,
        )

    def _show_outlook(self) -> None:
        if not self._outlooks:
            return
        outlook = self._outlooks[self.slider.value()]
        self._needed.setText(f"{outlook.threshold:.1%}")
        self.load.setText(f"{outlook.review_share:.0%}")
        self.accuracy.setText("Unmeasured" if outlook.accuracy is None else f"{outlook.accuracy:.1%}")
        moved = f"{counted(outlook.into_review, 'answer')} to review, and take {outlook.out_of_review:,} out"
        self._effect.setText(f"This would send {moved}.")
        self._apply.setEnabled(True)

    def _confirm(self) -> None:
        task, threshold = self._task, self._outlooks[self.slider.value()].threshold
        message = (
            f"{self._effect.text()} It holds for later imports too. No decision changes. "
            "If it lets more through, earlier audit samples stop counting, since they do not cover those reports."
        )

        def applied(_: object) -> None:
            self._session.status_message.emit(f"regdesk now auto-codes {task.title.lower()} from {threshold:.1%} sure.")
            self._session.data_changed.emit(None)

        def accepted() -> None:
            self._session.run_long(
                "Applying the threshold",
                lambda workspace, progress: apply_threshold(workspace, task, threshold, progress),
                applied,
            )

        if self._session.check_idle():
            title = f"Auto-code {task.title.lower()} from {threshold:.1%} sure?"
            dialogs.confirm(self, title, message, "Apply", accepted)
