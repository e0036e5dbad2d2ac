"""The five training methods. They differ in which texts get which labels.

- abmil-ws keeps the encoder fixed, and uses the head that the attribution trained on patients' bags of reports.
- distil gives a patient's code to the reports that instance selection keeps.
- propagation gives it to every one of their reports.
- concatenation gives it to their reports joined into one text.
- supervised ignores patients' codes.

All but abmil-ws then fine-tune the encoder, on these labels and on those that reports have of their own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from regdesk.domain.progress import Monitor, part
from regdesk.domain.wording import counted
from regdesk.evaluation.result_table import ResultTable
from regdesk.services.training.config import Method
from regdesk.services.training.splits import report_labels
from regdesk.training.data.bags import synthetic_bags
from regdesk.training.finetune.trainer import EncoderTrainer
from regdesk.training.networks.abmil import fit_head
from regdesk.training.weak_supervision.attribution import SUPPORT_THRESHOLD
from regdesk.training.weak_supervision.context import TrainingContext
from regdesk.training.weak_supervision.epochs import create_epoch_sampler
from regdesk.training.weak_supervision.instance_selection import nothing_found_labels, select_instances

_MAX_ATTENTION_EXAMPLES = 2000


@dataclass(frozen=True)
class TrainedModel:
    """The outcome of one method, still in torch.

    Attributes:
        trainer: Holds the trained encoder and head.
        validation_logits: For the context's validation set, of shape (texts, classes).
        kept: The indices of the reports that the method would learn from, of held-out patients too.
        notes: Sentences for the evaluation report, which also shows `tables`.
        is_distilled: The method trained a larger encoder, whose answers trained this one.
    """

    method: Method
    trainer: EncoderTrainer
    validation_logits: Tensor
    kept: set[int]
    notes: Sequence[str]
    tables: Sequence[ResultTable] = ()
    is_distilled: bool = False

    @property
    def encoder_is_frozen(self) -> bool:
        """Whether only the head has changed since the warm-up."""
        return self.method is Method.ABMIL_WS and not self.is_distilled


def train_with_method(context: TrainingContext, method: Method, monitor: Monitor) -> TrainedModel:
    """Trains a copy of the context's encoder. It reseeds first, so a method gives one model, alone or among others."""
    config, reports, attribution = context.run.config, context.reports, context.attribution
    torch.manual_seed(config.seed)
    context.replay.reset(config.seed)
    trainer, training = context.trainer.copy(), context.training_indices()
    if method in (Method.DISTIL, Method.ABMIL_WS) or not context.uses_codes:
        trainer.head.load_state_dict(attribution.head.state_dict())

    labels: dict[int, str] = {}
    concatenated: list[tuple[Sequence[int], str]] = []
    notes, tables = [], []
    if method is Method.ABMIL_WS:
        kept = {index for index, relevance in enumerate(attribution.relevance) if relevance >= SUPPORT_THRESHOLD}
    elif method is Method.SUPERVISED:
        kept = {index for index, report in enumerate(reports) if report.label}
    elif method is Method.DISTIL:
        selection = select_instances(context, config.ranking, part(monitor.progress, 0, 0.1))
        kept, tables = selection.kept, [selection.table]
        labels = {index: attribution.supported_code[index] for index in sorted(kept & training)}
        labels.update(nothing_found_labels(context, kept))
        notes.append(
            f"Kept {len(kept):,} of {counted(len(reports), 'report')}, by {config.ranking} from percentile "
            f"{selection.percentile}. That was chosen on {context.validation_set.description}."
        )
    else:
        with_one_code = [patient for patient in context.patients if len(context.codes_of(patient)) == 1]
        kept = {index for patient in with_one_code for index in patient}
        if method is Method.PROPAGATION:
            labels = {index: reports[index].codes[0] for index in sorted(kept & training)}
        else:
            concatenated = [(each, context.codes_of(each)[0]) for each in with_one_code if each[0] in training]
        if left_out := sum(len(context.codes_of(patient)) > 1 for patient in context.patients):
            notes.append(f"This method leaves out the {counted(left_out, 'patient')} with more than one code.")

    if method is not Method.ABMIL_WS:
        fine_tuning = replace(monitor, progress=part(monitor.progress, 0.1, 1))
        fine_tune(context, trainer, method, labels, fine_tuning, concatenated)
    return TrainedModel(method, trainer, trainer.logits(context.validation_set.texts), kept, notes, tables)


def fine_tune(
    context: TrainingContext,
    trainer: EncoderTrainer,
    method: Method,
    labels: Mapping[int, str],
    monitor: Monitor,
    concatenated: Sequence[tuple[Sequence[int], str]] = (),
) -> None:
    """Trains the encoder and the head of `trainer` in place, and gives `monitor` a held-out score after each epoch.

    Args:
        method: Only names the fit's checkpoint.
        labels: By report index. The training reports' own labels are added, and override these.
        concatenated: Patients whose reports are read as one text, each with its label.
    """
    labels = {**labels, **dict(report_labels(context.reports, context.split.training))}
    draw_epoch = create_epoch_sampler(context, trainer, [*concatenated, *labels.items()])
    rng, validation_set = context.rng, context.validation_set

    def measured(series: str, epochs_done: float, value: float) -> None:
        monitor.measured(series, epochs_done, value)
        if epochs_done == int(epochs_done):
            monitor.measured("Held-out score", epochs_done, validation_set.score(trainer.logits(validation_set.texts)))

    trainer.fit(method, draw_epoch, context.run.config.effort, rng, Monitor(part(monitor.progress, 0, 0.95), measured))

    # The embeddings have moved, so the attention that weighs a patient's reports must follow.
    examples = [example for example in draw_epoch() if example.labels]
    examples = rng.sample(examples, min(len(examples), _MAX_ATTENTION_EXAMPLES))
    embeddings = trainer.embed([example.text for example in examples])
    fit_head(trainer.head, context.task, embeddings, synthetic_bags(context.task, examples, rng), attention_only=True)
