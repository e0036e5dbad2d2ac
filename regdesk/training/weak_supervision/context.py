"""Prepares what every method starts from: a split cohort, a warmed-up encoder, and each code's attribution."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Progress, part
from regdesk.domain.registry.cohort import LabeledReport
from regdesk.domain.task import UNDETERMINED, Task
from regdesk.inference.manifest import Manifest
from regdesk.inference.package import read_model
from regdesk.services.training.config import STARTER, Method
from regdesk.services.training.run import TrainingRun
from regdesk.services.training.splits import Labelled, Patients, Split, patients, report_labels, split
from regdesk.training.augmentation.replay import ReplayBuffer, load_replay_buffer
from regdesk.training.data.label_space import LabelSpace, build_label_space
from regdesk.training.data.targets import target_mask
from regdesk.training.data.validation_set import ValidationSet
from regdesk.training.finetune.factory import create_trainer
from regdesk.training.finetune.trainer import EncoderTrainer
from regdesk.training.networks.starter_weights import embed_with_starter, predict_starter_groups
from regdesk.training.weak_supervision.attribution import Attribution, attribute_codes
from regdesk.training.weak_supervision.frozen_embeddings import FrozenEmbeddings

_WRITTEN_FOR_HEADS, _WRITTEN_FOR_VALIDATION = 4000, 600  # Reports.
_MIN_REPORT_LABELS = 30  # In each half of the held-out patients. With fewer, proxy labels are used.


@dataclass(frozen=True)
class HeldOutLabels:
    """Pairs of a report index and its label, for each half of the held-out patients.

    A proxy label is a patient's code, given to the report that supports it best.
    """

    validation: Labelled
    test: Labelled
    are_proxies: bool

    @property
    def both(self) -> Labelled:
        return [*self.validation, *self.test]


@dataclass(frozen=True)
class TrainingContext:
    """What the methods of one run share. `prepare_context` makes it.

    Attributes:
        reports: The cohort's reports, by report index, without labels that name a replaced group.
        patients: Every patient who has a code or a label.
        uses_codes: False for the supervised method, which learns from reports' labels alone.
        rng: The source of every random choice outside torch. `replay` draws from it too.
        trainer: The encoder after its warm-up. Each method trains a copy.
        embeddings: Of every report, by that encoder.
        held_out_labels: The labels of the held-out patients' reports, or proxy labels where there are too few.
        validation_set: From the half of the held-out patients that chooses settings.
    """

    run: TrainingRun
    reports: Sequence[LabeledReport]
    patients: Patients
    split: Split
    uses_codes: bool
    label_space: LabelSpace
    rng: random.Random
    replay: ReplayBuffer
    trainer: EncoderTrainer
    embeddings: FrozenEmbeddings
    attribution: Attribution
    held_out_labels: HeldOutLabels
    validation_set: ValidationSet

    @property
    def task(self) -> Task:
        return self.label_space.task

    @property
    def has_report_labels(self) -> bool:
        """False if the held-out patients' reports have only proxy labels."""
        return not self.held_out_labels.are_proxies

    def training_indices(self) -> set[int]:
        """The indices of the training patients' reports."""
        return {index for patient in self.split.training for index in patient}

    def codes_of(self, patient: Sequence[int]) -> Sequence[str]:
        return self.reports[patient[0]].codes


