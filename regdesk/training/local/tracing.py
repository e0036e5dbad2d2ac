"""Recovers provenance: which of a patient's reports explain their code."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from regdesk.domain.cohort import Case, Cohort
from regdesk.domain.progress import Progress
from regdesk.domain.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.domain.splits import FOLDS, lot
from regdesk.training.heads import allowed_classes, shares_by_bag
from regdesk.training.local.syllabus import Syllabus
from regdesk.training.networks import GatedAttentionHead

SUPPORTS, SURE = 0.5, 0.9
Patients = Sequence[Sequence[int]]


@dataclass(frozen=True)
class Trace:
    """By position in the cohort. No report's chances come from a head that trained on its patient."""

    head: GatedAttentionHead  # ABMIL-WS, trained on all the training patients.
    chances: Tensor  # Cases by classes, each report read alone.
    attention: list[float]
    relevance: list[float]
    supported: list[str]  # The one of its patient's codes that it supports best; "" if the patient has none.

    def best(self, patient: Sequence[int], code: str) -> int | None:
        """The patient's most relevant report for one of their codes."""
        return max((at for at in patient if self.supported[at] == code), key=self.relevance.__getitem__, default=None)


def trace(
    cases: Sequence[Case],
    syllabus: Syllabus,
    training: Patients,
    embeddings: Tensor,
    start: GatedAttentionHead,
    fit: Callable[[GatedAttentionHead, Patients], None],
    progress: Progress,
) -> Trace:
    head = copy.deepcopy(start)
    fit(head, training)
    with torch.no_grad():
        logits, scores = head(embeddings)
    folds = [int(lot(cases[patient[0]], "trace") * FOLDS) for patient in training]
    for fold in range(FOLDS):
        progress("Finding the reports that explain each code", fold / FOLDS)
        stranger = copy.deepcopy(start)
        fit(stranger, [patient for patient, own in zip(training, folds, strict=True) if own != fold])
        unseen = [at for patient, own in zip(training, folds, strict=True) if own == fold for at in patient]
        with torch.no_grad():
            logits[unseen] = stranger(embeddings[unseen])[0]
    chances, codes = logits.softmax(1), list(syllabus.task.classes)
    allowed = allowed_classes(syllabus.task, [syllabus.known(case.codes or [case.label]) for case in cases])
    relevance, supported = chances.masked_fill(~allowed, -1).max(1)
    numbers: dict[str | int, int] = {}
    owners = torch.tensor([numbers.setdefault(case.patient_id or at, len(numbers)) for at, case in enumerate(cases)])
    return Trace(
        head,
        chances,
        shares_by_bag(scores, owners).tolist(),
        relevance.clamp(min=0).tolist(),
        [
            codes[at] if any_code else ""
            for at, any_code in zip(supported.tolist(), allowed.any(1).tolist(), strict=True)
        ],
    )


def provenance(cohort: Cohort, syllabus: Syllabus, everyone: Patients, traced: Trace, kept: set[int]) -> Provenance:
    cases = cohort.cases
    reports = [
        ReportProvenance(
            case.report_id, case.patient_id, round(traced.attention[at], 6), round(traced.relevance[at], 6), at in kept
        )
        for at, case in enumerate(cases)
    ]
    codes = [each for patient in everyone for each in _judged(cases, syllabus, patient, traced)]
    with_something = {cases[patient[0]].patient_id for patient in everyone}
    uncoded = dict.fromkeys(case.patient_id for case in cases if case.patient_id)
    left_out = {**cohort.left_out, "They have reports, but no code": [p for p in uncoded if p not in with_something]}
    codes += [CodeProvenance(each, "", Support.LEFT_OUT, detail=why) for why, ids in left_out.items() for each in ids]
    return Provenance(reports, codes)


def _judged(
    cases: Sequence[Case], syllabus: Syllabus, patient: Sequence[int], traced: Trace
) -> Iterator[CodeProvenance]:
    task, first = syllabus.task, cases[patient[0]]
    confidences, best = traced.chances[list(patient)].max(1)
    classes = list(task.classes)
    # Where a person has labelled a report, that outranks the model's reading of it.
    said = [
        (1.0, cases[at].label, at) if cases[at].label else (confidence, classes[number], at)
        for confidence, number, at in zip(confidences.tolist(), best.tolist(), patient, strict=True)
    ]
    said.sort(key=lambda each: -each[0])
    others = [
        (code, at) for sure, code, at in said if sure >= SURE and task.is_finding(code) and code not in first.codes
    ]
    for code in first.codes:
        explaining = [cases[at].report_id for sure, read, at in said if read == code and sure >= SUPPORTS]
        instead = ", ".join(dict.fromkeys(other for other, _ in others))
        if code not in task.classes:
            yield CodeProvenance(first.patient_id, code, Support.LEFT_OUT, detail="Too few patients have this code")
        # A code of "nothing found" is about all the reports, so one finding is enough to contradict it.
        elif others and (not explaining or code == task.nothing_found):
            against = [cases[at].report_id for _, at in others]
            yield CodeProvenance(first.patient_id, code, Support.CONTRADICTED, against, f"They read as {instead}")
        elif explaining:
            also = f"Other reports read as {instead}" if others else ""
            yield CodeProvenance(first.patient_id, code, Support.EXPLAINED, explaining, also)
        else:
            yield CodeProvenance(first.patient_id, code, Support.UNSUPPORTED)
