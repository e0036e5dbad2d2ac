import random

import pytest

from regdesk.evaluation.thresholds import guaranteed_threshold, shows_accuracy


@pytest.mark.parametrize(("errors", "fewest"), [(0, 99), (1, 157), (2, 208)])
def test_the_reports_needed_to_show_97_percent(errors, fewest):
    assert shows_accuracy(fewest, errors, 0.97)
    assert not shows_accuracy(fewest - 1, errors, 0.97)


def test_too_few_reports_give_no_threshold():
    assert guaranteed_threshold([0.999] * 98, [True] * 98, 0.97) is None
    assert guaranteed_threshold([], [], 0.97) is None


def test_a_threshold_keeps_its_promise_in_95_percent_of_trials():
    """Confidence is uniform from 0.8 to 1 and is the chance of being right, so accuracy above t is (1 + t) / 2."""
    rng, found = random.Random(0), []
    for _ in range(200):
        confidences = [1 - 0.2 * rng.random() for _ in range(600)]
        found.append(guaranteed_threshold(confidences, [rng.random() < each for each in confidences], 0.92))
    given = [threshold for threshold in found if threshold is not None]
    assert len(given) > 60
    assert sum((1 + threshold) / 2 < 0.92 for threshold in given) <= 0.05 * len(found)
