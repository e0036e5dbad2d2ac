"""The card beside the wizard's steps for the encoder, hardware and method."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QFormLayout, QFrame

from regdesk.domain.wording import counted
from regdesk.services.training.config import TrainingConfig
from regdesk.services.training.workspace_runs import TrainingRequest
from regdesk.ui.models.teaching.encoder_step import ENCODER_TITLES
from regdesk.ui.models.teaching.method_step import GOAL_TITLES, METHOD_TITLES
from regdesk.ui.widgets.controls import label
from regdesk.ui.widgets.layouts import STRETCH, vbox
from regdesk.ui.widgets.notices import NoticeBar

_ROWS = ("Run", "Learns", "From", "Starts from", "Method", "Time needed")
_PRIVACY_NOTE = "Your reports stay on this PC. You can go on reviewing meanwhile."
_KEEPS_MODEL_NOTE = "The active model stays in use until you have seen the comparison and activated the new one."
_MEASURES_ONLY_NOTE = "This only measures. It keeps no model."


class PlanCard(QFrame):
    """Summarizes the run that Start would begin."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._form = QFormLayout(horizontalSpacing=18, verticalSpacing=5)
        self._values = {name: label(wrap=True, elide=True) for name in _ROWS}
        for name, value in self._values.items():
            self._form.addRow(label(name, "quiet"), value)
        self._note, self._warning = label("", "quiet", wrap=True), NoticeBar()
        layout = vbox(label("What will happen", "heading"), self._form, self._note, self._warning, STRETCH)
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)

    def show_request(self, request: TrainingRequest, time_needed: str, warning: str) -> None:
        """Shows the request's settings. `time_needed` and `warning` are left out when empty."""
        config, preview = request.config, request.preview
        defaults = TrainingConfig(config.task, config.method, config.encoder)
        customized = replace(config, tuning=replace(config.tuning, download=False)) != defaults
        values = (
            GOAL_TITLES[request.goal],
            preview.cohort.task.title if preview.cohort else "",
            f"{counted(preview.patient_reports, 'report')} of {counted(preview.patients, 'patient')}",
            ENCODER_TITLES.get(config.encoder) or Path(config.encoder).name,
            METHOD_TITLES[config.method] + (", with your own settings" if customized else ""),
            time_needed.capitalize(),
        )
        for value, text in zip(self._values.values(), values, strict=True):
            value.setText(text)
            self._form.setRowVisible(value, bool(text))
        self._note.setText(
            f"{_PRIVACY_NOTE} {_KEEPS_MODEL_NOTE if request.goal.gives_a_model else _MEASURES_ONLY_NOTE}"
        )
        self._warning.set_text(warning)
