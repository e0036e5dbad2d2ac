import random
from contextlib import suppress
from dataclasses import replace

import pytest

from regdesk.domain.errors import Cancelled, UserError
from regdesk.domain.progress import silent
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.evaluation.audit import Audit
from regdesk.inference.networks import Networks
from regdesk.services.audit import sampling, thresholds
from regdesk.services.models import library, recoding
from regdesk.services.review import decisions
from tests.support.session import BREAST, cancel_at, row
from tests.support.word_model import SIDE, write_model

SWAPPED = {"BR": "LU"}
WITH_SIDE = [TUMOR_GROUP, METASTASIS, SIDE]


def standings(rows, task="tumor_group"):
    return {each["report_id"]: (each[task], each[f"{task}_status"]) for each in rows}


def test_decisions_stand_and_a_changed_code_waits_until_the_roll_back(
    adopt, take, open_workspace_session, models, export
):
    adopt("first")
    take(changed="BR", same="GI", confirmed="BR unsure", corrected="BR unsure", blank="")
    with open_workspace_session() as session:
        session.decide("confirmed", "BR")
        session.decide("corrected", "LU")
    before = export()
    assert "auto-coded answer would change: 1." in adopt("second", reads=SWAPPED)
    (changed,) = export("--changed")
    assert (changed["tumor_group_suggested"], changed["tumor_group_reason"]) == (
        "LU",
        "An earlier model coded it as BR",
    )
    assert standings(export()) == {
        "changed": ("", "review"),
        "same": ("GI", "auto"),
        "confirmed": ("BR", "confirmed"),
        "corrected": ("LU", "corrected"),
        "blank": ("", "review"),
    }
    assert {each["model_version"][:7] for each in export()} == {"second-"}
    take(later="BR", later_same="GI")
    models("roll-back")
    *restored, later, later_same = export()
    assert restored == before
    assert (later["tumor_group_reason"], later_same["tumor_group"]) == ("An earlier model coded it as LU", "GI")
    events = [entry["event"] for entry in export("--log")]
    assert [events.count(each) for each in ("model added", "model activated", "rolled back")] == [2, 2, 1]


def test_no_further_model_threshold_amendment_or_undo_lets_a_change_slip_through(
    adopt, take, open_workspace_session, export
):
    adopt("first")
    take(a="BR", b="BR", c="BR")
    adopt("second", reads=SWAPPED)
    adopt("third", reads=SWAPPED)
    take(b="BR signed")
    with open_workspace_session() as session:
        decisions.undo(session.workspace, session.decide("c", "LU"))
        assert thresholds.threshold_estimates(session.workspace, TUMOR_GROUP)[0].out_of_review == 0
        thresholds.apply_threshold(session.workspace, TUMOR_GROUP, 0.7, silent)
    assert {each["tumor_group_reason"] for each in export()} == {"An earlier model coded it as BR"}


def test_rolling_back_steps_through_the_history_and_passes_over_a_removed_model(adopt, models, refusal, folder):
    for name in ("first", "second", "third"):
        adopt(name)
    assert "is active" in refusal("models", "remove", "third", "-w", folder)
    assert "cannot be removed" in refusal("models", "remove", "starter", "-w", folder)
    assert "first-" in refusal("models", "activate", "fourth", "-w", folder)
    models("remove", "SECOND")
    assert [models("roll-back").split("-")[0] for _ in range(2)] == ["first", "starter"]
    assert "no earlier model" in refusal("models", "roll-back", "-w", folder)


def test_a_task_that_a_model_lacks_comes_back_with_its_decisions(adopt, take, open_workspace_session, models, export):
    adopt("plain")
    take(kept="BR left", amended="BR left", auto="BR right", addendum="BR left")
    take(addendum="BR signed")
    adopt("sided", WITH_SIDE)
    with open_workspace_session() as session:
        session.decide("kept", side="right")
        action = session.decide("amended", side="left")
    models("roll-back")
    assert "side" not in export()[0]
    assert len(export("--status", "auto")) == 4
    with open_workspace_session() as session, pytest.raises(UserError, match="cannot be undone"):
        decisions.undo(session.workspace, action)
    take(amended="BR right")
    models("activate", "sided")
    assert standings(export(), "side") == {
        "kept": ("right", "corrected"),
        "amended": ("", "review"),
        "auto": ("right", "auto"),
        "addendum": ("", "review"),
    }


