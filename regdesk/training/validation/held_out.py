"""A model's predictions for the held-out local and written reports, and their pairing with labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import Progress
from regdesk.domain.registry.cohort import LabeledReport
from regdesk.evaluation.labeled_predictions import LabeledPrediction, ModelPredictions
from regdesk.inference.model import Model
from regdesk.services.evaluation.labeled_reports import predict_by_task
from regdesk.training.validation.thresholds import apply_thresholds
from regdesk.training.weak_supervision.context import TrainingContext


@dataclass(frozen=True)
class HeldOutPredictions:
    """One model's predictions for the context's task."""

    local: Mapping[int, Prediction]  # By report index.
    written: Sequence[Prediction]  # In the order of `ReplayBuffer.held_out`.

    def with_thresholds(self, thresholds: Mapping[str, float]) -> "HeldOutPredictions":
        local = dict(zip(self.local, apply_thresholds(thresholds, list(self.local.values())), strict=True))
        return HeldOutPredictions(local, apply_thresholds(thresholds, self.written))


def predict_held_out(context: TrainingContext, model: Model, progress: Progress) -> HeldOutPredictions:
    """Runs `model` on the held-out written reports, and on the local ones that thresholds or results will need."""
    needed = {index for index, _ in context.held_out_labels.both}
    if not context.has_report_labels:
        needed.update(index for patient in context.split.test for index in patient)
    indices = sorted(needed)
    reports = [context.reports[index] for index in indices]
    reports += [LabeledReport(example.text) for example in context.replay.held_out]
    (predictions,) = predict_by_task(model, {context.task.name: reports}, progress)
    return HeldOutPredictions(dict(zip(indices, predictions, strict=False)), predictions[len(indices) :])


def local_results(context: TrainingContext, predictions: HeldOutPredictions, model_name: str) -> ModelPredictions:
    """Pairs predictions with labels, for the half of the held-out patients that played no part in choosing settings.

    Where reports have no labels, each code is paired with the patient's report whose prediction comes closest to it.
    """

    def closest_report(patient: Sequence[int], code: str) -> int:
        def closeness(index: int) -> tuple[bool, bool, float, int]:
            prediction = predictions.local[index]
            suggested = prediction.suggested
            return suggested == code, context.task.is_finding(suggested), prediction.confidence, index

        return max(patient, key=closeness)

    labels = context.held_out_labels.test
    if not context.has_report_labels:
        labels = [
            (closest_report(patient, code), code)
            for patient in context.split.test
            for code in context.codes_of(patient)
        ]
    labeled = [
        replace(LabeledPrediction.of(context.reports[index], predictions.local[index]), label=label)
        for index, label in labels
    ]
    return ModelPredictions(model_name, labeled)


def written_results(context: TrainingContext, predictions: HeldOutPredictions) -> list[LabeledPrediction]:
    """Pairs predictions with labels, for the held-out written reports.

    One that may be of several classes can show a prediction wrong, but not right, so it counts only if it does.
    """
    return [
        LabeledPrediction(example.possible_classes[0], prediction)
        for example, prediction in zip(context.replay.held_out, predictions.written, strict=True)
        if example.labels or prediction.suggested not in example.possible_classes
    ]
