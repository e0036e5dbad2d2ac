"""What an earlier release saved must open in this one. The files under frozen/ never change."""

import json
import shutil
from datetime import datetime

import pytest

from regdesk.domain.messages import Note, Reason
from regdesk.domain.task import TUMOR_GROUP
from regdesk.evaluation.audit import Audit
from regdesk.services.audit import sampling, thresholds
from regdesk.services.pipeline import importing
from regdesk.services.review import browsing, decisions
from regdesk.storage.keys import Credentials
from regdesk.storage.migrations import CURRENT_FORMAT
from regdesk.storage.workspace import Workspace
from tests.intake.files import write_csv
from tests.storage.freeze import FROZEN, MONDAY, TUESDAY, WEDNESDAY
from tests.support.session import HEADERS, ScriptedSession, hl7_message, reconciles, row
from tests.support.word_model import write_model

FILES = FROZEN / "messages" / "files"
FORMATS_WITH_SENTENCES = (1, 2, 3)


@pytest.fixture
def thaw(regdesk, folder, monkeypatch):
    """Puts a frozen workspace in `folder`, as a copy or from its backup. Gives the folder that it is frozen in."""

    def run(name, kind="workspace"):
        frozen = FROZEN / name
        secrets = json.loads((frozen / "secrets.json").read_bytes())
        if kind == "workspace":
            monkeypatch.setenv("REGDESK_PASSPHRASE", secrets["REGDESK_PASSPHRASE"])
            shutil.copytree(frozen / "workspace", folder)
        else:
            monkeypatch.setenv("REGDESK_RECOVERY_KEY", secrets["REGDESK_RECOVERY_KEY"])
            assert regdesk("restore", frozen / "week.regdesk-backup", "-w", folder).code == 0
        return frozen

    return run


@pytest.fixture
def opened(folder):
    return lambda: Workspace.open(folder, Credentials.from_environment())


either_kind = pytest.mark.parametrize("kind", ["workspace", "backup"])
each_release_with_sentences = pytest.mark.parametrize("number", FORMATS_WITH_SENTENCES)


@either_kind
def test_format_1_opens_whole_and_work_goes_on(thaw, opened, export, tmp_path, kind):
    thaw("format-1", kind)
    columns = ("report_id", "patient_id", "collected", "tumor_group", "tumor_group_status", "metastasis", "decided_by")
    assert [(*(each[name] for name in columns), each["notes"], each["text"]) for each in export("--with-text")] == [
        ("A-1", "0042", "2024-01-31", "BR", "confirmed", "negative", "registrar", "", "BR café-colored"),
        ("A-2", "0043", "2024-02", "SK", "corrected", "", "registrar", "", "NONE"),
        ("A-3", "0042", "2025-01-31", "BR", "confirmed", "positive", "registrar", "", "BR positive unsure"),
        ("A-4", "0044", "2025-01-31", "", "review", "negative", "registrar", "Asked the lab", "ME addendum"),
        ("A-5", "0045", "2025-01-31", "GI", "auto", "negative", "", "", "GI"),
    ]
    (late,) = export("--late-metastasis", 120)
    assert (late["diagnosed"], late["days_after_diagnosis"]) == ("2023-12-01", "427")
    with opened() as workspace:
        session = ScriptedSession(workspace, tmp_path)
        session.check_filters()
        amended = browsing.detail(workspace, session.result("A-4").key)
        assert ([text for _, text in amended.earlier], session.group("A-4").decision.code) == (["LU unsure"], "LU")
        assert [entry.event for entry in amended.history] == ["noted", "amended", "decided"]
        assert sum(entry.user == "registrar" for entry in browsing.recent_log(workspace)) == 18
        assert sampling.quality(workspace, TUMOR_GROUP).overall == Audit(2, 1)
        assert (session.result("A-2").blind, session.ids(search="cafe")) == (True, ["A-1"])
        assert thresholds.current_threshold(workspace, TUMOR_GROUP) == 0.95
        assert [each.rejected for each in importing.import_history(workspace)] == [0, 1, 0]
        again = session.take(row("A-5", "GI", "0045"), row("A-3", "BR positive signed", "0042"), row("A-7", "LU"))
        assert (again.duplicate, again.amended, again.new) == (1, 1, 1)
        session.decide("A-4", "ME")
        assert (session.group("A-4").code, reconciles(workspace)) == ("ME", True)


