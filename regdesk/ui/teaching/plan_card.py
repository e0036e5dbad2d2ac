"""What Start will do, in a few lines."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QFormLayout, QFrame

from regdesk.domain.wording import counted
from regdesk.services.training.config import TrainingConfig
from regdesk.services.training.workspace_runs import TrainingRequest
from regdesk.ui.teaching.encoder_step import TITLES
from regdesk.ui.teaching.method_step import AIMS, METHODS
from regdesk.ui.widgets.controls import label
from regdesk.ui.widgets.layouts import STRETCH, vbox
from regdesk.ui.widgets.notices import NoticeBar

_ROWS = ("Run", "Learns", "From", "Starts from", "Method", "Time needed")
_SAFE = "Your reports stay on this PC. You can go on reviewing meanwhile."
_MODEL = "The active model stays in use until you have seen the comparison and activated the new one."
_NO_MODEL = "This only measures. It keeps no model."


class PlanCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._form = QFormLayout(horizontalSpacing=18, verticalSpacing=5)
        self._values = {name: label(wrap=True, elide=True) for name in _ROWS}
        for name, value in self._values.items():
            self._form.addRow(label(name, "quiet"), value)
        self._promise, self._obstacle = label("", "quiet", wrap=True), NoticeBar()
        layout = vbox(label("What will happen", "heading"), self._form, self._promise, self._obstacle, STRETCH)
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)

    def show_course(self, course: TrainingRequest, time: str, obstacle: str) -> None:
        config, found = course.config, course.preview
        usual = TrainingConfig(config.task, config.method, config.encoder)
        changed = replace(config, tuning=replace(config.tuning, download=False)) != usual
        values = (
            AIMS[course.goal],
            found.cohort.task.title if found.cohort else "",
            f"{counted(found.patient_reports, 'report')} of {counted(found.patients, 'patient')}",
            TITLES.get(config.encoder) or Path(config.encoder).name,
            METHODS[config.method] + ", with your own settings" * changed,
            time.capitalize(),
        )
        for value, text in zip(self._values.values(), values, strict=True):
            value.setText(text)
            self._form.setRowVisible(value, bool(text))
        self._promise.setText(f"{_SAFE} {_MODEL if course.goal.gives_a_model else _NO_MODEL}")
        self._obstacle.set_text(obstacle)
