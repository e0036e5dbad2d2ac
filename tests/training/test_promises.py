from types import SimpleNamespace

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import METASTASIS
from regdesk.services.training.config import TrainingConfig
from regdesk.training.local.promises import promise
from regdesk.training.local.starter_reader import Starter
from regdesk.training.local.syllabus import Syllabus


def thresholds(wrong_positives):
    room = SimpleNamespace(
        task=METASTASIS,
        study=SimpleNamespace(config=TrainingConfig()),
        starter=Starter(),
        syllabus=Syllabus(METASTASIS, METASTASIS.name, {code: [code] for code in METASTASIS.classes}),
        has_report_labels=True,
    )
    negatives = [("negative", Prediction("negative", 0.999 + n / 1e7)) for n in range(5000)]
    labels = ["negative"] * wrong_positives + ["positive"] * (300 - wrong_positives)
    positives = [(label, Prediction("positive", 0.995 - n / 1e5)) for n, label in enumerate(labels)]
    return promise(room, negatives + positives, [], None).thresholds


def test_many_easy_negatives_do_not_vouch_for_the_positives():
    assert "positive" in thresholds(wrong_positives=0)
    assert "positive" not in thresholds(wrong_positives=30)
