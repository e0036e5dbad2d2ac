"""Activating a new head works from cached embeddings, and must predict what encoding the reports again would."""

from dataclasses import replace

import numpy as np
import pytest

from regdesk.domain.progress import silent
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.inference.manifest import Manifest
from regdesk.inference.model import Model
from regdesk.paths import SAMPLE_REPORTS
from regdesk.services.models import library
from regdesk.services.review import browsing
from regdesk.storage.schema import embeddings
from tests.support.new_head import write_new_head
from tests.support.session import row
from tests.support.word_model import SIDE, add_check, write_model


def activate(session, folder, monkeypatch):
    """Activates a model, and checks every answer against `Model.predict`. Gives the texts that it had to encode."""
    version, encoded, predict = library.store_model(session.workspace, folder).version, [], Model.predict
    with monkeypatch.context() as patch:
        patch.setattr(
            Model, "predict", lambda model, texts, *more: encoded.extend(texts) or predict(model, texts, *more)
        )
        library.activate(session.workspace, version, silent)
    stored = [browsing.detail(session.workspace, each.key).result for each in session.listed()]
    for result, fresh in zip(stored, Model(folder).predict([each.report.text for each in stored]), strict=True):
        assert (result.model, result.answers.keys()) == (version, fresh.predictions.keys())
        for task, expected in fresh.predictions.items():
            prediction = result.answers[task].prediction
            assert (prediction.suggested, prediction.reason, prediction.forced_review) == (
                expected.suggested,
                expected.reason,
                expected.forced_review,
            )
            assert [*prediction.scores, prediction.attention] == pytest.approx(
                [*expected.scores, expected.attention], abs=0.02
            )
            assert prediction.confidence == pytest.approx(expected.confidence, abs=0.005)
            assert result.report.text[prediction.evidence_start :].startswith(prediction.evidence)
    return encoded


def test_a_new_head_on_the_starters_encoder_encodes_few_reports(session, starter, tmp_path, monkeypatch):
    imported = session.take_files(SAMPLE_REPORTS, model=starter)
    before = session.listed()
    assert len(activate(session, write_new_head(tmp_path / "head"), monkeypatch)) < imported.new / 4
    library.roll_back(session.workspace, silent)
    assert [[answer.prediction for answer in each.answers.values()] for each in session.listed()] == [
        [answer.prediction for answer in each.answers.values()] for each in before
    ]


@pytest.fixture
def filled_session(session, word_model):
    texts = ["BR left", "GI positive", "BR unsure", "LU hedged right", "positive", "nothing", ""]
    session.take(*(row(f"A{index}", text) for index, text in enumerate(texts)), model=word_model)
    return session


@pytest.fixture
def word_model(session, tmp_path):
    library.activate(
        session.workspace, library.store_model(session.workspace, write_model(tmp_path / "first")).version, silent
    )
    return library.active_model(session.workspace)


def test_a_new_task_and_a_new_conflict_need_no_encoding(filled_session, word_model, tmp_path, monkeypatch):
    folder = write_model(tmp_path / "second", [*word_model.tasks, SIDE], {"BR": "LU"})
    replace(Manifest.load(folder), conflicts=[{"tumor_group": "NONE", "metastasis": "positive"}]).save(folder)
    assert activate(filled_session, folder, monkeypatch) == [""]
    assert "contradict" in str(filled_session.result("A4").answers["metastasis"].reason)


def test_a_report_is_encoded_if_it_has_no_embedding_or_rounding_could_auto_code_it(
    filled_session, tmp_path, monkeypatch
):
    with filled_session.workspace.engine.begin() as db:
        db.execute(embeddings.delete().where(embeddings.c.report == filled_session.result("A0").key))
    folder = write_model(tmp_path / "second", reads={"BR": "LU"})
    manifest = Manifest.load(folder)
    scores = Model(folder).predict(["GI positive"])[0].predictions["tumor_group"].scores
    group = manifest.tasks[0]
    weights = np.exp(np.array(scores, float) * 0.3)
    borderline = replace(
        group, cascade=replace(group.cascade, scale=0.3), thresholds={"GI": weights.max() / weights.sum() - 1e-4}
    )
    replace(manifest, tasks=[borderline, *manifest.tasks[1:]]).save(folder)
    assert {"BR left", "GI positive"} <= (encoded := set(activate(filled_session, folder, monkeypatch)))
    assert "nothing" not in encoded


@pytest.mark.parametrize("second", [{}, {"second_reads": {"BR": ""}}, {"second_reads": {"BR": ""}, "settled_above": 2}])
@pytest.mark.parametrize(("old_reads", "new_reads"), [({}, {"BR": ""}), ({"BR": ""}, {"BR": "", "GI": "LU"})])
def test_a_new_head_cannot_slip_past_the_detector(session, tmp_path, monkeypatch, old_reads, new_reads, second):
    old = add_check(write_model(tmp_path / "old", reads=old_reads), **second)
    library.activate(session.workspace, library.store_model(session.workspace, old).version, silent)
    session.take(row("A", "BR"), row("B", "GI"), row("C", "nothing"), model=library.active_model(session.workspace))
    new = add_check(write_model(tmp_path / "new", reads=new_reads), **second)
    assert "nothing" not in activate(session, new, monkeypatch)
    assert session.group("A").prediction.answer == ("NONE" if second else "")


def test_dropping_a_task_keeps_the_suggestion_between_two_equal_scores(session):
    for name, tasks in (("three", [TUMOR_GROUP, METASTASIS, SIDE]), ("two", [TUMOR_GROUP, METASTASIS])):
        library.store_model(session.workspace, write_model(session.folder / name, tasks, name=name))
    library.activate(session.workspace, "three", silent)
    session.take(row("A", "BR LU"), model=library.active_model(session.workspace))
    before = session.group("A").prediction
    library.activate(session.workspace, "two", silent)
    assert session.group("A").prediction == before
