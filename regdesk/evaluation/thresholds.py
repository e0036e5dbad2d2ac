"""Chooses the confidence from which answers are auto-coded: to guarantee an accuracy, or at a deferral curve's knee."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import UNDETERMINED, Task

_SIGNIFICANCE = 0.05
_CANDIDATES = 100  # About how many thresholds are tested.
_NEGLIGIBLE_LOG_CHANCE = -40
_DEFERRED_PERCENTS = range(0, 91, 2)  # Past these, too few reports are left to measure.


def shows_accuracy(reports: int, errors: int, target: float) -> bool:
    """Whether, with `errors` among `reports`, the exact one-sided 95% lower bound on accuracy reaches `target`."""
    if errors >= reports * (1 - target):
        return False
    # The binomial chance of each number of errors, from `errors` down to none, if the accuracy were just `target`.
    log_chances = (
        math.lgamma(reports + 1)
        - math.lgamma(wrong + 1)
        - math.lgamma(reports - wrong + 1)
        + wrong * math.log1p(-target)
        + (reports - wrong) * math.log(target)
        for wrong in range(errors, -1, -1)
    )
    # With fewer errors than the target allows, each chance is smaller than the one before.
    return sum(map(math.exp, takewhile(lambda each: each > _NEGLIGIBLE_LOG_CHANCE, log_chances))) <= _SIGNIFICANCE


def guaranteed_threshold(confidences: Sequence[float], correct: Sequence[bool], target: float) -> float | None:
    """The lowest confidence from which held-out answers show `target` accuracy, or None if there is none.

    Both sequences have an item for each held-out report. Candidates are fixed by the confidences alone and tested
    strictest first, stopping at the first failure, so the search itself does not weaken the guarantee.
    The first candidate takes in the surer half of the reports: fewer could fail on one wrong label.
    """
    ranked = sorted(zip(confidences, correct, strict=True), key=lambda answer: -answer[0])
    errors_so_far = list(accumulate(not right for _, right in ranked))
    reports_at_least_as_sure = {confidence: position + 1 for position, (confidence, _) in enumerate(ranked)}
    threshold = None
    for position in range(len(ranked) // 2, len(ranked), max(len(ranked) // (2 * _CANDIDATES), 1)):
        candidate = ranked[position][0]
        reports = reports_at_least_as_sure[candidate]
        if not shows_accuracy(reports, 0, target):
            continue  # Too few to pass, whatever their labels.
        if not shows_accuracy(reports, errors_so_far[reports - 1], target):
            break
        threshold = candidate
    return threshold


@dataclass(frozen=True)
class DeferralPoint:
    """The figures at one threshold, of the reports that it does not defer. An undetermined one is an error."""

    deferred: float  # The share of all reports that is sent for review.
    threshold: float  # The lowest confidence that is not deferred.
    accuracy: float
    recall: float | None  # Of the true findings, those suggested rightly.
    precision: float | None  # Of the suggested findings, those that are right.


def deferral_curve(task: Task, pairs: Sequence[tuple[str, Prediction]]) -> list[DeferralPoint]:
    """What is gained by sending the least sure of the (label, prediction) pairs for review.

    The points run from deferring none to deferring most, by confidence alone. Equally sure reports go together.
    """
    if not pairs:
        return []
    surest_first = sorted(pairs, key=lambda pair: -pair[1].confidence)
    is_right = [label == prediction.suggested != UNDETERMINED for label, prediction in surest_first]
    is_finding = [task.is_finding(label) for label, _ in surest_first]
    # Running totals: item i counts among the i + 1 surest reports.
    right = list(accumulate(is_right))
    true_findings = list(accumulate(is_finding))
    right_findings = list(accumulate(hit and finding for hit, finding in zip(is_right, is_finding, strict=True)))
    suggested_findings = list(accumulate(task.is_finding(prediction.suggested) for _, prediction in surest_first))

    ascending = [prediction.confidence for _, prediction in reversed(surest_first)]
    points = []
    for threshold in dict.fromkeys(ascending[len(pairs) * percent // 100] for percent in _DEFERRED_PERCENTS):
        deferred = bisect_left(ascending, threshold)
        last = len(pairs) - deferred - 1
        point = DeferralPoint(
            deferred=deferred / len(pairs),
            threshold=threshold,
            accuracy=right[last] / (last + 1),
            recall=right_findings[last] / true_findings[last] if true_findings[last] else None,
            precision=right_findings[last] / suggested_findings[last] if suggested_findings[last] else None,
        )
        points.append(point)
    return points


def knee_threshold(task: Task, pairs: Sequence[tuple[str, Prediction]]) -> float | None:
    """The confidence past which deferring more gains little recall of findings, or None if there is no such bend.

    It is Kneedle with S = 1 on the deferral curve of the (label, prediction) pairs, and guarantees no accuracy.
    """
    from kneed import KneeLocator

    points = [point for point in deferral_curve(task, pairs) if point.recall is not None]
    # Recall dips by chance as findings run out, and Kneedle needs a rising curve.
    recalls = list(accumulate((point.recall or 0.0 for point in points), max))
    if len(set(recalls)) < 2:
        return None
    locator = KneeLocator([point.deferred for point in points], recalls, S=1.0, online=True)
    # Where misses are few, each makes a small knee of its own. The one that stands out most is the curve's.
    knees = [
        (rise, point.threshold)
        for rise, point in zip(locator.y_difference, points, strict=True)
        if rise > 0 and point.deferred in locator.all_knees
    ]
    return max(knees)[1] if knees else None
