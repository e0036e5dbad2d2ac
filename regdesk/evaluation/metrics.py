"""How well a model's predictions match known labels: overall scores, and each class's precision, recall and F1."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import UNDETERMINED, Task
from regdesk.evaluation.labeled_predictions import LabeledPrediction

BOOTSTRAP_RESAMPLES = 500
_Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Scores:
    """Shares from 0 to 1, to four places. A share is None where there are no reports to take it of."""

    reports: int
    accuracy: float | None  # Of the suggestions, leaving out undetermined reports.
    auto: float | None  # Reports that are auto-coded.
    auto_accuracy: float | None  # An undetermined report that is auto-coded is an error.
    missed: float | None  # Findings auto-coded as "nothing found", which no person will see.


def score(task: Task, pairs: Sequence[tuple[str, Prediction]]) -> Scores:
    """The scores of (label, prediction) pairs, one for each report."""
    decidable = [(label, prediction) for label, prediction in pairs if label != UNDETERMINED]
    with_findings = [prediction for label, prediction in decidable if label != task.nothing_found]
    return Scores(
        reports=len(pairs),
        accuracy=_share([label == prediction.suggested for label, prediction in decidable]),
        auto=_share([bool(prediction.answer) for _, prediction in pairs]),
        auto_accuracy=_share([label == prediction.answer for label, prediction in pairs if prediction.answer]),
        missed=_share([prediction.answer == task.nothing_found for prediction in with_findings]),
    )


def score_by_class(task: Task, pairs: Sequence[tuple[str, Prediction]]) -> dict[str, Scores]:
    """The scores of each true class that occurs among the (label, prediction) pairs, in the task's order."""
    labels = {label for label, _ in pairs}
    return {code: score(task, [pair for pair in pairs if pair[0] == code]) for code in task.classes if code in labels}


def macro_f1(pairs: Iterable[tuple[str, str]]) -> float:
    """From (label, suggestion) pairs, the mean F1 of the classes that occur as labels. It leaves out undetermined."""
    decidable = [(label, suggested) for label, suggested in pairs if label != UNDETERMINED]
    labels = Counter(label for label, _ in decidable)
    suggestions = Counter(suggested for _, suggested in decidable)
    right = Counter(label for label, suggested in decidable if label == suggested)
    return sum(2 * right[code] / (labels[code] + suggestions[code]) for code in labels) / max(len(labels), 1)


def _share(hits: Sequence[bool]) -> float | None:
    return round(sum(hits) / len(hits), 4) if hits else None


@dataclass(frozen=True)
class ClassScores:
    """Precision, recall and F1, each with a range. NaN stands where there are no reports to take a figure of.

    All three arrays have shape (classes + 2, 3). The last two rows are the macro and the weighted average.
    """

    estimate: _Floats
    low: _Floats
    high: _Floats
    folds: int


def class_scores(codes: Sequence[str], predictions: Sequence[LabeledPrediction]) -> ClassScores:
    """The scores of each class in `codes`, which must hold every label. A suggestion that it lacks is simply wrong.

    With several folds, an estimate is their mean, and its range runs from the lowest fold to the highest.
    With one, the range is a 95% bootstrap by patient.
    """
    class_count = len(codes)
    class_numbers = {code: number for number, code in enumerate(codes)}
    labels = np.array([class_numbers[each.label] for each in predictions])
    suggestions = np.array([class_numbers.get(each.prediction.suggested, class_count) for each in predictions])
    is_right = labels == suggestions

    def weighted_scores(weights: _Floats) -> _Floats:
        """From how many times each report counts, shape (reports,), to shape (classes + 2, 3)."""
        labeled = np.bincount(labels, weights, class_count)
        right = np.bincount(labels, weights * is_right, class_count)
        suggested = np.bincount(suggestions, weights, class_count)[:class_count]
        occurs = labeled > 0
        f1 = np.where(occurs, 2 * right / (labeled + suggested), np.nan)
        by_class = np.stack([right / suggested, right / labeled, f1], axis=1)
        averaged = np.nan_to_num(by_class[occurs])  # A class that is never suggested has a precision of 0 here.
        return np.vstack([by_class, averaged.mean(axis=0), np.average(averaged, axis=0, weights=labeled[occurs])])

    fold_of_report = np.array([each.fold for each in predictions])
    folds = np.unique(fold_of_report)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # About the NaNs, which are meant.
        if len(folds) > 1:
            by_fold = np.stack([weighted_scores((fold_of_report == fold).astype(float)) for fold in folds])
            low, high = np.nanmin(by_fold, axis=0), np.nanmax(by_fold, axis=0)
            return ClassScores(np.nanmean(by_fold, axis=0), low, high, len(folds))
        resampled = np.stack([weighted_scores(weights) for weights in _bootstrap_weights(predictions)])
        low, high = np.nanquantile(resampled, [0.025, 0.975], axis=0)
        return ClassScores(weighted_scores(np.ones(len(predictions))), low, high, 1)


def _bootstrap_weights(predictions: Sequence[LabeledPrediction]) -> Iterator[_Floats]:
    """For each resample, how many times each report is drawn, with shape (reports,).

    A patient's reports are alike, so they are drawn together. A report with no patient id is drawn by itself.
    """
    patients = [each.patient_id or index for index, each in enumerate(predictions)]
    numbers = {patient: number for number, patient in enumerate(dict.fromkeys(patients))}
    patient_of_report = np.array([numbers[patient] for patient in patients])
    random = np.random.default_rng(0)
    for _ in range(BOOTSTRAP_RESAMPLES):
        draws = np.bincount(random.integers(len(numbers), size=len(numbers)), minlength=len(numbers))
        yield draws[patient_of_report].astype(float)
