"""Confidence thresholds that promise an accuracy."""

import math
from collections.abc import Sequence
from itertools import accumulate

_RISK = 0.05
_STEPS = 100


def shows_accuracy(reports: int, errors: int, target: float) -> bool:
    """Whether the exact one-sided 95% lower bound on accuracy reaches `target`."""
    log_chances = (
        math.lgamma(reports + 1)
        - math.lgamma(wrong + 1)
        - math.lgamma(reports - wrong + 1)
        + wrong * math.log1p(-target)
        + (reports - wrong) * math.log(target)
        for wrong in range(min(errors, reports) + 1)
    )
    return sum(map(math.exp, log_chances)) <= _RISK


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
