import getpass

import pytest
from sqlalchemy import delete, update
from sqlalchemy.exc import IntegrityError

from regdesk.domain.errors import UserError
from regdesk.domain.result import Status
from regdesk.operations import browsing, review
from regdesk.store.schema import log
from tests.workspace.desk import HEDGED, row


def test_the_queue_has_metastases_then_cancers_then_the_rest(desk):
    desk.take(row("rest", "NONE unsure"), row("cancer", "BR unsure"), row("spread", "GI positive unsure"))
    desk.take(row("auto", "BR"))
    assert desk.ids(status=Status.REVIEW) == ["spread", "cancer", "rest"]


def test_an_amendment_that_finds_a_metastasis_goes_first_under_its_new_suggestion(desk):
    desk.take(row("cancer", "BR unsure"), row("amended", "NONE unsure"))
    desk.decide("amended", "NONE", "negative")
    desk.take(row("amended", "GI positive"))
    assert desk.ids(status=Status.REVIEW) == ["amended", "cancer"]
    assert desk.ids(codes={"metastasis": "positive"}) == ["amended"]
    answer = desk.group("amended")
    assert (answer.code, answer.decision.code, answer.reason) == ("", "NONE", "Amended after it was decided as NONE")


@pytest.mark.parametrize(("text", "code"), [("BR signed", "BR"), ("BR unsure again", ""), ("LU", "")])
def test_a_decision_stands_after_an_amendment_only_if_the_model_is_sure_of_it(desk, text, code):
    desk.take(row("A-1", "BR unsure"))
    desk.decide("A-1", "BR")
    desk.take(row("A-1", text))
    assert (desk.group("A-1").code, desk.group("A-1").decision.code) == (code, "BR")


def test_undo_steps_back_through_corrections(desk):
    desk.take(row("A-1", "BR unsure"))
    first, second = desk.decide("A-1", "BR"), desk.decide("A-1", "LU")
    assert desk.group("A-1").status is Status.CORRECTED
    with pytest.raises(UserError, match="changed since"):
        review.undo(desk.workspace, first)
    review.undo(desk.workspace, second)
    assert (desk.group("A-1").code, desk.group("A-1").status) == ("BR", Status.CONFIRMED)
    review.undo(desk.workspace, first)
    assert desk.ids(status=Status.REVIEW) == ["A-1"]


def test_nothing_is_decided_or_undone_on_a_version_that_was_not_seen(desk):
    desk.take(row("A-1", "BR unsure"))
    seen, action = desk.result("A-1"), desk.decide("A-1", "BR")
    desk.take(row("A-1", "BR signed"))
    with pytest.raises(UserError, match="amended"):
        review.decide(desk.workspace, seen, {"tumor_group": "LU"})
    with pytest.raises(UserError, match="changed since"):
        review.undo(desk.workspace, action)
    with pytest.raises(UserError, match="not one of the answers"):
        desk.decide("A-1", "XX")
    assert desk.group("A-1").code == "BR"


def test_the_log_has_who_when_what_and_which_model(at_desk, export):
    with at_desk() as desk:
        desk.take(row("A-1", "BR unsure"))
        review.undo(desk.workspace, desk.decide("A-1", "LU"))
        review.add_note(desk.workspace, desk.result("A-1").key, "Asked the lab")
    noted, undone, decided = (entry for entry in export("--log") if entry["report_id"] == "A-1")
    assert [entry["event"] for entry in (noted, undone, decided)] == ["noted", "undone", "decided"]
    assert (decided["user"], decided["model_version"]) == (getpass.getuser(), "scripted-1")
    assert (decided["detail"], bool(decided["at"])) == ("tumor_group: LU (suggested BR)", True)
    assert export("--log")[0]["detail"].startswith("Log:")


@pytest.mark.parametrize("tampering", [update(log).values(user="another"), delete(log)])
def test_the_log_is_append_only(desk, tampering):
    with pytest.raises(IntegrityError, match="append-only"), desk.workspace.writing() as db:
        db.execute(tampering)


def test_filters(desk):
    desk.take(
        row("A", "BR", collected="2024-03-14", lab="Bay"),
        row("B", "BR unsure", collected="2024", lab="Hill"),
        row("C", "GI positive hedged", collected="2024-05"),
        row("D", "NONE", collected=""),
    )
    second = desk.take(row("E", "LU", collected="2025-01-01"))
    desk.decide("E", "ME")
    overview = browsing.overview(desk.workspace)
    assert (overview.reports, overview.waiting, overview.labs) == (5, 2, ["Bay", "Hill"])
    assert [desk.ids(reason=reason) for reason in overview.reasons] == [["B"], ["C"]]
    assert desk.ids(reason=HEDGED, codes={"tumor_group": "BR"}) == desk.ids(reason="%") == []
    assert (desk.ids(codes={"tumor_group": "BR"}), desk.ids(lab="Bay")) == (["B", "A"], ["A"])
    assert desk.ids(since="2024-05-20", until="2024-06-30") == ["C", "B"]
    assert desk.ids(status=Status.AUTO) == ["D", "A"]
    assert desk.ids(status=Status.CORRECTED) == desk.ids(import_key=second.key) == ["E"]


def test_pages_neither_skip_nor_repeat(desk):
    desk.take(*(row(f"A-{number}", f"unsure {'BR' * (number % 2)}") for number in range(200)))
    assert len(set(desk.ids())) == len(set(desk.ids(status=Status.REVIEW))) == 200


def test_search_takes_typed_text_as_text(desk):
    desk.take(
        row("S25-0142", "Crohn's disease, not otherwise specified; café spots", "0004711"),
        row("S25-0143", "HER2/neu 3+ ductal carcinoma near the margin", "77"),
        row("S25-0144", "outdated wording", "78"),
        row("S25-0144", "carcinoma, ductal type", "78"),
    )
    expected = {
        ("S25-0142",): ["s25-0142", "0004711", "crohn's", "crohn’s", "CAFE", "cafe\u0301", "NOT", '"crohn', "spots\0"],
        ("S25-0143",): ["her2/neu 3+", '"ductal carcinoma"', "“ductal carcinoma”", "NEAR(", "-margin", "^her2*"],
        ("S25-0144", "S25-0143"): ["duct carc", "ductal \ud800"],
        (): ["outdated", "text:ductal", "ductal OR crohn", '"', "*", "_", "%", "'; DROP TABLE log; --", "x " * 2000],
    }
    for ids, searches in expected.items():
        for typed in searches:
            assert tuple(desk.ids(search=typed)) == ids, ascii(typed)
