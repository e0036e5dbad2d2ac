"""The detector's check on "nothing found", in a small model whose every network can be told what to say."""

from dataclasses import replace

import pytest

from regdesk.domain.errors import ModelError
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.inference.manifest import Manifest
from regdesk.inference.model import Model
from regdesk.services.training.config import MIN_THRESHOLD
from tests.support.word_model import add_check, write_model

OVERLOOKS_BREAST = {"BR": ""}


def predict(folder, text):
    return Model(folder, try_out=True).predict([text])[0].predictions["tumor_group"]


def test_what_only_the_detector_sees_goes_to_review_at_any_threshold(tmp_path):
    folder = write_model(tmp_path / "model", reads=OVERLOOKS_BREAST)
    text = "Benign tissue.\n" * 30 + "Here is BR\n" + "Benign tissue.\n" * 30
    assert predict(folder, text).answer == "NONE"
    prediction = predict(add_check(folder), text)
    assert (prediction.suggested, prediction.answer, prediction.evidence) == ("NONE", "", "Here is BR")
    assert prediction.with_threshold(TUMOR_GROUP, MIN_THRESHOLD).answer == ""
    assert predict(folder, "Benign tissue.").answer == "NONE"


@pytest.mark.parametrize(
    ("first_reads", "second_reads", "answer"),
    [
        (OVERLOOKS_BREAST, OVERLOOKS_BREAST, "NONE"),  # Two independent readers outvote the detector.
        (OVERLOOKS_BREAST, {}, "BR"),
        ({}, OVERLOOKS_BREAST, "BR"),  # A finding needs no second opinion.
    ],
)
def test_the_second_stage_settles_a_disagreement(tmp_path, first_reads, second_reads, answer):
    folder = add_check(write_model(tmp_path / "model", reads=first_reads), second_reads)
    assert predict(folder, "Here is BR").answer == answer


def test_the_second_stage_alone_cannot_rule_a_finding_out(tmp_path):
    folder = add_check(write_model(tmp_path / "model"), OVERLOOKS_BREAST, settled_above=2)
    prediction = predict(folder, "Here is BR")
    assert (prediction.suggested, prediction.answer) == ("NONE", "")


@pytest.mark.parametrize("fault", [{"channel": 99}, {"channel": -1}, {"nothing_found": 99}, {"encoder": "absent"}])
def test_a_check_that_does_not_fit_the_model_is_refused(tmp_path, fault):
    folder = add_check(write_model(tmp_path / "model", [TUMOR_GROUP, METASTASIS]))
    manifest = Manifest.load(folder)
    group, metastasis = manifest.tasks
    cascade = replace(group.cascade, check=replace(group.cascade.check, **fault))
    replace(manifest, tasks=[replace(group, cascade=cascade), metastasis]).save(folder)
    with pytest.raises(ModelError):
        Model(folder, try_out=True)
