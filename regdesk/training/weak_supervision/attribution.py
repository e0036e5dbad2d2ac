"""Trains ABMIL-WS on patients' codes, and finds how far each report alone supports its patient's code."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from regdesk.domain.progress import Progress
from regdesk.domain.registry.cohort import LabeledReport
from regdesk.services.training.splits import FOLDS, Patients, report_labels, seeded_fraction
from regdesk.training.data.bags import Bag
from regdesk.training.data.label_space import LabelSpace
from regdesk.training.data.targets import target_mask
from regdesk.training.networks.abmil import GatedAttentionHead, softmax_by_bag
from regdesk.training.weak_supervision.frozen_embeddings import FrozenEmbeddings

SUPPORT_THRESHOLD = 0.5  # From this probability, a report is said to support a code.
_NO_FOLD = FOLDS  # The fold of those who are not training patients. Its head therefore learns from all of them.
_FOLD_SALT = "trace"  # Another would move patients between folds, and so change every model.
_REPORTS_PER_CHUNK = 4096  # A table of all reports by 500 classes would take gigabytes.


@dataclass(frozen=True)
class Attribution:
    """What the heads make of each report. Every list is by report index.

    Only `attention` comes from a head that trained on the report's own patient. The rest is out of fold, so a wrong
    code cannot vouch for itself.

    Attributes:
        head: The head that was trained on all the training patients.
        attention: The report's share of its patient's attention. A patient's shares sum to one.
        predicted: The report's likeliest class.
        confidence: The probability of `predicted`.
        supported_code: The likeliest among its patient's codes, or else its own label, or "" if it has neither.
        relevance: The probability of `supported_code`, or 0.
    """

    head: GatedAttentionHead
    attention: list[float]
    predicted: list[str]
    confidence: list[float]
    supported_code: list[str]
    relevance: list[float]

    def most_relevant(self, patient: Sequence[int], code: str) -> int | None:
        """The index of the patient's report that best supports `code`, or None if all support another code better."""
        candidates = (index for index in patient if self.supported_code[index] == code)
        return max(candidates, key=self.relevance.__getitem__, default=None)


def attribute_codes(
    reports: Sequence[LabeledReport],
    label_space: LabelSpace,
    training: Patients,
    use_codes: bool,
    embeddings: FrozenEmbeddings,
    initial_head: GatedAttentionHead,
    progress: Progress,
) -> Attribution:
    """Trains one head on all the `training` patients and one without each fold of them, and scores every report.

    A labelled report is a bag of one. With `use_codes`, each patient's reports are also a bag, under their codes.
    """
    folds = [int(seeded_fraction(reports[patient[0]], _FOLD_SALT) * FOLDS) for patient in training]
    patient_folds = list(zip(training, folds, strict=True))
    bags = [
        (Bag([index], label_space.to_classes([label])), fold)
        for patient, fold in patient_folds
        for index, label in report_labels(reports, [patient])
    ]
    if use_codes:
        bags += [
            (Bag(patient, label_space.to_classes(reports[patient[0]].codes)), fold) for patient, fold in patient_folds
        ]
    heads: dict[int, GatedAttentionHead] = {}  # By the fold that each has not seen.
    for unseen_fold in (_NO_FOLD, *range(FOLDS)):
        progress("Finding the reports that explain each code", len(heads) / (FOLDS + 1))
        seen_bags = [bag for bag, fold in bags if bag.allowed_classes and fold != unseen_fold]
        heads[unseen_fold] = embeddings.train_head(initial_head, seen_bags)

    report_folds = torch.full((len(reports),), _NO_FOLD)
    training_indices = [index for patient in training for index in patient]
    report_folds[training_indices] = torch.tensor([fold for patient, fold in patient_folds for _ in patient])
    result = Attribution(heads[_NO_FOLD], _attention(reports, heads[_NO_FOLD], embeddings.local), [], [], [], [])
    classes = list(label_space.task.classes)
    for start in range(0, len(reports), _REPORTS_PER_CHUNK):
        rows = slice(start, start + _REPORTS_PER_CHUNK)
        probabilities = _out_of_fold_probabilities(heads, report_folds[rows], embeddings.local[rows])
        own_codes = [label_space.to_classes(report.codes or [report.label]) for report in reports[rows]]
        confidence, predicted = probabilities.max(1)
        relevance, supported = probabilities.masked_fill(~target_mask(label_space.task, own_codes), -1).max(1)
        result.predicted.extend(classes[column] for column in predicted.tolist())
        result.confidence.extend(confidence.tolist())
        result.supported_code.extend(
            classes[column] if codes else "" for column, codes in zip(supported.tolist(), own_codes, strict=True)
        )
        result.relevance.extend(relevance.clamp(min=0).tolist())
    return result


@torch.no_grad()
def _out_of_fold_probabilities(heads: dict[int, GatedAttentionHead], folds: Tensor, embeddings: Tensor) -> Tensor:
    """From `folds` (reports,) and `embeddings` (reports, width) to probabilities (reports, classes)."""
    logits = torch.empty(len(embeddings), heads[_NO_FOLD].classifier.out_features)
    for fold, head in heads.items():
        logits[folds == fold] = head.classifier(embeddings[folds == fold])
    return logits.softmax(1)


@torch.no_grad()
def _attention(reports: Sequence[LabeledReport], head: GatedAttentionHead, embeddings: Tensor) -> list[float]:
    """Each report's share of its patient's attention. A report with no patient id is a patient of its own."""
    bag_numbers: dict[str | int, int] = {}
    bag_indices = [
        bag_numbers.setdefault(report.patient_id or index, len(bag_numbers)) for index, report in enumerate(reports)
    ]
    scores = torch.cat([head(chunk)[1] for chunk in embeddings.split(_REPORTS_PER_CHUNK)])
    return softmax_by_bag(scores, torch.tensor(bag_indices)).tolist()
