import getpass

import pytest
from sqlalchemy import delete, update
from sqlalchemy.exc import IntegrityError

from regdesk.domain.errors import UserError
from regdesk.domain.messages import Reason
from regdesk.domain.result import Status
from regdesk.services.review import browsing, decisions
from regdesk.storage.schema import log
from tests.support.session import row


def test_the_queue_has_metastases_then_cancers_then_the_rest(session):
    session.take(row("rest", "NONE unsure"), row("cancer", "BR unsure"), row("spread", "GI positive unsure"))
    session.take(row("auto", "BR"))
    assert session.ids(status=Status.REVIEW) == ["spread", "cancer", "rest"]


def test_an_amendment_that_finds_a_metastasis_goes_first_under_its_new_suggestion(session):
    session.take(row("cancer", "BR unsure"), row("amended", "NONE unsure"))
    session.decide("amended", "NONE", "negative")
    session.take(row("amended", "GI positive"))
    assert session.ids(status=Status.REVIEW) == ["amended", "cancer"]
    assert session.ids(codes={"metastasis": "positive"}) == ["amended"]
    answer = session.group("amended")
    assert (answer.code, answer.decision.code, answer.reason) == (
        "",
        "NONE",
        Reason.AMENDED_AFTER_DECISION(decided="NONE"),
    )


@pytest.mark.parametrize(("text", "code"), [("BR signed", "BR"), ("BR unsure again", ""), ("LU", "")])
def test_a_decision_stands_after_an_amendment_only_if_the_model_is_sure_of_it(session, text, code):
    session.take(row("A-1", "BR unsure"))
    session.decide("A-1", "BR")
    session.take(row("A-1", text))
    assert (session.group("A-1").code, session.group("A-1").decision.code) == (code, "BR")


def test_undo_steps_back_through_corrections(session):
    session.take(row("A-1", "BR unsure"))
    first, second = session.decide("A-1", "BR"), session.decide("A-1", "LU")
    assert session.group("A-1").status is Status.CORRECTED
    with pytest.raises(UserError, match="changed since"):
        decisions.undo(session.workspace, first)
    decisions.undo(session.workspace, second)
    assert (session.group("A-1").code, session.group("A-1").status) == ("BR", Status.CONFIRMED)
    decisions.undo(session.workspace, first)
    assert session.ids(status=Status.REVIEW) == ["A-1"]


def test_nothing_is_decided_or_undone_on_a_version_that_was_not_seen(session):
    session.take(row("A-1", "BR unsure"))
    seen, action = session.result("A-1"), session.decide("A-1", "BR")
    session.take(row("A-1", "BR signed"))
    with pytest.raises(UserError, match="amended"):
        decisions.decide(session.workspace, seen, {"tumor_group": "LU"})
    with pytest.raises(UserError, match="changed since"):
        decisions.undo(session.workspace, action)
    with pytest.raises(UserError, match="not one of the answers"):
        session.decide("A-1", "XX")
    assert session.group("A-1").code == "BR"


def test_the_log_has_who_when_what_and_which_model(open_workspace_session, export):
    with open_workspace_session() as session:
        session.take(row("A-1", "BR unsure"))
        decisions.undo(session.workspace, session.decide("A-1", "LU"))
        decisions.add_note(session.workspace, session.result("A-1").key, "Asked the lab")
    noted, undone, decided = (entry for entry in export("--log") if entry["report_id"] == "A-1")
    assert [entry["event"] for entry in (noted, undone, decided)] == ["noted", "undone", "decided"]
    assert (decided["user"], decided["model_version"]) == (getpass.getuser(), "scripted-1")
    assert (decided["detail"], bool(decided["at"])) == ("tumor_group: LU (suggested BR)", True)
    assert export("--log")[0]["detail"].startswith("Log:")


@pytest.mark.parametrize("tampering", [update(log).values(user="another"), delete(log)])
def test_the_log_is_append_only(session, tampering):
    with pytest.raises(IntegrityError, match="append-only"), session.workspace.engine.begin() as db:
        db.execute(tampering)


def test_filters(session):
    session.take(
        row("A", "BR", collected="2024-03-14", lab="Bay"),
        row("B", "BR unsure", collected="2024", lab="Hill"),
        row("C", "GI positive hedged", collected="2024-05"),
        row("D", "NONE", collected=""),
    )
    second = session.take(row("E", "LU", collected="2025-01-01"))
    session.decide("E", "ME")
    overview = browsing.overview(session.workspace)
    assert (overview.reports, overview.waiting, overview.labs) == (5, 2, ["Bay", "Hill"])
    assert {reason: session.ids(reason=reason) for reason in overview.reasons} == {
        Reason.UNSURE: ["B"],
        Reason.HEDGED: ["C"],
    }
    assert session.ids(reason=Reason.HEDGED, codes={"tumor_group": "BR"}) == session.ids(reason=Reason.GARBLED) == []
    assert (session.ids(codes={"tumor_group": "BR"}), session.ids(lab="Bay")) == (["B", "A"], ["A"])
    assert session.ids(since="2024-05-20", until="2024-06-30") == ["C", "B"]
    assert session.ids(status=Status.AUTO) == ["D", "A"]
    assert session.ids(status=Status.CORRECTED) == session.ids(import_key=second.key) == ["E"]


def test_pages_neither_skip_nor_repeat(session):
    session.take(*(row(f"A-{number}", f"unsure {'BR' * (number % 2)}") for number in range(200)))
    assert len(set(session.ids())) == len(set(session.ids(status=Status.REVIEW))) == 200


def test_search_takes_typed_text_as_text(session):
    session.take(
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
            assert tuple(session.ids(search=typed)) == ids, ascii(typed)
