"""Fits a cascade's confidence and a task's thresholds on held-out reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from regdesk.domain.prediction import Prediction, needed_confidence
from regdesk.domain.task import Task
from regdesk.evaluation.thresholds import guaranteed_threshold
from regdesk.inference.manifest import Cascade
from regdesk.inference.runtime import Floats, softmax
from regdesk.training.example import LABEL_NOISE
from regdesk.training.heads import allowed_classes

FEWEST_PER_CLASS = 10
STARTER_TARGET = 0.98
_NEVER = 2.0


def calibrated(cascade: Cascade, task: Task, first: Floats, second: Floats, labels: Sequence[str | None]) -> Cascade:
    """Scales each reader's logits so that confidence means the chance of being right."""
    targets = allowed_classes(task, [[label or ""] for label in labels]).numpy()
    known = targets.any(axis=1)
    (scale,) = best_weights([first[known]], targets[known])
    doubtful = known & (softmax(first * np.float32(scale)).max(axis=1) < cascade.settled_above)
    return replace(cascade, scale=scale, blend=best_weights([first[doubtful], second[doubtful]], targets[doubtful]))


def best_weights(readers: Sequence[Floats], allowed: np.ndarray) -> list[float]:
    logits = np.stack(readers, axis=-1).astype(np.float64)

    def surprise(weights: np.ndarray) -> float:
        # Held-out labels are sometimes wrong too, and a few of those would make every answer look unsure.
        likelihood = (softmax(logits @ weights) * allowed).sum(axis=1)
        return float(-np.log(likelihood + LABEL_NOISE / logits.shape[1]).sum())

    fit = minimize(surprise, np.full(len(readers), 0.5), bounds=[(0.05, 3.0)] * len(readers))
    return [round(float(weight), 4) for weight in fit.x]


def thresholds(
    task: Task, labelled: Sequence[tuple[str, Prediction]], target: float, nothing_found_target: float, floor: float
) -> dict[str, float]:
    """One threshold from all answers, and a stricter one from "nothing found" alone. A rare class gets none."""

    def threshold(answers: Sequence[tuple[str, Prediction]], accuracy: float) -> float:
        confidences = [prediction.confidence for _, prediction in answers]
        found = guaranteed_threshold(confidences, [label == said.suggested for label, said in answers], accuracy)
        return _NEVER if found is None else max(found, floor)

    finding = threshold(labelled, target)
    nothing = threshold([pair for pair in labelled if pair[1].suggested == task.nothing_found], nothing_found_target)
    by_class = {code: needed_confidence(task, code, finding) for code in task.classes}
    if task.nothing_found:
        by_class[task.nothing_found] = max(by_class[task.nothing_found], nothing)
    seen = Counter(label for label, _ in labelled)
    return {code: value for code, value in by_class.items() if seen[code] >= FEWEST_PER_CLASS and value <= 1}