@either_kind
@pytest.mark.parametrize("number", range(2, CURRENT_FORMAT + 1))
def test_a_later_format_opens_with_its_models_and_finishes_what_was_stopped(
    thaw, opened, regdesk, folder, export, kind, number
):
    thaw(f"format-{number}", kind)
    with opened() as workspace:
        ScriptedSession(workspace, folder).check_filters()
    assert export()[4]["tumor_group_reason"] == "An earlier model coded it as GI"
    assert "was stopped with 0 reports left" in regdesk("models", "list", "-w", folder).out
    assert regdesk("models", "roll-back", "-w", folder).code == 0
    last = export()[4]
    assert (last["tumor_group"], last["side"], last["side_status"]) == ("GI", "left", "corrected")
    assert "Explained: 1." in regdesk("models", "provenance", "-w", folder, "-o", folder.with_name("p.csv")).out


@either_kind
def test_a_workspace_from_format_1_adopts_a_model_and_gets_its_old_answers_back(
    thaw, opened, regdesk, folder, export, tmp_path, kind
):
    thaw("format-1", kind)
    before = export()
    assert regdesk("models", "add", write_model(tmp_path / "model", reads={"GI": "LU"}), "-w", folder).code == 0
    assert "Another model coded 5 reports" in regdesk("models", "list", "-w", folder).out
    assert regdesk("models", "activate", "words", "-w", folder).code == 0
    assert [each["tumor_group_status"] for each in export()] == [
        "confirmed",
        "corrected",
        "confirmed",
        "review",
        "review",
    ]
    assert regdesk("models", "roll-back", "-w", folder).code == 0
    assert export() == before
    with opened() as workspace:
        assert sampling.quality(workspace, TUMOR_GROUP).overall == Audit(2, 1)


@pytest.mark.parametrize("number", range(1, CURRENT_FORMAT + 1))
def test_the_week_imported_again_gives_only_duplicates(thaw, regdesk, folder, export, tmp_path, number):
    thaw(f"format-{number}")
    before = export("--with-text")
    week = write_csv(tmp_path / "week.csv", [HEADERS, *MONDAY, *TUESDAY, *WEDNESDAY])
    ran = regdesk("import", week, "-w", folder)
    assert "0 new, 6 duplicate, 0 amended, 1 rejected" in ran.out
    assert export("--with-text") == before


def comparable(rows):
    """Exports give the time of a decision in the local zone. Those releases had no `report_entry`."""
    times = (each["decided_at"] and datetime.fromisoformat(each["decided_at"]) for each in rows)
    return [each | {"decided_at": time, "report_entry": ""} for each, time in zip(rows, times, strict=True)]


@either_kind
@each_release_with_sentences
def test_a_workspace_exports_the_rows_that_its_release_did(thaw, opened, export, csv_rows, tmp_path, kind, number):
    frozen = thaw(f"messages/format-{number}", kind)
    assert comparable(export()) == comparable(csv_rows(frozen / "export.csv"))
    with opened() as workspace:
        ScriptedSession(workspace, tmp_path).check_filters()
        assert reconciles(workspace)


@each_release_with_sentences
def test_files_with_problems_imported_again_change_only_what_is_now_read_otherwise(
    thaw, opened, regdesk, folder, export, number
):
    thaw(f"messages/format-{number}")
    before, weeks = export("--with-text"), sorted(FILES.iterdir())
    assert [regdesk("import", week, "-w", folder).code for week in weeks] == [0, 0, 0, 0, 0, 3]
    changed = [row["source"] for row in export("--with-text") if row not in before]
    # An attachment that was only noted now holds its report, and two kinds of file that were refused are read.
    now_read = ["letter.rtf", "page.html"]
    assert changed == ["feed.hl7, message 6", *(f"{name}, whole file" for name in now_read)]
    with opened() as workspace:
        history = importing.import_history(workspace)
        assert len(history) == 2 * len(weeks)
        again, first = (
            [
                (each.file, each.place, each.reason.code)
                for one in half
                for each in importing.rejects_of(workspace, one.key)
            ]
            for half in (history[: len(weeks)], history[len(weeks) :])
        )
        # To an import, a table with no rows is now a quiet day.
        assert len(first) == 32 and again == [each for each in first if each[0] not in (*now_read, "no-rows.csv")]
        assert [sum(getattr(each, name) for each in history[: len(weeks)]) for name in ("new", "amended")] == [2, 1]


