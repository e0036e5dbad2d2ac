"""One answer for a patient, from the bag of their reports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import Task
from regdesk.inference.runtime import softmax

SEVERAL_FINDINGS = "The reports give different answers: possibly a second primary"
REPORT_IN_REVIEW = "A report of this patient needs review"
REPORTS_DISAGREE = "The reports, read together, do not give a clear answer"


@dataclass(frozen=True, slots=True)
class PatientPrediction:
    prediction: Prediction
    weights: Sequence[float]  # Of each report; they sum to one.
    explaining: Sequence[int]  # Positions of the reports that give the patient's answer, weightiest first.


def pool(task: Task, reports: Sequence[Prediction]) -> PatientPrediction:
    """The head's classifier is linear, so its answer for a bag is the attention-weighted sum of the reports' logits."""
    read = [position for position, report in enumerate(reports) if report.scores]
    weights = np.zeros(len(reports), np.float32)
    if not read:
        return PatientPrediction(reports[0], weights.tolist(), [])
    weights[read] = softmax(np.array([reports[position].attention for position in read], np.float32))
    scores = weights[read] @ np.array([reports[position].scores for position in read], np.float32)
    confidence, suggested = max(zip(softmax(scores).tolist(), task.classes, strict=True))
    by_weight = sorted(read, key=lambda position: -weights[position])
    explaining = [position for position in by_weight if reports[position].suggested == suggested]
    prediction = replace(
        reports[(explaining or by_weight)[0]],
        suggested=suggested,
        confidence=confidence,
        reason=_reason(task, suggested, reports),
        scores=scores.tolist(),
    )
    return PatientPrediction(prediction, weights.tolist(), explaining)


def _reason(task: Task, suggested: str, reports: Sequence[Prediction]) -> str:
    """Thresholds are set on single reports, so a patient is auto-coded only on the strength of auto-coded reports."""
    if len(reports) == 1:
        return reports[0].reason
    findings = {report.answer for report in reports} - {"", task.nothing_found}
    if len(findings) > 1:
        return SEVERAL_FINDINGS
    # Where a task has one finding, as metastasis does, one sure report settles it whatever the others say.
    settled = findings == task.classes.keys() - {task.nothing_found}
    if not settled and any(report.reason for report in reports):
        return REPORT_IN_REVIEW
    return "" if suggested == next(iter(findings), task.nothing_found) else REPORTS_DISAGREE
