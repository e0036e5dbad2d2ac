import openpyxl
import pytest

from regdesk.domain.messages import Reason
from regdesk.domain.progress import silent
from regdesk.domain.result import Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.evaluation.audit import Audit
from regdesk.services.audit.sampling import draw_sample, quality
from regdesk.services.audit.thresholds import apply_threshold, current_threshold, threshold_estimates
from regdesk.services.review import decisions
from tests.support.session import ScriptedModel, row


def measured(session):
    return quality(session.workspace, TUMOR_GROUP).overall


@pytest.mark.parametrize(("errors", "reports"), [(0, 99), (1, 157), (2, 208)])
def test_how_many_reports_show_97_percent(errors, reports):
    assert Audit(10, errors).more_needed == reports - 10
    assert Audit(reports - 1, errors).lower_bound < 0.97 <= Audit(reports, errors).lower_bound


def test_a_sample_takes_only_auto_coded_answers_and_no_filter_or_place_gives_them_away(session):
    session.take(
        row("A", "NONE"), row("B", "GI positive"), row("C", "BR"), row("hedged", "NONE hedged"), row("D", "LU")
    )
    session.decide("D", "LU", "negative")
    assert draw_sample(session.workspace, 50) == 3
    assert session.ids(status=Status.REVIEW) == ["A", "B", "C", "hedged"]
    assert session.ids(status=Status.REVIEW, reason=Reason.AUDIT_SAMPLE) == ["A", "B", "C"]
    assert session.ids(codes={"tumor_group": "BR"}) == session.ids(codes={"metastasis": "positive"}) == []
    assert draw_sample(session.workspace, 50) == 0


def test_a_sample_is_spread_over_the_whole_workspace(session):
    session.take(*(row(f"A-{number}", "BR" if number < 200 else "NONE") for number in range(400)))
    draw_sample(session.workspace, 100)
    cancers = sum(each.answers["tumor_group"].likely == "BR" for each in session.listed(status=Status.REVIEW))
    assert 20 < cancers < 80  # Fails by chance less than once in a billion runs.


def test_accuracy_by_month_and_lab(session):
    session.take(row("A", "BR", lab="Bay"), row("B", "NONE", collected="2025-02-01", lab="Bay"), row("C", "LU"))
    draw_sample(session.workspace, 3)
    session.decide("A", "BR")
    session.decide("B", "GI")
    found = quality(session.workspace, TUMOR_GROUP)
    assert (found.overall, found.nothing_found, found.waiting) == (Audit(2, 1), Audit(1, 1), 1)
    assert (found.by_month, found.by_lab) == ({"2025-01": Audit(1, 0), "2025-02": Audit(1, 1)}, {"Bay": Audit(2, 1)})
    assert quality(session.workspace, METASTASIS).overall == Audit()


def test_only_the_blind_decision_counts(session):
    session.take(row("A", "BR"), row("B", "BR"))
    session.decide("B", "BR", "negative")  # Not drawn: the registrar saw the answer.
    draw_sample(session.workspace, 2)
    decisions.undo(session.workspace, session.decide("A", "GU"))
    assert (measured(session), session.group("A").blind) == (Audit(), True)
    session.decide("A", "LU")
    session.decide("A", "BR")
    assert measured(session) == Audit(1, 1)


def test_a_report_amended_while_in_the_sample_is_reviewed_but_not_counted(session):
    session.take(row("A", "BR"))
    draw_sample(session.workspace, 1)
    session.take(row("A", "BR signed"))
    assert (session.result("A").waiting, session.result("A").blind) == (True, False)
    session.decide("A", "BR")
    assert (measured(session), quality(session.workspace, METASTASIS).waiting) == (Audit(), 0)


def test_an_audit_speaks_for_one_model(session):
    session.take(row("A", "BR"))
    draw_sample(session.workspace, 1)
    session.decide("A", "BR", "negative")
    session.take(row("B", "BR"))
    session.take(row("A", "BR"), model=ScriptedModel("scripted-2"))
    assert measured(session) == Audit(1, 0)  # That model has coded nothing yet.
    session.take(row("C", "BR"), model=ScriptedModel("scripted-2"))
    assert measured(session) == Audit()
    draw_sample(session.workspace, 9)
    assert session.ids(status=Status.REVIEW) == ["C"]


