import getpass

import openpyxl
import pytest

from regdesk.domain.progress import silent
from regdesk.domain.task import TUMOR_GROUP
from regdesk.services.audit.sampling import draw_sample
from regdesk.services.audit.thresholds import apply_threshold
from regdesk.services.review import decisions
from regdesk.storage.workspace import Workspace
from tests.intake.files import write_csv
from tests.support.session import ScriptedSession, row


@pytest.fixture
def queue(open_workspace_session, export):
    with open_workspace_session() as session:
        session.take(row("007", "BR unsure", "P1"), row("A-2", "LU unsure", "P2"), row("", "GI unsure", "P3"))
    return export("--queue")


@pytest.fixture
def hand_in(regdesk, folder, tmp_path):
    def run(rows, workspace=folder, **dialect):
        path = write_csv(tmp_path / "filled.csv", [list(rows[0]), *(each.values() for each in rows)], **dialect)
        return regdesk("import-decisions", path, "-w", workspace)

    return run


def test_a_workbook_is_filled_in_through_its_drop_downs(regdesk, queue, folder, export, tmp_path):
    path = tmp_path / "queue.xlsx"
    assert regdesk("export", "--queue", "-w", folder, "-o", path).code == 0
    book = openpyxl.load_workbook(path)
    sheet = book["Review"]
    groups, _ = sheet.data_validations.dataValidation
    assert (sheet["H1"].value, str(groups.sqref), "BR,LU" in groups.formula1) == ("tumor_group", "H2:H4", True)
    assert sheet["F2"].value.startswith("Tumor group: ")
    sheet["H2"], sheet["H4"], sheet["K4"], sheet["L4"] = "BR", "NE", "Carcinoid", "second reader"
    book.save(path)
    assert "2 applied, 0 already here, 1 left blank" in regdesk("import-decisions", path, "-w", folder).out
    assert "0 applied, 2 already here, 1 left blank" in regdesk("import-decisions", path, "-w", folder).out
    first, blank, without_accession = export()
    assert [each["tumor_group_status"] for each in (first, blank)] == ["confirmed", "review"]
    assert (without_accession["tumor_group"], without_accession["notes"]) == ("NE", "Carcinoid")
    assert without_accession["decided_by"] == f"second reader (through {getpass.getuser()})"


def test_a_sheet_as_people_save_it(queue, hand_in, export):
    queue[0] |= {"report_id": "7", "tumor_group": " breast\xa0", "note": "not sure"}
    queue[1] |= {"tumor_group": "lu"}
    rows = [{name.replace("_", " ").title(): each[name] for name in reversed(each)} for each in reversed(queue)]
    assert hand_in(rows, delimiter=";", encoding="cp1252").code == 0
    assert hand_in([queue[0] | {"note": "no"}]).code == 0
    assert [(each["tumor_group"], each["notes"]) for each in export()] == [("BR", "not sure\nno"), ("LU", ""), ("", "")]


def test_a_decision_is_never_overwritten_whenever_it_was_made(open_workspace_session, export, hand_in):
    with open_workspace_session() as session:
        session.take(row("before", "BR hedged"), row("after", "BR hedged"), row("twice", "BR hedged"))
        session.decide("before", "LU")
    before, after, twice = ({**each, "tumor_group": "GI", "metastasis": "negative"} for each in export("--queue"))
    with open_workspace_session() as session:
        session.decide("after", "LU")
    ran = hand_in([before, after, twice, twice | {"tumor_group": "GU"}])
    assert (ran.code, ran.err.count("The sheet says"), "Row 5" in ran.err) == (3, 3, True)
    assert [(each["tumor_group"], each["metastasis"]) for each in export()] == [
        ("LU", ""),
        ("LU", ""),
        ("GI", "negative"),
    ]


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ({"tumor_group": "mammary"}, "none of"),
        ({"report_id": "A-2"}, "only some columns sorted"),
        ({"patient_id": "P2"}, "only some columns sorted"),
        ({"regdesk_key": ""}, "names no report"),
    ],
)
def test_a_doubtful_row_is_listed_and_the_others_are_applied(queue, hand_in, export, edit, problem):
    ran = hand_in([queue[0] | {"tumor_group": "BR"} | edit, queue[1] | {"tumor_group": "LU"}])
    assert (ran.code, ran.err.startswith("Row 2:"), problem in ran.err) == (3, True, True)
    assert [each["tumor_group"] for each in export()] == ["", "LU", ""]


