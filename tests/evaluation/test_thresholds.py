"""How confidence thresholds are chosen."""

import numpy as np
import pytest
from scipy.stats import binom

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import METASTASIS
from regdesk.evaluation.thresholds import guaranteed_threshold, knee_threshold, shows_accuracy


@pytest.mark.parametrize(("errors", "fewest"), [(0, 99), (1, 157), (2, 208)])
def test_the_reports_needed_to_show_97_percent(errors, fewest):
    assert shows_accuracy(fewest, errors, 0.97)
    assert not shows_accuracy(fewest - 1, errors, 0.97)


def test_too_few_reports_give_no_threshold():
    assert guaranteed_threshold([0.999] * 98, [True] * 98, 0.97) is None
    assert guaranteed_threshold([], [], 0.97) is None


def test_the_bound_is_the_exact_binomial_one():
    random = np.random.default_rng(0)
    for reports in (10, 100, 1_000, 100_000):
        for errors in random.binomial(reports, random.uniform(0.02, 0.035, 50)).tolist():
            assert shows_accuracy(reports, errors, 0.97) == (binom.cdf(errors, reports, 0.03) <= 0.05)


# The chance of being right, by confidence, which is uniform from 0 to 1.
CURVES = {
    "flat, just under the target": lambda confidence: np.full_like(confidence, 0.969),
    "rising to just under it": lambda confidence: 0.96 + 0.0099 * confidence,
    "crossing it slowly": lambda confidence: 0.93 + 0.06 * confidence,
    "crossing it steeply": lambda confidence: 1 - 0.5 * (1 - confidence) ** 8,
    "a cliff": lambda confidence: np.where(confidence > 0.3, 0.995, 0.85),
    "worst where surest": lambda confidence: np.where(confidence > 0.9, 0.87, 0.99),
}


def simulate(curve, labels, runs):
    """For each simulated run, the true accuracy from its threshold up; NaN where it gave no threshold."""
    random, grid = np.random.default_rng(labels), np.linspace(1, 0, 10_001)
    true_above = np.cumsum(curve(grid)) / np.arange(1, len(grid) + 1)
    thresholds = []
    for confidences in random.random((runs, labels)):
        correct = random.random(labels) < curve(confidences)
        thresholds.append(guaranteed_threshold(confidences.tolist(), correct.tolist(), 0.97))
    return np.interp(np.array(thresholds, float), grid[::-1], true_above[::-1])


@pytest.mark.parametrize("shape", CURVES)
def test_a_threshold_keeps_its_guarantee_in_95_percent_of_runs(shape):
    accuracies = np.concatenate([simulate(CURVES[shape], labels, 150) for labels in (150, 500, 1500)])
    assert np.mean(accuracies < 0.97) <= 0.05


def test_the_guarantee_is_not_kept_by_giving_no_threshold():
    assert np.mean(simulate(CURVES["crossing it steeply"], 1500, 50) >= 0.97) > 0.9


def metastasis_answers(chance_of_a_miss):
    random = np.random.default_rng(0)
    return [
        (
            "positive",
            Prediction("negative" if random.random() < chance_of_a_miss(confidence) else "positive", confidence),
        )
        for confidence in random.uniform(0.5, 1, 3000).tolist()
    ]


def test_the_knee_is_where_the_misses_end():
    pairs = metastasis_answers(lambda confidence: 0.4 if confidence < 0.6 else 0.002)
    assert knee_threshold(METASTASIS, pairs) == pytest.approx(0.6, abs=0.02)


def test_there_is_no_knee_where_review_gains_nothing():
    assert knee_threshold(METASTASIS, metastasis_answers(lambda confidence: 0)) is None
    assert knee_threshold(METASTASIS, [("negative", Prediction("negative", 0.9))] * 5) is None
    assert knee_threshold(METASTASIS, []) is None
