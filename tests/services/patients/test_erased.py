"""Erasure of any report, and what happens when the erased come back."""

import pytest

from regdesk.paths import data_folder
from regdesk.services.imports.undoing import plan_undo, undo_import
from regdesk.services.patients import merging
from regdesk.services.patients.erasure import erase_patient, erase_report
from regdesk.services.pipeline import importing
from tests.intake.files import write_csv, write_text
from tests.services.patients.test_patients import decrypted_pages
from tests.support.session import PEOPLE_HEADERS, ScriptedModel, hl7_message, person_row, reconciles, row

ZELDA = person_row("QZ-77", "90817", "Quillfeather, Zelda", "1931-11-23")
UNA = person_row("B", "90817", "Birch, Una", lab="Hill")


def test_erasing_one_of_two_people_with_one_id_leaves_the_other_and_lets_her_reports_in(session):
    session.take_people(ZELDA, UNA)
    assert erase_patient(session.workspace, session.result("QZ-77").patient.key).reports == 1
    later = session.take_people(
        person_row("C", "90817", "Birch, Una", lab="Hill"), person_row("D", "90817", "", "", "", lab="Hill")
    )
    assert (later.rejected, session.patients(), session.doubts()) == (0, ["B C D"], [])


def test_no_trace_stays_after_a_merge_a_split_a_move_and_an_export(open_workspace_session, export):
    with open_workspace_session() as session:
        session.take_people(ZELDA, person_row("B", "5", "Birch, Una"), person_row("M", *ZELDA[1:2], ZELDA[5], ZELDA[6]))
    export()
    with open_workspace_session() as session:
        merged = merging.merge(session.workspace, 1, 2)
        session.take_people(person_row("B", "5", "Birch, Una", text="BR signed"))
        merging.undo(session.workspace, merged)
        session.take_hl7(hl7_message("M", "BR", "5", "C", "Bay", who="Birch^Una"))
        session.take_files(write_text(session.folder / "Quillfeather.pdf", "%PDF-1.4"), session.folder / "people1.csv")
        erase_patient(session.workspace, 1)
        assert session.take_people(ZELDA).rejected == 1
        kept = decrypted_pages(session.workspace) + b"".join(each.read_bytes() for each in data_folder().rglob("*.txt"))
        assert [each for each in (b"90817", b"qz-77", b"quillfeather", b"zelda", b"1931-11") if each in kept] == []
        assert (session.patients(), reconciles(session.workspace)) == (["B M"], True)


@pytest.mark.parametrize(
    ("again", "is_kept_out"),
    [
        (ZELDA, True),
        (person_row("New", "0090817", "", "", ""), True),
        (person_row("New", "90817", "Zelda Quilfeather", ""), True),
        (person_row("New", "5", "QUILLFEATHER, ZELDA", "1931-11-23", lab="Hill"), True),
        (person_row("New", "", "Quillfeather, Zelda May", "1931-11-23"), True),
        (UNA, False),
        (person_row("New", "90817", "Quillfeather, Susan", "1960-01-13"), False),
        (person_row("New", "90817", "Quillfeather, Hugh", "1931-11-23"), False),
        (person_row("New", "5", "Quillfeather, Zelda", "1980-01-02"), False),
    ],
)
def test_an_erased_patient_is_known_again_however_she_is_spelled(session, again, is_kept_out):
    session.take_people(ZELDA)
    erase_patient(session.workspace, 1)
    assert session.take_people(again).rejected == is_kept_out


def test_any_report_can_be_erased_and_only_that_one_is_kept_out(session, tmp_path):
    letter = write_text(tmp_path / "Mrs Quillfeather.txt", "BR xanthogranuloma of the breast.")
    session.take_files(letter)
    session.take(row("A", "BR"), row("B", "LU"), row("", "GI", "UNKNOWN"))
    for result in session.listed():
        if result.report.report_id != "B":
            erase_report(session.workspace, result.key)
    assert (session.ids(), b"xanthogranuloma" in decrypted_pages(session.workspace)) == (["B"], False)
    again = session.take_files(letter, tmp_path / "week1.csv")
    assert (again.rejected, again.duplicate) == (3, 1)
    assert {each.file for each in importing.rejects_of(session.workspace, again.key)} == {"(erased)"}
    later = session.take(row("C", "GI"), row("A", "LU", collected="2026-06-01"), row("A", "BR signed", collected=""))
    assert (later.new, later.rejected, reconciles(session.workspace)) == (2, 0, True)


def test_import_and_restore_say_so_and_offer_to_bring_them_back(regdesk, refusal, folder, tmp_path, export):
    path, backup = write_csv(tmp_path / "in.csv", [PEOPLE_HEADERS, ZELDA, UNA]), tmp_path / "before.regdesk-backup"
    regdesk("import", path, "-w", folder)
    regdesk("backup", "-o", backup, "-w", folder)
    assert "numbers 1, 2" in refusal("erase", "--patient", "090817", "-w", folder, "--yes")
    assert "add --yes" in refusal("erase", "--patient-number", 1, "-w", folder)
    assert backup.name in regdesk("erase", "--patient-number", 1, "-w", folder, "--yes").out

    again = regdesk("import", path, "-w", folder)
    assert (again.code, "were erased: 1. To bring them back" in again.out, len(export())) == (0, True, 1)
    assert "erased after it was made: 1" in regdesk("restore", backup, "-w", tmp_path / "one").out
    assert [each["report_id"] for each in export(workspace=tmp_path / "one")] == ["B"]
    assert "They are back" in regdesk("restore", backup, "-w", tmp_path / "two", "--readmit-erased").out
    assert len(export(workspace=tmp_path / "two")) == 2
    assert "1 new" in regdesk("import", path, "-w", folder, "--readmit-erased").out
    assert "erased" not in regdesk("restore", backup, "-w", tmp_path / "three").out


def test_exported_reports_that_were_withdrawn_are_listed_once_beside_the_changes(
    open_workspace_session, export, csv_rows, tmp_path
):
    with open_workspace_session() as session:
        session.take_hl7(
            *(hl7_message(name, "BR", f"P{name}") for name in ("erased", "cancelled", "moved", "back", "kept"))
        )
        undone = session.take(row("undone", "LU"))
    entries = {each["report_entry"]: each["report_id"] for each in export("--changed")}
    with open_workspace_session() as session:
        session.take(row("never exported", "LU", "P9"))
        for patient in ("Perased", "P9"):
            erase_patient(session.workspace, session.patient(patient))
        undo_import(session.workspace, plan_undo(session.workspace, undone.key), ScriptedModel())
        session.take_hl7(*(hl7_message(name, "BR", f"P{name}", "X") for name in ("cancelled", "back")))
        session.take_hl7(hl7_message("moved", "BR", "P7", "C"), hl7_message("back", "BR signed", "Pback"))
    export("--changed")
    listed = csv_rows(withdrawn := tmp_path / "export-withdrawn.csv")
    assert [(entries[each["report_entry"]], each["patient_id"], each["withdrawn_because"]) for each in listed] == [
        ("erased", "", "erased"),
        ("undone", "P1", "import undone"),
        ("cancelled", "Pcancelled", "cancelled by the lab"),
        ("moved", "Pmoved", "moved to another patient"),
    ]
    withdrawn.unlink()
    assert (export("--changed"), withdrawn.exists()) == ([], False)