def test_a_decision_outlives_its_class_and_a_model_may_lack_metastasis(adopt, take, open_workspace_session, export):
    adopt("first")
    with open_workspace_session() as session:
        model = library.active_model(session.workspace)
        session.take(row("decided", "BR"), row("benign", "nothing"), row("lung", "LU", "P2"), model=model)
        session.decide("decided", "BR")
    adopt("own", [replace(TUMOR_GROUP, classes={"NONE": "None", "THORAX": "Thorax", "LU": "Lung"})])
    assert [(each["patient_id"], each["tumor_group"]) for each in export("--by-patient")] == [
        ("P1", "BR"),
        ("P2", "LU"),
    ]
    assert (export("--late-metastasis", 1), "metastasis" in export()[0]) == ([], False)


def test_an_unchanged_task_is_not_rerun_and_keeps_its_threshold_and_audits(
    adopt, take, open_workspace_session, export, monkeypatch
):
    adopt("first")
    take(checked="BR positive", pending="BR")
    with open_workspace_session() as session:
        thresholds.apply_threshold(session.workspace, METASTASIS, 0.999, silent)
        sampling.draw_sample(session.workspace, 2)
        session.decide("checked", "BR", "positive")
        library.store_model(session.workspace, write_model(session.folder / "second", WITH_SIDE, SWAPPED, "second"))
        run, apply_head = set(), Networks.apply_head
        monkeypatch.setattr(Networks, "apply_head", lambda *given: run.add(given[1].file) or apply_head(*given))
        library.activate(session.workspace, "second", silent)
        assert run == {"tumor_group.onnx", "side.onnx", "screen.onnx"}
        assert thresholds.current_threshold(session.workspace, METASTASIS) == 0.999
        found = [sampling.quality(session.workspace, task) for task in (TUMOR_GROUP, METASTASIS)]
        assert [(each.overall, each.waiting) for each in found] == [(Audit(), 0), (Audit(1, 0), 1)]
        assert all(answer.blind for answer in session.result("pending").answers.values())


def test_audits_that_count_again_bring_their_threshold_with_them(adopt, take, open_workspace_session):
    adopt("first")
    take(checked="BR")
    with open_workspace_session() as session:
        thresholds.apply_threshold(session.workspace, TUMOR_GROUP, 0.99, silent)
        sampling.draw_sample(session.workspace, 1)
        session.decide("checked", "BR")
    adopt("retrained", reads=SWAPPED)
    adopt("alike", WITH_SIDE)
    with open_workspace_session() as session:
        assert sampling.quality(session.workspace, TUMOR_GROUP).overall == Audit(1, 0)
        assert thresholds.current_threshold(session.workspace, TUMOR_GROUP) == 0.99
        thresholds.apply_threshold(session.workspace, TUMOR_GROUP, 0.999, silent)
        for name in ("retrained", "first"):
            library.activate(session.workspace, name, silent)
        assert thresholds.current_threshold(session.workspace, TUMOR_GROUP) == 0.999


def test_a_metastasis_in_an_audit_sample_stays_on_the_list_under_a_model_that_misses_it(
    adopt, open_workspace_session, export
):
    adopt("first")
    with open_workspace_session() as session:
        reports = row("primary", "BR", collected="2020-01-31"), row("late", "BR positive")
        session.take(*reports, model=library.active_model(session.workspace))
        sampling.draw_sample(session.workspace, 2)
    adopt("second", reads={"positive": "negative"})
    assert [each["report_id"] for each in export("--late-metastasis", "120")] == ["late"]