def test_the_summary_says_unmeasured_until_an_audit_exists(regdesk, open_workspace_session, folder, tmp_path):
    def summary():
        assert regdesk("export", "-w", folder, "-o", tmp_path / "out.xlsx").code == 0
        return {cells[0]: cells[1] for cells in openpyxl.load_workbook(tmp_path / "out.xlsx")["Summary"].values}

    with open_workspace_session() as session:
        session.take(row("A", "BR"), row("B", "BR"))
        draw_sample(session.workspace, 2)
    assert "unmeasured" in summary()["Accuracy"]
    with open_workspace_session() as session:
        session.decide("A", "BR")
    found = summary()
    assert found["Accuracy: tumor group"].startswith("1 of 1 audited answers were right (100.0%): at least")
    assert "not checked yet: 1" in found["Accuracy: tumor group"]
    assert "unmeasured" in found["Accuracy: metastasis"]


def test_a_lower_threshold_lifts_only_doubt_and_does_what_its_outlook_said(session):
    texts = {
        "doubt": "BR unsure",
        "nothing": "NONE unsure",
        "hedged": "BR hedged",
        "decided": "BR unsure",
        "moved": "LU",
    }
    session.take(*(row(name, text) for name, text in texts.items()), row("moved", "BR unsure"))
    session.decide("decided", "GI")
    lowest = threshold_estimates(session.workspace, TUMOR_GROUP)[0]
    assert (lowest.threshold, lowest.into_review, lowest.out_of_review, lowest.accuracy) == (0.7, 0, 1, None)
    apply_threshold(session.workspace, TUMOR_GROUP, 0.7, silent)
    assert [session.group(name).code for name in texts] == ["BR", "", "", "GI", ""]
    session.take(row("later", "BR unsure"))
    session.take(row("other model", "BR unsure"), model=ScriptedModel("scripted-2"))
    assert (session.group("later").code, session.group("other model").code) == ("BR", "")
    assert current_threshold(session.workspace, TUMOR_GROUP) is None


def test_a_higher_threshold_sends_more_for_review_and_a_lower_one_needs_a_new_audit(session):
    session.take(row("old", "BR unsure"), model=ScriptedModel("scripted-0"))
    session.take(*(row(f"A-{number}", "BR") for number in range(10)))
    draw_sample(session.workspace, 10)
    for number in range(10):
        session.decide(f"A-{number}", "BR" if number else "LU")
    session.take(row("B", "BR"))
    by_threshold = {each.threshold: each for each in threshold_estimates(session.workspace, TUMOR_GROUP)}
    assert (by_threshold[0.99].review_share, by_threshold[0.99].accuracy) == (0, pytest.approx(0.9))
    assert (by_threshold[0.995].review_share, by_threshold[0.995].into_review) == (1, 1)
    apply_threshold(session.workspace, TUMOR_GROUP, 0.995, silent)
    assert (session.group("B").code, session.group("A-1").code, measured(session)) == ("", "BR", Audit(10, 1))
    apply_threshold(session.workspace, TUMOR_GROUP, 0.9, silent)
    assert (session.group("B").code, measured(session)) == ("BR", Audit())


@pytest.mark.parametrize(("threshold", "stays"), [(0.999, True), (0.7, False)])
def test_only_a_stricter_threshold_outlives_its_starter(session, starter, threshold, stays):
    session.take(row("A-1", "BR"), model=ScriptedModel("starter-earlier"))
    apply_threshold(session.workspace, TUMOR_GROUP, threshold, silent)
    session.take(row("A-2", "BR unsure"), model=ScriptedModel(starter.version))
    assert current_threshold(session.workspace, TUMOR_GROUP) == (threshold if stays else None)
    assert session.group("A-2").status is Status.REVIEW
