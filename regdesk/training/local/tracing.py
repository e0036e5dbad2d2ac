"""ABMIL-WS, and what each report alone says about its patient's code."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from regdesk.domain.cohort import LabeledReport
from regdesk.domain.progress import Progress
from regdesk.services.training.splits import FOLDS, Patients, lot, report_labels
from regdesk.training.heads import Bag, allowed_classes, shares_by_bag
from regdesk.training.local.cache import Cache
from regdesk.training.local.syllabus import Syllabus
from regdesk.training.networks import GatedAttentionHead

SUPPORTS = 0.5
_CHUNK = 4096  # Reports. A table of them all by 500 classes would take gigabytes.


@dataclass(frozen=True)
class Trace:
    """By position in the cohort. Only the attention comes from a head that trained on the report's patient."""

    head: GatedAttentionHead  # Trained on all the training patients.
    attention: list[float]
    read_as: list[str]  # Its likeliest class,
    confidence: list[float]  # and the chance of that.
    supported: list[str]  # The one of its patient's codes that it supports best, or "" if the patient has none,
    relevance: list[float]  # and the chance of that.

    def best(self, patient: Sequence[int], code: str) -> int | None:
        """The patient's most relevant report for one of their codes."""
        return max((at for at in patient if self.supported[at] == code), key=self.relevance.__getitem__, default=None)


def trace(
    cases: Sequence[LabeledReport],
    syllabus: Syllabus,
    training: Patients,
    uses_codes: bool,
    cache: Cache,
    start: GatedAttentionHead,
    progress: Progress,
) -> Trace:
    folds = [int(lot(cases[patient[0]], "trace") * FOLDS) for patient in training]
    bags = [
        (Bag([at], syllabus.known([label])), fold)
        for patient, fold in zip(training, folds, strict=True)
        for at, label in report_labels(cases, [patient])
    ]
    if uses_codes:
        bags += [(Bag(each, syllabus.known(cases[each[0]].codes)), f) for each, f in zip(training, folds, strict=True)]
    heads: dict[int, GatedAttentionHead] = {}
    for unseen in (FOLDS, *range(FOLDS)):  # No patient is in the fold numbered FOLDS, so its head learns from all.
        progress("Finding the reports that explain each code", len(heads) / (FOLDS + 1))
        heads[unseen] = cache.fit(start, [bag for bag, fold in bags if bag.allowed and fold != unseen])

    readers = torch.full((len(cases),), FOLDS)
    readers[[at for patient in training for at in patient]] = torch.tensor(
        [fold for patient, fold in zip(training, folds, strict=True) for _ in patient]
    )
    traced = Trace(heads[FOLDS], _attention(cases, heads[FOLDS], cache.local), [], [], [], [])
    codes = list(syllabus.task.classes)
    for first in range(0, len(cases), _CHUNK):
        rows = slice(first, first + _CHUNK)
        chances = _chances(heads, readers[rows], cache.local[rows])
        allowed = allowed_classes(syllabus.task, [syllabus.known(case.codes or [case.label]) for case in cases[rows]])
        confidence, likeliest = chances.max(1)
        relevance, supported = chances.masked_fill(~allowed, -1).max(1)
        traced.read_as.extend(codes[at] for at in likeliest.tolist())
        traced.confidence.extend(confidence.tolist())
        traced.supported.extend(codes[at] if at >= 0 else "" for at in supported.where(relevance >= 0, -1).tolist())
        traced.relevance.extend(relevance.clamp(min=0).tolist())
    return traced


@torch.no_grad()
def _chances(heads: dict[int, GatedAttentionHead], readers: Tensor, embeddings: Tensor) -> Tensor:
    """Reports by classes, each report read by the head that `readers` names."""
    logits = torch.empty(len(embeddings), heads[FOLDS].classifier.out_features)
    for number, head in heads.items():
        logits[readers == number] = head.classifier(embeddings[readers == number])
    return logits.softmax(1)


@torch.no_grad()
def _attention(cases: Sequence[LabeledReport], head: GatedAttentionHead, embeddings: Tensor) -> list[float]:
    numbers: dict[str | int, int] = {}
    owners = torch.tensor([numbers.setdefault(case.patient_id or at, len(numbers)) for at, case in enumerate(cases)])
    return shares_by_bag(torch.cat([head(chunk)[1] for chunk in embeddings.split(_CHUNK)]), owners).tolist()