@each_release_with_sentences
def test_old_reasons_and_imports_can_be_filtered_by(thaw, opened, tmp_path, number):
    thaw(f"messages/format-{number}")
    expected = {
        Reason.UNSURE: {"R-1"},
        Reason.COULD_BE: {"R-2"},
        Reason.CONFLICTING_ANSWERS: {"R-3"},
        Reason.RARE_CLASS: {"R-4"},
        Reason.HEDGED: {"R-5"},
        Reason.BORDERLINE: {"R-6"},
        Reason.TWO_CANCERS: {"R-7"},
        Reason.UNCERTAIN_SPREAD: {"R-8"},
        Reason.NO_DIAGNOSIS: {"R-9"},
        Reason.NOT_PATHOLOGY: {"R-10"},
        Reason.OTHER_LANGUAGE: {"R-11"},
        Reason.GARBLED: {"R-12"},
        Reason.RECORDED_REASON: {"R-13"},
        Reason.PROBABLY_NOTHING: {"R-14"},
        Reason.NO_TEXT: {"R-15"},
        Reason.CANCELLED_BY_LAB: {"H-2"},
        Reason.PRELIMINARY: {"H-3"},
        Reason.TEXT_IN_ATTACHMENT: {"H-4"},
        Reason.MESSAGE_CUT_SHORT: {"H-10"},
        Reason.PDF_WITHOUT_TEXT: {"scan"},
        Reason.PDF_PAGES_WITHOUT_TEXT: {"partly-scanned"},
        Reason.MAY_CONTINUE_BELOW: {"T-1"},
        Reason.MAY_START_ABOVE: {""},
        Reason.BROKEN_ROW_BELOW: {"T-2"},
        Reason.SPOILED_ID: {"1.23E+11"},
        Reason.CELL_FULL: {"X-1"},
        Reason.LINE_NUMBERS_RESTART: {"L-1"},
        Reason.LINE_MISSING: {"L-2"},
        Reason.AUDIT_SAMPLE: {"U-3", "U-4"},
        Reason.AMENDED_DURING_AUDIT: {"U-2"},
        Reason.AMENDED_AFTER_DECISION: {"A-1", "A-6", "A-7"},
        Reason.AMENDED_ANSWER_DIFFERS: {"A-2"},
        Reason.AMENDED_BEFORE_REVIEW: {"A-3"},
    }
    if number == 1:
        expected[Reason.UNSURE] |= {"A-5", "A-10"}
    else:  # Another model has recoded the first reports.
        expected[Reason.COULD_BE] |= {"A-5"}
        expected[Reason.EARLIER_MODEL_DIFFERS] = {"A-8", "A-9"}
    with opened() as workspace:
        session = ScriptedSession(workspace, tmp_path)
        assert {reason: set(ids) for reason in Reason if (ids := session.ids(reason=reason))} == expected
        assert set(session.ids(import_key=3)) == {"U-2", "A-1", "A-2", "A-3", "A-4", "A-6", "A-7"}
        assert session.result("H-5").report.note == Note.ATTACHMENT_NOT_READ()
        assert session.result("T-4").report.note == Note.UNREADABLE_DATE()


@each_release_with_sentences
def test_undoing_an_old_decision_brings_its_hold_back(thaw, opened, tmp_path, number):
    thaw(f"messages/format-{number}")
    holds = {
        "U-1": Reason.AUDIT_SAMPLE(),
        "A-4": Reason.AMENDED_ANSWER_DIFFERS(earlier="BR"),
        "H-3": Reason.PRELIMINARY(),
    }
    with opened() as workspace:
        session = ScriptedSession(workspace, tmp_path)
        for report_id, hold in holds.items():
            history = browsing.detail(workspace, session.result(report_id).key).history
            (action,) = (entry.key for entry in history if entry.event == "decided")
            decisions.undo(workspace, action)
            assert (session.group(report_id).reason, session.group(report_id).decision) == (hold, None)
        session.check_filters()


@each_release_with_sentences
def test_a_final_report_lifts_the_hold_of_an_old_preliminary_one(thaw, opened, tmp_path, number):
    thaw(f"messages/format-{number}")
    with opened() as workspace:
        session = ScriptedSession(workspace, tmp_path)
        assert session.take_hl7(hl7_message("H-3", "GI café", "PH3", status="F")).amended == 1
        assert not session.result("H-3").waiting


@pytest.mark.parametrize("number", [2, 3])
def test_staged_answers_and_provenance_come_back_as_in_their_release(
    thaw, opened, models, export, csv_rows, tmp_path, number
):
    frozen = thaw(f"messages/format-{number}")
    models("roll-back")
    assert comparable(export()) == comparable(csv_rows(frozen / "rolled-back.csv"))
    models("provenance", "-o", tmp_path / "provenance.csv")
    assert csv_rows(tmp_path / "provenance.csv") == csv_rows(frozen / "provenance.csv")
    with opened() as workspace:
        ScriptedSession(workspace, tmp_path).check_filters()
