"""Precision, recall and F1 of each class, with ranges."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from regdesk.evaluation.labeled_predictions import LabeledPrediction

RESAMPLES = 500
_Figures = NDArray[np.float64]


@dataclass(frozen=True)
class Ranged:
    """Each has a row per class, then the macro and the weighted row; and columns for precision, recall and F1.

    A figure is NaN where there is nothing to take it of.
    """

    middle: _Figures
    low: _Figures
    high: _Figures
    folds: int


def ranged_figures(codes: Sequence[str], predictions: Sequence[LabeledPrediction]) -> Ranged:
    """Over several folds: the mean, lowest and highest. Otherwise the figure, and a 95% bootstrap by patient.

    `codes` holds every label. A suggestion that it lacks is simply wrong.
    """
    numbers = {code: number for number, code in enumerate(codes)}
    true = np.array([numbers[each.label] for each in predictions])
    said = np.array([numbers.get(each.prediction.suggested, len(codes)) for each in predictions])
    folds = np.array([each.fold for each in predictions])
    right = true == said

    def figures(weights: _Figures) -> _Figures:
        reports, hits, claims = (
            np.bincount(classes, each, len(codes))[: len(codes)]
            for classes, each in ((true, weights), (true, weights * right), (said, weights))
        )
        occurs = reports > 0
        f1 = np.where(occurs, 2 * hits / (reports + claims), np.nan)
        by_class = np.stack([hits / claims, hits / reports, f1], axis=1)
        counted = np.nan_to_num(by_class[occurs])  # A class that is never suggested has a precision of 0 here.
        return np.vstack([by_class, counted.mean(axis=0), np.average(counted, axis=0, weights=reports[occurs])])

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # About the NaNs, which are meant.
        if len(distinct := np.unique(folds)) > 1:
            each = np.stack([figures(1.0 * (folds == fold)) for fold in distinct])
            return Ranged(np.nanmean(each, axis=0), np.nanmin(each, axis=0), np.nanmax(each, axis=0), len(distinct))
        low, high = np.nanquantile(np.stack(list(map(figures, _resampled(predictions)))), [0.025, 0.975], axis=0)
        return Ranged(figures(np.ones(len(predictions))), low, high, 1)


def _resampled(predictions: Sequence[LabeledPrediction]) -> Iterator[_Figures]:
    """How often each report is drawn. A patient's reports are alike, so they are drawn together."""
    numbers: dict[str | int, int] = {}
    patients = np.array(
        [numbers.setdefault(each.patient_id or at, len(numbers)) for at, each in enumerate(predictions)]
    )
    random = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        yield np.bincount(random.integers(len(numbers), size=len(numbers)), minlength=len(numbers))[patients] * 1.0