def test_an_answer_to_an_earlier_version_is_a_conflict_and_the_next_queue_suggests_anew(
    queue, open_workspace_session, hand_in, export
):
    with open_workspace_session() as session:
        session.decide("007", "BR")
        session.take(row("007", "ME", "P1"))
    assert "amended after the export" in hand_in([queue[0] | {"tumor_group": "BR"}]).err
    again = export("--queue")[0]
    assert again["tumor_group_suggested"] == "ME"
    assert hand_in([again | {"tumor_group": "ME"}]).code == 0
    assert export()[0]["tumor_group"] == "ME"


def test_a_queue_fits_no_other_workspace(queue, hand_in, tmp_path):
    with Workspace.create(tmp_path / "other") as other:
        ScriptedSession(other, tmp_path).take(row("007", "BR unsure", "P1"))
    assert "another workspace" in hand_in([queue[0] | {"tumor_group": "BR"}], tmp_path / "other").err


@pytest.mark.parametrize("column", ["regdesk_key", "metastasis"])
def test_a_lost_column_is_named(queue, hand_in, column):
    ran = hand_in([{name: cell for name, cell in queue[0].items() if name != column}])
    assert (ran.code, column in ran.err) == (1, True)


def test_the_queue_keeps_an_audit_blind(open_workspace_session, export):
    with open_workspace_session() as session:
        session.take(row("A", "GI positive"))
        draw_sample(session.workspace, 1)
    (blind,) = export("--queue")
    assert not any(code in cell for code in ("GI", "positive") for name, cell in blind.items() if name != "text")


@pytest.mark.parametrize("option", ["--queue", "--changed"])
def test_answers_and_changes_that_were_not_collected_are_not_replaced(queue, refusal, folder, tmp_path, option):
    before = (tmp_path / "export.csv").read_bytes()
    assert "never replace" in refusal("export", option, "-w", folder, "-o", tmp_path / "export.csv")
    assert (tmp_path / "export.csv").read_bytes() == before


CHANGES = {
    "decision": lambda session, action: session.decide("A", "LU"),
    "undo": lambda session, action: decisions.undo(session.workspace, action),
    "note": lambda session, action: decisions.add_note(session.workspace, session.result("A").key, "Asked"),
    "amendment": lambda session, action: session.take(row("A", "BR signed")),
    "shared accession": lambda session, action: session.take(row("A", "BR", "P2")),
    "audit": lambda session, action: draw_sample(session.workspace, 1),
    "threshold": lambda session, action: apply_threshold(session.workspace, TUMOR_GROUP, 0.7, silent),
}


@pytest.mark.parametrize("change", CHANGES)
def test_every_kind_of_change_is_exported_once(open_workspace_session, export, change):
    with open_workspace_session() as session:
        session.take(row("A", "BR unsure"), row("B", "BR hedged"))
        action = session.decide("A", metastasis="negative") if change == "undo" else None
    export()
    with open_workspace_session() as session:
        CHANGES[change](session, action)
    assert {(each["report_id"], each["patient_id"]) for each in export("--changed")} - {("A", "P2")} == {("A", "P1")}
    assert export("--changed") == []


def test_other_exports_and_failed_ones_take_nothing_from_the_changes(
    open_workspace_session, export, refusal, folder, tmp_path
):
    export("--changed")
    with open_workspace_session() as session:
        session.take(row("A", "BR"), row("B", "LU", "P2"))
    assert len(export()) == len(export("--changed", "--by-patient")) == 2
    assert [each["report_id"] for each in export("--changed", "--group", "breast")] == ["A"]
    assert [each["patient_id"] for each in export("--by-patient", "--search", "P2")] == ["P2"]
    refusal("export", "--changed", "-w", folder, "-o", tmp_path / "nowhere" / "out.csv")
    assert len(export("--changed")) == 2


def test_a_lab_is_found_in_any_letter_case_and_an_unknown_one_is_named(
    regdesk, open_workspace_session, export, folder, tmp_path
):
    with open_workspace_session() as session:
        session.take(row("A", "BR", lab="North"), row("B", "LU", lab="City"), row("C", "GI", lab="CITY"))
    for typed, found in (("north", "A"), ("City", "B"), ("CITY", "C")):
        assert [each["report_id"] for each in export("--lab", typed)] == [found]
    ran = regdesk("export", "-w", folder, "-o", tmp_path / "none.csv", "--lab", "Nroth")
    assert (ran.code, 'No report is from "Nroth"' in ran.err) == (0, True)