def prepare_context(run: TrainingRun, method: Method, progress: Progress) -> TrainingContext:
    """Seeds torch, warms the encoder up, embeds every report, and trains the heads that attribute the codes.

    Of `method`, it matters only whether it is the supervised one. Raises UserError if no patient can be held out, or
    if the new model would lack a class that the current one auto-codes.
    """
    config, reports = run.config, run.cohort.reports
    uses_codes, from_starter = method is not Method.SUPERVISED, config.encoder == STARTER
    parts = split(reports, labelled_only=not uses_codes, share=run.held_out_share)
    if not (parts.validation and parts.test):
        raise UserError(TrainingProblem.NO_HELD_OUT_PATIENTS())
    rng = random.Random(config.seed)
    torch.manual_seed(config.seed)

    vectors = embed_with_starter(reports, part(progress, 0, 0.5 if from_starter else 0.05))
    label_space = build_label_space(run.cohort, predict_starter_groups(vectors))
    _check_no_class_is_lost(run, label_space.task)
    # Decisions from the starter's time may name a group that the registry does not use.
    reports = [replace(each, label="") if each.label in label_space.replaced_groups else each for each in reports]

    replay = load_replay_buffer(label_space, rng)
    training_texts = [reports[index].text for patient in parts.training for index in patient]
    trainer = create_trainer(run, label_space.task, replay.originals, training_texts)
    if not from_starter:
        trainer.warm_up(replay, config.effort, rng, part(progress, 0.05, 0.7))
        vectors = trainer.embed([report.text for report in reports], part(progress, 0.7, 0.8))
    written = replay.draw(round(_WRITTEN_FOR_HEADS * min(max(config.effort, 0.1), 1)))
    vectors = torch.cat([vectors, trainer.embed([report.text for report in written])])
    embeddings = FrozenEmbeddings(label_space.task, vectors, written, rng)

    attribution = attribute_codes(
        reports, label_space, parts.training, uses_codes, embeddings, trainer.head, part(progress, 0.8, 1)
    )
    held_out_labels = _held_out_labels(reports, parts, uses_codes, label_space, attribution)
    return TrainingContext(
        run=run,
        reports=reports,
        patients=patients(reports),
        split=parts,
        uses_codes=uses_codes,
        label_space=label_space,
        rng=rng,
        replay=replay,
        trainer=trainer,
        embeddings=embeddings,
        attribution=attribution,
        held_out_labels=held_out_labels,
        validation_set=_validation_set(reports, held_out_labels, replay, rng),
    )


def _check_no_class_is_lost(run: TrainingRun, task: Task) -> None:
    """Only the starter's classes can be replayed, so a registry's own must be in its labels again."""
    current = (spec for spec in Manifest.load(read_model(run.current)).tasks if spec.task.name == task.name)
    if lost := [code for spec in current for code in spec.thresholds if code not in task.classes]:
        raise UserError(TrainingProblem.CLASSES_WOULD_BE_LOST(classes=tuple(lost[:8])))


def _held_out_labels(
    reports: Sequence[LabeledReport], parts: Split, uses_codes: bool, label_space: LabelSpace, attribution: Attribution
) -> HeldOutLabels:
    validation, test = report_labels(reports, parts.validation), report_labels(reports, parts.test)
    fewest = min(sum(label != UNDETERMINED for _, label in half) for half in (validation, test))
    if not uses_codes or fewest >= _MIN_REPORT_LABELS:
        return HeldOutLabels(validation, test, are_proxies=False)

    def proxy_labels(half: Patients) -> Labelled:
        return [
            (index, code)
            for patient in half
            for code in label_space.to_classes(reports[patient[0]].codes)
            if (index := attribution.most_relevant(patient, code)) is not None
        ]

    return HeldOutLabels(proxy_labels(parts.validation), proxy_labels(parts.test), are_proxies=True)


def _validation_set(
    reports: Sequence[LabeledReport], labels: HeldOutLabels, replay: ReplayBuffer, rng: random.Random
) -> ValidationSet:
    label_space, local = replay.label_space, labels.validation
    # With no report that finds nothing, a model that had forgotten how would look perfect.
    has_nothing_found = any(label == label_space.task.nothing_found for _, label in local)
    local_is_enough = not labels.are_proxies and (has_nothing_found or not label_space.matches_starter)
    written = [] if local_is_enough else rng.sample(replay.held_out, _WRITTEN_FOR_VALIDATION)
    texts = [reports[index].text for index, _ in local] + [report.text for report in written]
    allowed = [*(label_space.to_classes([label]) for _, label in local), *(each.possible_classes for each in written)]
    return ValidationSet(texts, target_mask(label_space.task, allowed), len(local), not labels.are_proxies)
