"""What is gained by sending the least sure reports for review."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import UNDETERMINED, Task

_PERCENTS = range(0, 91, 2)  # Past these, too few reports are left to measure.


@dataclass(frozen=True)
class Point:
    """Its figures are of the reports that are not deferred. An undetermined one among them is an error."""

    deferred: float
    threshold: float  # The lowest confidence that is not deferred.
    accuracy: float
    recall: float | None  # Of the true findings, those suggested rightly.
    precision: float | None  # Of the suggested findings, those that are right.


def deferral_curve(task: Task, labelled: Sequence[tuple[str, Prediction]]) -> list[Point]:
    """From deferring none to deferring most, by confidence alone. Equally sure reports go together."""
    if not labelled:
        return []
    ranked = sorted(labelled, key=lambda pair: -pair[1].confidence)
    right = [label == said.suggested != UNDETERMINED for label, said in ranked]
    true = [task.is_finding(label) for label, _ in ranked]
    rights, findings = list(accumulate(right)), list(accumulate(true))
    found = list(accumulate(hit and finding for hit, finding in zip(right, true, strict=True)))
    claimed = list(accumulate(task.is_finding(said.suggested) for _, said in ranked))
    rising = [said.confidence for _, said in reversed(ranked)]
    points = []
    for threshold in dict.fromkeys(rising[len(rising) * percent // 100] for percent in _PERCENTS):
        deferred = bisect_left(rising, threshold)
        last = len(rising) - deferred - 1
        recall, precision = (found[last] / each[last] if each[last] else None for each in (findings, claimed))
        points.append(Point(deferred / len(rising), threshold, rights[last] / (last + 1), recall, precision))
    return points
