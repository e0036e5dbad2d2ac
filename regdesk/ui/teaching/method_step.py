"""How the model is to learn."""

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
from regdesk.ui.teaching.step import Advanced, WizardStep
from regdesk.ui.widgets.controls import button, combo_box, label
from regdesk.ui.widgets.layouts import STRETCH, form_layout, hbox

AIMS = {
    TrainingGoal.TRAIN: "Teach one model",
    TrainingGoal.COMPARE: "Compare all methods, and keep the best",
    TrainingGoal.CROSS_VALIDATE: "Five-fold cross-validation",
    TrainingGoal.PER_TYPE: "Pooled against per-type models",
}
METHODS = {
    None: "Recommended",
    Method.DISTIL: "ABMIL-DISTIL: the reports that explain a code",
    Method.ABMIL_WS: "ABMIL-WS: attention over a frozen encoder",
    Method.PROPAGATION: "Propagation: every report gets the code",
    Method.CONCATENATION: "Concatenation: one text per patient",
    Method.SUPERVISED: "Supervised: labelled reports only",
}
_SIEVES = {InstanceRanking.RELEVANCE: "Relevance to the code", InstanceRanking.ATTENTION: "Attention"}
_RULES = {
    ThresholdRule.GUARANTEED: "Guaranteed accuracy",
    ThresholdRule.KNEE: "Knee of the recall curve",
    None: "A fixed confidence",
}
_KEPT = ("No: keep the fine-tuned encoder", "Yes, and keep the compact one", "Yes, but keep the fine-tuned one")
_ABOUT = (
    "regdesk finds the reports that explain each patient's code, and learns from those and from any that a person has "
    "labelled or decided. It holds some patients back, to set how sure the model must be and to compare it with the "
    "active one."
)


class MethodStep(WizardStep):
    def __init__(self) -> None:
        super().__init__("Method")
        self._aim, self._method = self._combo("Run", AIMS.values()), self._combo("Method", METHODS.values())
        self._sieve, self._rule = self._combo("Sieve", _SIEVES.values()), self._combo("Threshold", _RULES.values())
        self._confidence = QDoubleSpinBox(minimum=50, maximum=100, suffix="%")
        lowest = STANDARD * 100 - 0.1
        self._target = QDoubleSpinBox(minimum=lowest, maximum=99.9, singleStep=0.1, decimals=1, suffix="%")
        self._target.setSpecialValueText("No lower than the active model's")
        self._effort = QDoubleSpinBox(minimum=0.01, maximum=100, singleStep=0.25)
        self._seed = QSpinBox(maximum=2**31 - 1)
        self._layers, self._epochs = QSpinBox(minimum=1, maximum=MAX_LAYERS), QSpinBox(minimum=1, maximum=MAX_EPOCHS)
        numbers: dict[str, QSpinBox | QDoubleSpinBox] = {
            "Confidence": self._confidence,
            "Target accuracy": self._target,
            "Effort": self._effort,
            "Seed": self._seed,
            "Top layers to train": self._layers,
            "Epochs": self._epochs,
        }
        for name, box in numbers.items():
            box.setAccessibleName(name)
            box.valueChanged.connect(self.changed)
        self._distil = self._combo("Distil to compact", _KEPT)
        self._reading = self._combo("Long reports", ["Read whole, in segments", "CLS of the first 512 tokens"])
        self._tuning = (self._layers, self._epochs, self._reading, self._distil)
        self._form = form_layout(
            *(self._aim, self._method, self._sieve, self._rule, self._confidence, self._target),
            *(self._effort, self._seed, *self._tuning),
        )
        advanced = Advanced(self._form, hbox(button("&Restore the recommended settings", self._restore), STRETCH))
        self.initial_focus = advanced.toggle
        self.set_content(
            label("The recommended method suits most registries", "heading"),
            label(_ABOUT, "quiet", wrap=True),
            advanced,
        )
        self._restore()

    @property
    def goal(self) -> TrainingGoal:
        return list(AIMS)[self._aim.currentIndex()]

    def config(self, task: str, encoder: str, download: bool) -> TrainingConfig:
        """A setting that is not on show has its default."""
        rule, aiming = list(_RULES)[self._rule.currentIndex()], self._target.value() > self._target.minimum()
        config = TrainingConfig(
            task,
            None if self.goal is TrainingGoal.COMPARE else list(METHODS)[self._method.currentIndex()],
            encoder,
            list(_SIEVES)[self._sieve.currentIndex()],
            rule or round(self._confidence.value() / 100, 4),
            round(self._target.value() / 100, 4) if aiming and rule is ThresholdRule.GUARANTEED else None,
            round(self._effort.value(), 2),
            self._seed.value(),
        )
        tuning = FineTuningConfig(
            layers=self._layers.value(),
            first_512=bool(self._reading.currentIndex()),
            epochs=self._epochs.value(),
            download=download,
            distil=bool(self._distil.currentIndex()),
            keep_large=self._distil.currentIndex() == len(_KEPT) - 1,
        )
        return replace(config, tuning=tuning) if config.fine_tunes else config

    def show_what_applies(self, config: TrainingConfig) -> None:
        self._form.setRowVisible(self._method, self.goal is not TrainingGoal.COMPARE)
        self._form.setRowVisible(self._sieve, config.method in (None, Method.DISTIL))
        self._form.setRowVisible(self._confidence, isinstance(config.threshold, float))
        self._form.setRowVisible(self._target, config.threshold is ThresholdRule.GUARANTEED)
        for control in self._tuning:
            self._form.setRowVisible(control, config.fine_tunes)

    def _combo(self, name: str, entries: Iterable[str]) -> QComboBox:
        box = combo_box(name, self.changed.emit, 30)
        box.addItems(list(entries))
        return box

    def _restore(self) -> None:
        usual = TrainingConfig()
        for box in self.findChildren(QComboBox):
            box.setCurrentIndex(0)
        self._confidence.setValue(STANDARD * 100)
        self._target.setValue(self._target.minimum())
        self._effort.setValue(usual.effort)
        self._seed.setValue(usual.seed)
        self._layers.setValue(usual.tuning.layers)
        self._epochs.setValue(usual.tuning.epochs)
        self.changed.emit()
