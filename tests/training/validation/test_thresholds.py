from regdesk.domain.messages import Reason
from regdesk.domain.prediction import Prediction
from regdesk.domain.task import METASTASIS
from regdesk.services.training.config import ThresholdRule
from regdesk.training.data.label_space import LabelSpace
from regdesk.training.validation.thresholds import apply_thresholds, choose_thresholds

LABEL_SPACE = LabelSpace(METASTASIS, METASTASIS.name, {code: [code] for code in METASTASIS.classes})
NEGATIVES = [("negative", Prediction("negative", 0.999 + n / 1e7)) for n in range(5000)]


def thresholds_for(local, rule=ThresholdRule.GUARANTEED):
    return choose_thresholds(LABEL_SPACE, rule, None, local, written=[], has_report_labels=True).thresholds


def positives(count, wrong=0):
    labels = ["negative"] * wrong + ["positive"] * (count - wrong)
    return [(label, Prediction("positive", 0.995 - n / 1e5)) for n, label in enumerate(labels)]


def test_many_easy_negatives_do_not_vouch_for_the_positives():
    assert "positive" in thresholds_for(NEGATIVES + positives(300))
    assert "positive" not in thresholds_for(NEGATIVES + positives(300, wrong=30))


def test_a_given_threshold_is_stricter_for_nothing_found_and_skips_a_rare_class():
    assert thresholds_for(NEGATIVES + positives(10), 0.9) == {"negative": 0.95, "positive": 0.9}
    assert thresholds_for(NEGATIVES + positives(9), 0.9) == {"negative": 0.95}


def test_applying_thresholds_defers_the_unsure_and_the_rare_and_keeps_an_earlier_reason():
    screened = Prediction("negative", 0.5, reason=Reason.COULD_BE(first="Negative", second="Positive"))
    predictions = [Prediction("negative", 0.9), Prediction("negative", 0.89), Prediction("positive", 1.0), screened]
    sure, unsure, rare, kept = apply_thresholds({"negative": 0.9}, predictions)
    assert [each.answer for each in (sure, unsure, rare)] == ["negative", "", ""]
    assert (unsure.forced_review, rare.forced_review, kept) == (False, True, screened)
