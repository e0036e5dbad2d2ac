"""The wizard's step "Method"."""

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QSpinBox

from regdesk.evaluation.audit import STANDARD
from regdesk.services.training.config import (
    MAX_EPOCHS,
    MAX_LAYERS,
    FineTuningConfig,
    InstanceRanking,
    Method,
    ThresholdRule,
    TrainingConfig,
)
from regdesk.services.training.run import TrainingGoal
from regdesk.ui.models.teaching.step import AdvancedSection, WizardStep
from regdesk.ui.widgets.controls import button, combo_box, label
from regdesk.ui.widgets.layouts import STRETCH, form_layout, hbox

GOAL_TITLES = {
    TrainingGoal.TRAIN: "Teach one model",
    TrainingGoal.COMPARE: "Compare all methods, and keep the best",
    TrainingGoal.CROSS_VALIDATE: "Five-fold cross-validation",
    TrainingGoal.PER_TYPE: "Pooled against per-type models",
}
METHOD_TITLES = {
    None: "Recommended",
    Method.DISTIL: "ABMIL-DISTIL: the reports that explain a code",
    Method.ABMIL_WS: "ABMIL-WS: attention over a frozen encoder",
    Method.PROPAGATION: "Propagation: every report gets the code",
    Method.CONCATENATION: "Concatenation: one text per patient",
    Method.SUPERVISED: "Supervised: labelled reports only",
}
_RANKING_TITLES = {InstanceRanking.RELEVANCE: "Relevance to the code", InstanceRanking.ATTENTION: "Attention"}
_THRESHOLD_TITLES = {
    ThresholdRule.GUARANTEED: "Guaranteed accuracy",
    ThresholdRule.KNEE: "Knee of the recall curve",
    None: "A fixed confidence",
}
_DISTIL_CHOICES = (
    "No: keep the fine-tuned encoder",
    "Yes, and keep the compact one",
    "Yes, but keep the fine-tuned one",
)
_EXPLANATION = (
    "regdesk finds the reports that explain each patient's code, and learns from those and from any that a person has "
    "labelled or decided. It holds some patients back, to set how sure the model must be and to compare it with the "
    "active one."
)


class MethodStep(WizardStep):
    """Holds the training settings. All are under Advanced, since the defaults suit most registries."""

    def __init__(self) -> None:
        super().__init__("Method")
        self._goal, self._method = (
            self._combo("Run", GOAL_TITLES.values()),
            self._combo("Method", METHOD_TITLES.values()),
        )
        self._ranking, self._threshold_rule = (
            self._combo("Sieve", _RANKING_TITLES.values()),
            self._combo("Threshold", _THRESHOLD_TITLES.values()),
        )
        self._confidence = QDoubleSpinBox(minimum=50, maximum=100, suffix="%")
        lowest = STANDARD * 100 - 0.1
        self._target = QDoubleSpinBox(minimum=lowest, maximum=99.9, singleStep=0.1, decimals=1, suffix="%")
        self._target.setSpecialValueText("No lower than the active model's")
        self._effort = QDoubleSpinBox(minimum=0.01, maximum=100, singleStep=0.25)
        self._seed = QSpinBox(maximum=2**31 - 1)
        self._layers, self._epochs = QSpinBox(minimum=1, maximum=MAX_LAYERS), QSpinBox(minimum=1, maximum=MAX_EPOCHS)
        spin_boxes: dict[str, QSpinBox | QDoubleSpinBox] = {
            "Confidence": self._confidence,
            "Target accuracy": self._target,
            "Effort": self._effort,
            "Seed": self._seed,
            "Top layers to train": self._layers,
            "Epochs": self._epochs,
        }
        for name, box in spin_boxes.items():
            box.setAccessibleName(name)
            box.valueChanged.connect(self.changed)
        self._distil = self._combo("Distil to compact", _DISTIL_CHOICES)
        self._long_reports = self._combo("Long reports", ["Read whole, in segments", "CLS of the first 512 tokens"])
        self._fine_tuning_controls = (self._layers, self._epochs, self._long_reports, self._distil)
        self._form = form_layout(
            *(self._goal, self._method, self._ranking, self._threshold_rule, self._confidence, self._target),
            *(self._effort, self._seed, *self._fine_tuning_controls),
        )
        advanced = AdvancedSection(
            self._form, hbox(button("&Restore the recommended settings", self._restore_defaults), STRETCH)
        )
        self.initial_focus = advanced.toggle_button
        self.set_content(
            label("The recommended method suits most registries", "heading"),
            label(_EXPLANATION, "quiet", wrap=True),
            advanced,
        )
        self._restore_defaults()

    @property
    def goal(self) -> TrainingGoal:
        return list(GOAL_TITLES)[self._goal.currentIndex()]

    def config(self, task: str, encoder: str, download: bool) -> TrainingConfig:
        """The settings as a `TrainingConfig`.

        Those for fine-tuning are left at their defaults for a built-in encoder.
        """
        rule, has_target = (
            list(_THRESHOLD_TITLES)[self._threshold_rule.currentIndex()],
            self._target.value() > self._target.minimum(),
        )
        config = TrainingConfig(
            task,
            None if self.goal is TrainingGoal.COMPARE else list(METHOD_TITLES)[self._method.currentIndex()],
            encoder,
            list(_RANKING_TITLES)[self._ranking.currentIndex()],
            rule or round(self._confidence.value() / 100, 4),
            round(self._target.value() / 100, 4) if has_target and rule is ThresholdRule.GUARANTEED else None,
            round(self._effort.value(), 2),
            self._seed.value(),
        )
        tuning = FineTuningConfig(
            layers=self._layers.value(),
            first_512=bool(self._long_reports.currentIndex()),
            epochs=self._epochs.value(),
            download=download,
            distil=bool(self._distil.currentIndex()),
            keep_large=self._distil.currentIndex() == len(_DISTIL_CHOICES) - 1,
        )
        return replace(config, tuning=tuning) if config.fine_tunes else config

    def show_relevant_settings(self, config: TrainingConfig) -> None:
        """Hides the settings that have no effect on `config`."""
        self._form.setRowVisible(self._method, self.goal is not TrainingGoal.COMPARE)
        self._form.setRowVisible(self._ranking, config.method in (None, Method.DISTIL))
        self._form.setRowVisible(self._confidence, isinstance(config.threshold, float))
        self._form.setRowVisible(self._target, config.threshold is ThresholdRule.GUARANTEED)
        for control in self._fine_tuning_controls:
            self._form.setRowVisible(control, config.fine_tunes)

    def _combo(self, name: str, items: Iterable[str]) -> QComboBox:
        box = combo_box(name, self.changed.emit, 30)
        box.addItems(list(items))
        return box

    def _restore_defaults(self) -> None:
        defaults = TrainingConfig()
        for box in self.findChildren(QComboBox):
            box.setCurrentIndex(0)
        self._confidence.setValue(STANDARD * 100)
        self._target.setValue(self._target.minimum())
        self._effort.setValue(defaults.effort)
        self._seed.setValue(defaults.seed)
        self._layers.setValue(defaults.tuning.layers)
        self._epochs.setValue(defaults.tuning.epochs)
        self.changed.emit()
