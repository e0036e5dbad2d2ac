"""Confidence thresholds that promise an accuracy, or that sit at the knee of a curve."""

import math
from collections.abc import Sequence
from itertools import accumulate, takewhile

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import Task
from regdesk.evaluation.deferral_curve import deferral_curve

_RISK = 0.05
_STEPS = 100
_NEGLIGIBLE = -40  # As the logarithm of a chance.


def shows_accuracy(reports: int, errors: int, target: float) -> bool:
    """Whether the exact one-sided 95% lower bound on accuracy reaches `target`."""
    if errors >= reports * (1 - target):
        return False
    log_chances = (
        math.lgamma(reports + 1)
        - math.lgamma(wrong + 1)
        - math.lgamma(reports - wrong + 1)
        + wrong * math.log1p(-target)
        + (reports - wrong) * math.log(target)
        for wrong in range(errors, -1, -1)
    )
    # With fewer errors than the target allows, each chance is smaller than the one before.
    return sum(map(math.exp, takewhile(lambda each: each > _NEGLIGIBLE, log_chances))) <= _RISK


def guaranteed_threshold(confidences: Sequence[float], correct: Sequence[bool], target: float) -> float | None:
    """The lowest confidence from which held-out answers show `target` accuracy; None if there is none.

    Candidates are fixed by the confidences alone and tested strictest first, stopping at the first failure, so the
    search itself does not weaken the promise. The first takes in the surer half: fewer could fail on one wrong label.
    """
    ranked = sorted(zip(confidences, correct, strict=True), key=lambda answer: -answer[0])
    errors = list(accumulate(not right for _, right in ranked))
    taken_in = {confidence: position + 1 for position, (confidence, _) in enumerate(ranked)}
    threshold = None
    for position in range(len(ranked) // 2, len(ranked), max(len(ranked) // (2 * _STEPS), 1)):
        candidate = ranked[position][0]
        reports = taken_in[candidate]
        if not shows_accuracy(reports, 0, target):
            continue  # Too few to pass, whatever their labels.
        if not shows_accuracy(reports, errors[reports - 1], target):
            break
        threshold = candidate
    return threshold


def knee_threshold(task: Task, labelled: Sequence[tuple[str, Prediction]]) -> float | None:
    """The confidence past which deferring more gains little recall of findings; None if there is no such bend.

    It is Kneedle with S = 1, and promises no accuracy.
    """
    from kneed import KneeLocator

    points = [point for point in deferral_curve(task, labelled) if point.recall is not None]
    # Recall dips by chance as findings run out, and Kneedle needs a rising curve.
    recalls = list(accumulate((point.recall or 0.0 for point in points), max))
    if len(set(recalls)) < 2:
        return None
    found = KneeLocator([point.deferred for point in points], recalls, S=1.0, online=True)
    # Where misses are few, each makes a small knee of its own. The one that stands out most is the curve's.
    knees = [
        (rise, point.threshold)
        for rise, point in zip(found.y_difference, points, strict=True)
        if rise > 0 and point.deferred in found.all_knees
    ]
    return max(knees)[1] if knees else None
