"""Turns a trained model into a finished one on disk, with thresholds from its held-out predictions."""

from dataclasses import dataclass, replace
from pathlib import Path

from regdesk.domain.progress import Progress, part
from regdesk.inference.model import Model
from regdesk.training.packaging import write_model
from regdesk.training.validation.held_out import HeldOutPredictions, predict_held_out, written_results
from regdesk.training.validation.thresholds import ThresholdChoice, choose_thresholds
from regdesk.training.weak_supervision.attribution import SUPPORT_THRESHOLD
from regdesk.training.weak_supervision.context import TrainingContext
from regdesk.training.weak_supervision.methods import TrainedModel


@dataclass(frozen=True)
class CandidateModel:
    """A model that is ready for use. A run may make several, and keeps one."""

    trained: TrainedModel
    folder: Path
    threshold_choice: ThresholdChoice
    predictions: HeldOutPredictions  # With the thresholds applied.


def build_candidate(
    context: TrainingContext, trained: TrainedModel, folder: Path, progress: Progress
) -> CandidateModel:
    """Writes the model into the existing `folder`, runs it on the held-out reports, and saves its thresholds."""
    progress("Writing the model", 0)
    manifest = write_model(context, trained, folder)
    predictions = predict_held_out(context, Model(folder), part(progress, 0.4, 1))

    labels, task_name = context.held_out_labels.both, context.task.name
    if context.label_space.matches_starter and not context.has_report_labels:
        # Some codes rest on no pathology report at all, and would count as the model's errors.
        labels = [(index, code) for index, code in labels if context.attribution.relevance[index] >= SUPPORT_THRESHOLD]
    choice = choose_thresholds(
        context.label_space,
        context.run.config.threshold,
        manifest.training["targets"].get(task_name),  # This run's, or else the one that the current model was given.
        local=[(label, predictions.local[index]) for index, label in labels],
        written=[(each.label, each.prediction) for each in written_results(context, predictions)],
        has_report_labels=context.has_report_labels,
    )
    tasks = [
        replace(spec, thresholds=choice.thresholds) if spec.task.name == task_name else spec for spec in manifest.tasks
    ]
    replace(manifest, tasks=tasks).save(folder)
    return CandidateModel(trained, folder, choice, predictions.with_thresholds(choice.thresholds))