@pytest.mark.parametrize(("step", "left"), [("Recoding", "36 reports"), ("Putting", "0 reports")])
def test_a_stopped_activation_changes_nothing_and_can_be_finished(
    adopt, take, open_workspace_session, models, export, monkeypatch, step, left
):
    monkeypatch.setattr(recoding, "_CACHED_BATCH", 64)
    adopt("first")
    take(**{f"r{number}": "BR left" for number in range(100)})
    before = export()
    with open_workspace_session() as session:
        kept = library.store_model(session.workspace, write_model(session.folder / "second", WITH_SIDE, name="second"))
        with pytest.raises(Cancelled):
            library.activate(session.workspace, kept.version, cancel_at(step))
    assert export() == before
    assert f"{kept.version} was stopped with {left} left" in models("list")
    take(r0="BR right", new="BR right")
    with open_workspace_session() as session:
        seen = session.result("r1")
        assert library.finish_activation(session.workspace, silent).reports == 101
        assert not library.activation_status(session.workspace).in_words()
        with pytest.raises(UserError, match="recoded this report"):
            decisions.decide(session.workspace, seen, {"tumor_group": "BR"})
    assert [each["side"] for each in export()] == ["right", *["left"] * 99, "right"]


def test_an_earlier_starters_answers_stay_until_recoding_is_asked_for(
    open_workspace_session, take, models, export, starter
):
    with open_workspace_session() as session:
        session.take(row("old", BREAST))
    take(new=BREAST)
    before = export()
    assert [(each["tumor_group"], each["model_version"]) for each in before] == [
        ("NONE", "scripted-1"),
        ("BR", starter.version),
    ]
    assert "Another model coded 1 report." in models("list")
    models("activate", "starter")
    assert export()[0]["tumor_group_reason"].endswith("coded it as NONE")
    models("roll-back")
    assert export() == before


@pytest.mark.parametrize("seed", range(4))
def test_in_any_order_no_decision_is_lost_and_no_code_changes_unseen(session, seed):
    reordered = replace(TUMOR_GROUP, classes=dict(sorted(TUMOR_GROUP.classes.items())))
    kinds = {"a": (WITH_SIDE, {}), "b": ([reordered, METASTASIS], SWAPPED), "c": ([SIDE], {"left": "right"})}
    for name, (tasks, reads) in kinds.items():
        library.store_model(session.workspace, write_model(session.folder / name, tasks, reads, name))
    chance, workspace, decided, coded = random.Random(seed), session.workspace, {}, {}
    library.activate(workspace, "a", silent)
    library.activate(workspace, "b", silent)
    for number in range(25):
        text = " ".join(chance.sample(["BR", "left", "unsure", "positive"], 2))
        session.take(row(f"r{number}", text), model=library.active_model(workspace))
        result = chance.choice(session.listed())
        if chance.random() < 0.4:
            task = chance.choice(sorted(result.answers))
            decisions.decide(workspace, result, {task: "undetermined"})
            decided[result.key, task] = "undetermined"
        if chance.random() < 0.1:
            sampling.draw_sample(workspace, 1)
        if chance.random() < 0.2:
            task = chance.choice(library.active_model(workspace).tasks)
            thresholds.apply_threshold(workspace, task, chance.choice([0.7, 0.999]), silent)
        progress = chance.choice([silent, silent, cancel_at("Recoding"), cancel_at("Putting")])
        with suppress(Cancelled):
            if chance.random() < 0.4 and library.activation_status(workspace).earlier[:2] in ("a-", "b-", "c-"):
                library.roll_back(workspace, progress)
            else:
                library.activate(workspace, chance.choice("abc"), progress)
        model = library.active_model(workspace)
        session.check_filters()
        for each in session.listed():
            assert (each.model, set(each.answers)) == (model.version, {task.name for task in model.tasks})
            for task in model.tasks:
                answer, place = each.answers[task.name], (each.key, task.name)
                assert answer.ranked(task)[0][0] == answer.prediction.suggested
                assert answer.code == (decided.get(place) or (answer.code and coded.setdefault(place, answer.code)))
