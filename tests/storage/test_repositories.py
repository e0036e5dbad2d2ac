"""What a database server will do to the repositories, tried on SQLite: gaps in keys, and work that interleaves."""

import random
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from regdesk.domain.errors import UserError
from regdesk.domain.filter import Filter
from regdesk.domain.progress import silent
from regdesk.domain.result import Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.services import exports
from regdesk.services.audit import thresholds
from regdesk.services.models import library
from regdesk.services.pipeline import importing
from regdesk.storage.workspace import Workspace
from tests.support.session import ScriptedModel, ScriptedSession, reconciles, row
from tests.support.word_model import SIDE, write_model


def skip_keys(workspace):
    with workspace.engine.begin() as db:
        db.exec_driver_sql("UPDATE sqlite_sequence SET seq = seq + 30000000")


class InterruptedModel(ScriptedModel):
    """Lets other work happen after an import has read its reports, and before it stores them."""

    def __init__(self, meanwhile):
        super().__init__()
        self._meanwhile = [meanwhile]

    def predict(self, texts):
        if self._meanwhile:
            self._meanwhile.pop()()
        return super().predict(texts)


def test_keys_may_have_gaps(session, tmp_path, csv_rows):
    workspace, imports = session.workspace, []
    for week in ([row("A", "BR unsure"), row("B", "GI")], [row("C", "LU unsure")], [row("B", "GU"), row("D", "ME")]):
        imports.append(session.take(*week).key)
        skip_keys(workspace)

    assert [session.ids(import_key=key) for key in imports] == [["B", "A"], ["C"], ["D", "B"]]
    assert [each.waiting for each in importing.import_history(workspace)] == [1, 1, 2]
    steps = []
    thresholds.apply_threshold(workspace, TUMOR_GROUP, 0.7, lambda doing, fraction: steps.append(fraction))
    assert (session.ids(status=Status.REVIEW), len(steps)) == (["B"], 3)
    model = library.store_model(workspace, write_model(tmp_path / "model", reads={"ME": "SK"}))
    assert library.activate(workspace, model.version, silent).reports == 4
    assert session.group("D").prediction.suggested == "SK"
    assert exports.export_log(workspace, tmp_path / "log.csv") == len(csv_rows(tmp_path / "log.csv"))
    session.check_filters()


def test_an_import_counts_what_another_stored_meanwhile(session):
    other = []
    model = InterruptedModel(
        lambda: other.append(session.take(row("A", "BR"), row("B", "GI"), row("C", "LU", patient="P2")))
    )
    mine = session.take(row("A", "BR"), row("B", "GU"), row("C", "LU"), model=model)

    assert (mine.new, mine.duplicate, mine.amended) == (1, 1, 1)
    assert (session.result("B").versions, session.group("B").reason.params) == (2, {"earlier": "GI"})
    assert [each.shared_accession for each in session.listed(search="LU")] == [True, True]
    assert sorted(session.ids(import_key=mine.key)) == ["B", "C"]
    assert sorted(session.ids(import_key=other[0].key)) == ["A", "B", "C"]
    assert reconciles(session.workspace)


def test_an_import_stops_if_the_tasks_change_under_it(session, tmp_path):
    session.take(row("A", "BR"))
    other = library.store_model(session.workspace, write_model(tmp_path / "model", [TUMOR_GROUP, METASTASIS, SIDE]))
    model = InterruptedModel(lambda: library.activate(session.workspace, other.version, silent))
    with pytest.raises(UserError) as refusal:
        session.take(row("B", "GI"), model=model)
    assert (refusal.value.code, session.ids()) == ("other_tasks", ["A"])


class GradedModel(ScriptedModel):
    """Its confidence is the number that ends the text."""

    def _read(self, text, task):
        return replace(super()._read(text, task), confidence=float(text.split()[-1]))


@settings(max_examples=10, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.integers(), st.lists(st.floats(0.5, 0.9999) | st.sampled_from(thresholds.CANDIDATES), min_size=1, max_size=3))
def test_a_threshold_in_bulk_does_to_each_answer_what_the_rule_does(tmp_path_factory, seed, chosen):
    chance, folder = random.Random(seed), tmp_path_factory.mktemp("bulk")
    edges = [edge + step for each in chosen for edge in (each, (1 + each) / 2) for step in (-1e-9, 0, 1e-9)]
    texts = [
        f"{chance.choice(['BR', 'NONE'])} {chance.choice(['', '', 'unsure', 'hedged'])} {chance.choice(edges)}"
        for _ in range(60)
    ]
    with Workspace.create(folder / "workspace", throwaway=True) as workspace:
        session = ScriptedSession(workspace, folder)
        session.take(*(row(f"R{at % 50}", text) for at, text in enumerate(texts)), model=GradedModel())
        for at in range(5, 15):
            session.decide(f"R{at}", "BR")
        for threshold in chosen:
            with workspace.reading() as store:
                before = store.reports.load(store.report_lists.keys(Filter()))
            thresholds.apply_threshold(workspace, TUMOR_GROUP, threshold, silent)
            after = {each.key: each.answers["tumor_group"] for each in session.listed()}
            for result in before:
                answer = result.answers["tumor_group"]
                expected = replace(answer, prediction=answer.prediction.with_threshold(TUMOR_GROUP, threshold))
                assert after[result.key] == expected
            session.check_filters()
