"""A new head is coded from cached embeddings, and must say what reading the reports would."""

from dataclasses import replace

import numpy as np
import pytest

from regdesk.bundled import SAMPLE_REPORTS
from regdesk.domain.progress import silent
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.inference.manifest import Manifest
from regdesk.inference.model import Model
from regdesk.operations import browsing, models
from regdesk.store.schema import embeddings
from tests.workspace.desk import row
from tests.workspace.new_head import write_new_head
from tests.workspace.word_model import SIDE, write_model


def activate(desk, folder, monkeypatch):
    """Gives the texts that were read, having checked every answer against a fresh reading."""
    version, read, predict = models.keep(desk.workspace, folder).version, [], Model.predict
    with monkeypatch.context() as watching:
        watching.setattr(
            Model, "predict", lambda model, texts, *more: read.extend(texts) or predict(model, texts, *more)
        )
        models.activate(desk.workspace, version, silent)
    stored = [browsing.detail(desk.workspace, each.key).result for each in desk.listed()]
    for result, fresh in zip(stored, Model(folder).predict([each.report.text for each in stored]), strict=True):
        assert (result.model, result.answers.keys()) == (version, fresh.predictions.keys())
        for task, expected in fresh.predictions.items():
            said = result.answers[task].prediction
            assert (said.suggested, said.reason, said.firm) == (expected.suggested, expected.reason, expected.firm)
            assert [*said.scores, said.attention] == pytest.approx([*expected.scores, expected.attention], abs=0.02)
            assert said.confidence == pytest.approx(expected.confidence, abs=0.005)
            assert result.report.text[said.evidence_start :].startswith(said.evidence)
    return read


def test_a_new_head_on_the_starters_encoder_reads_few_reports(desk, starter, tmp_path, monkeypatch):
    imported = desk.take_files(SAMPLE_REPORTS, model=starter)
    before = desk.listed()
    assert len(activate(desk, write_new_head(tmp_path / "head"), monkeypatch)) < imported.new / 4
    models.roll_back(desk.workspace, silent)
    assert [[answer.prediction for answer in each.answers.values()] for each in desk.listed()] == [
        [answer.prediction for answer in each.answers.values()] for each in before
    ]


@pytest.fixture
def worded(desk, adopt_here):
    texts = ["BR left", "GI positive", "BR unsure", "LU hedged right", "positive", "nothing", ""]
    desk.take(*(row(f"A{at}", text) for at, text in enumerate(texts)), model=adopt_here)
    return desk


@pytest.fixture
def adopt_here(desk, tmp_path):
    models.activate(desk.workspace, models.keep(desk.workspace, write_model(tmp_path / "first")).version, silent)
    return models.active_model(desk.workspace)


def test_a_new_task_and_a_new_conflict_need_no_reading(worded, adopt_here, tmp_path, monkeypatch):
    folder = write_model(tmp_path / "second", [*adopt_here.tasks, SIDE], {"BR": "LU"})
    replace(Manifest.load(folder), conflicts=[{"tumor_group": "NONE", "metastasis": "positive"}]).save(folder)
    assert activate(worded, folder, monkeypatch) == [""]
    assert "contradict" in worded.result("A4").answers["metastasis"].reason


def test_a_report_is_read_if_it_has_no_embedding_or_rounding_could_auto_code_it(worded, tmp_path, monkeypatch):
    with worded.workspace.writing() as db:
        db.execute(embeddings.delete().where(embeddings.c.report == worded.result("A0").key))
    folder = write_model(tmp_path / "second", reads={"BR": "LU"})
    manifest = Manifest.load(folder)
    scores = Model(folder).predict(["GI positive"])[0].predictions["tumor_group"].scores
    group = manifest.tasks[0]
    cooled = np.exp(np.array(scores, float) * 0.3)
    barely = replace(
        group, cascade=replace(group.cascade, scale=0.3), thresholds={"GI": cooled.max() / cooled.sum() - 1e-4}
    )
    replace(manifest, tasks=[barely, *manifest.tasks[1:]]).save(folder)
    assert {"BR left", "GI positive"} <= (read := set(activate(worded, folder, monkeypatch)))
    assert "nothing" not in read


def test_dropping_a_task_keeps_the_suggestion_between_two_equal_scores(desk):
    for name, tasks in (("three", [TUMOR_GROUP, METASTASIS, SIDE]), ("two", [TUMOR_GROUP, METASTASIS])):
        models.keep(desk.workspace, write_model(desk.folder / name, tasks, name=name))
    models.activate(desk.workspace, "three", silent)
    desk.take(row("A", "BR LU"), model=models.active_model(desk.workspace))
    before = desk.group("A").prediction
    models.activate(desk.workspace, "two", silent)
    assert desk.group("A").prediction == before
