"""Which report is which, through `import`, one file at a time, and through `classify`, which must agree."""

import random
from datetime import datetime

import openpyxl
import pytest

from regdesk.domain.messages import Reason
from regdesk.services.review import browsing
from tests.intake.files import write_csv, write_text
from tests.support.session import HEADERS, hl7_message, reconciles, row
from tests.support.word_model import write_model

TIMED = [*HEADERS, "Status", "Signed out"]
ADDENDUM = "35265-8"


@pytest.fixture
def outcome(regdesk, folder, tmp_path, export, csv_rows):
    """Takes files, each an HL7 text or a table's rows, and gives these columns of the results."""
    model = write_model(tmp_path / "model")

    def run(*files, columns="report_id patient_id collected tumor_group"):
        paths = [
            write_text(tmp_path / f"{number}.hl7", each)
            if isinstance(each, str)
            else write_csv(tmp_path / f"{number}.csv", each)
            for number, each in enumerate(files)
        ]
        for path in paths:
            assert regdesk("import", path, "-w", folder, "--model", model).code == 0
        options = ("--with-text", "--with-names")
        assert regdesk("classify", *paths, "-o", tmp_path / "direct.csv", "--model", model, *options).code == 0
        stored = export(*options)
        assert stored == csv_rows(tmp_path / "direct.csv")
        assert " 0 new, " in (again := regdesk("import", *paths, "-w", folder, "--model", model).out)
        assert " 0 amended, " in again and export(*options) == stored
        return [tuple(each[name] for name in columns.split()) for each in stored]

    return run


def test_an_accession_that_is_used_again_in_a_later_year_is_another_report(outcome):
    years = [
        [HEADERS, row("77", text, "P1", day)]
        for text, day in (("BR", "2021-05-04"), ("LU", "2023-02-01"), ("LU", "2024-02-01"))
    ]
    assert outcome(*years, columns="collected tumor_group") == [
        ("2021-05-04", "BR"),
        ("2023-02-01", "LU"),
        ("2024-02-01", "LU"),
    ]


@pytest.mark.parametrize("later", ["2023-05-04", "2024-05-04"])
def test_an_accession_under_another_name_is_another_report(outcome, later):
    headers = ["Lab No", "Surname", "First name", "Collected", "text"]
    files = [headers, ["77", "Ash", "Ida", "2023-05-04", "BR"]], [headers, ["77", "Birch", "Una", later, "LU"]]
    assert outcome(*files, columns="patient_name tumor_group") == [("Ash, Ida", "BR"), ("Birch, Una", "LU")]


def test_ids_that_differ_in_zeros_spaces_or_case_are_one(outcome, export):
    first = [HEADERS, row("S1", "BR", "00417"), row("S2", "BR", "kx 9"), row("S3", "NONE", "5", lab="Bay Lab")]
    second = [HEADERS, row("S1", "BR", "417"), row("S4", "BR", "KX9"), row("s3", "LU", "5.0", lab="BAY LAB")]
    assert outcome(first, second, columns="report_id tumor_group") == [
        ("S1", "BR"),
        ("S2", "BR"),
        ("s3", ""),
        ("S4", "BR"),
    ]
    assert sorted(each["reports"] for each in export("--by-patient")) == ["1", "1", "2"]


def test_a_correction_back_to_the_first_wording_is_current(outcome):
    files = [
        hl7_message("S1", text, status="C", issued=f"2025020{day}") for day, text in enumerate(("BR", "NONE", "BR"), 1)
    ]
    assert outcome(*files, columns="text tumor_group flags") == [("BR", "", "Amended (version 3)")]


@pytest.mark.parametrize("timed", [True, False])
def test_a_decision_on_the_wording_between_is_reviewed(session, timed):
    for day, text in enumerate(("BR", "NONE", "BR"), 1):
        session.take_hl7(hl7_message("S1", text, issued=f"2025020{day}" * timed) + "\r" * day)
        if text == "NONE":
            session.decide("S1", "NONE", "negative")
    assert session.group("S1").reason == Reason.AMENDED_AFTER_DECISION(decided="NONE")
    assert (Reason.EARLIER_WORDING_AGAIN() in session.result("S1").reasons) is not timed


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("202502011200", "202502011201"),
        ("20250201", "202503010900"),
        ("202502011400+0100", "202502011000-0500"),
    ],
)
def test_the_labs_time_decides_which_version_is_current(outcome, older, newer):
    files = hl7_message("S1", "BR", status="C", issued=newer), hl7_message("S1", "NONE", issued=older)
    assert outcome(*files, columns="tumor_group earlier_text") == [("BR", "NONE")]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("2025-02-01", "2025-02-03"),
        ("2/1/2025 9:30 AM", "2/1/2025 1:05 PM"),
        ("01-Feb-2025", "03-Feb-2025"),
        ("01-FEB-25 09.30.00 AM", "01-FEB-25 01.05.00 PM"),
        ("2025-02-01 0930", "2025-02-01 1305"),
    ],
)
def test_a_table_that_lists_the_newest_first_keeps_the_newest(outcome, older, newer):
    rows = [[*row("S1", text, collected="1/31/2025"), "Final", time] for text, time in (("BR", newer), ("NONE", older))]
    assert outcome([TIMED, *rows], columns="tumor_group") == [("BR",)]


@pytest.mark.parametrize(
    ("newer", "older", "status"), [("NONE", "BR", "F"), ("LU", "BR", "F"), ("BR", "NONE", "C"), ("BR", "BR", "X")]
)
def test_an_older_version_that_found_something_else_or_is_a_correction_is_reviewed(outcome, newer, older, status):
    files = hl7_message("S1", newer, issued="20250209"), hl7_message("S1", older, status=status, issued="20250201")
    assert outcome(*files, columns="text tumor_group") == [(newer, "")]


@pytest.mark.parametrize(("text", "status"), [("NONE", "C"), ("Addendum: NONE", "F")])
def test_a_change_that_fits_no_report_under_its_accession_is_reviewed(outcome, text, status):
    files = hl7_message("S1", "BR"), hl7_message("S1", text, status=status, collected="20240131")
    assert outcome(*files, columns="tumor_group_reason") == [("",), (str(Reason.CHANGES_UNKNOWN_REPORT()),)]


def test_a_cancellation_that_names_no_patient_reaches_its_report(outcome):
    files = hl7_message("S1", "BR"), hl7_message("S1", "", "", "X").partition("OBX")[0]
    assert outcome(*files, columns="patient_id tumor_group") == [("P1", "")]


def test_a_workbooks_time_of_day_counts(session, tmp_path):
    book = openpyxl.Workbook()
    for each in (
        TIMED,
        *([*row("S1", text), "F", datetime(2025, 2, 1, hour)] for text, hour in (("BR", 15), ("NONE", 9))),
    ):
        book.active.append(each)
    book.save(tmp_path / "timed.xlsx")
    session.take_files(tmp_path / "timed.xlsx")
    assert session.group("S1").code == "BR"


def test_an_earlier_wording_with_no_time_is_a_duplicate_only_from_a_file_seen_before(outcome):
    first, second = [HEADERS, row("S1", "BR")], [HEADERS, row("S1", "BR signed")]
    columns = "text tumor_group_reason"
    again = [*first, row("S2", "LU")]
    assert outcome(first, second, first, again, columns=columns)[0] == ("BR", str(Reason.EARLIER_WORDING_AGAIN()))


def test_an_export_that_repeats_the_whole_history_each_night_changes_nothing(outcome):
    history = [HEADERS, row("S1", "BR"), row("S1", "BR signed")]
    nights = [[*history, *(row(f"N{each}", "LU") for each in range(night))] for night in range(3)]
    assert outcome(*nights, columns="text tumor_group flags")[0] == ("BR signed", "BR", "Amended (version 2)")


@pytest.mark.parametrize("seed", range(4))
def test_addenda_add_to_their_report_in_whatever_order_they_come(outcome, seed):
    files = [hl7_message("S1", "BR positive carcinoma", issued="20250201")]
    files += [
        hl7_message("S1", text, issued=day, section=ADDENDUM)
        for text, day in (("ER 90", "20250203"), ("FISH done", "20250209"))
    ]
    random.Random(seed).shuffle(files)
    ((text, *suggested),) = outcome(*files, columns="text tumor_group_suggested metastasis_suggested")
    assert text == "BR positive carcinoma\n\nADDENDUM:\nER 90\n\nADDENDUM:\nFISH done" and suggested == [
        "BR",
        "positive",
    ]


@pytest.mark.parametrize(
    ("later", "status", "text", "code"),
    [
        ("Addendum: ER 90%.", "", "BR carcinoma\n\nAddendum: ER 90%.", "BR"),
        ("ER 90%.", "Addendum", "BR carcinoma\n\nER 90%.", "BR"),
        ("ADDENDUM: ER 90%.\nBR carcinoma", "", "ADDENDUM: ER 90%.\nBR carcinoma", "BR"),
        ("Supplementary report: it is benign.", "", "BR carcinoma\n\nSupplementary report: it is benign.", ""),
        ("Second addendum: wrong patient.", "", "BR carcinoma\n\nSecond addendum: wrong patient.", ""),
        ("BR carcinoma Addendum: disregard.", "Corrected", "BR carcinoma Addendum: disregard.", ""),
        ("Fibroadenoma.\nAddendum: none.", "Corrected", "Fibroadenoma.\nAddendum: none.", ""),
    ],
)
def test_an_addendum_is_read_with_the_diagnosis_and_one_that_may_revise_it_is_reviewed(
    outcome, later, status, text, code
):
    files = ([TIMED, [*row("S1", each), state, ""]] for each, state in (("BR carcinoma", ""), (later, status)))
    assert outcome(*files, columns="text tumor_group") == [(text, code)]


def test_after_an_addendum_the_diagnosis_is_searchable_and_a_cancellation_stands(session):
    session.take_hl7(hl7_message("S1", "BR carcinoma", status="X"), hl7_message("S1", "ER 90", section=ADDENDUM))
    assert (session.ids(search="carcinoma"), session.group("S1").reason) == (["S1"], Reason.CANCELLED_BY_LAB())


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("who", "text"), [("Ash^Ida", "GI"), ("Birch^Una", "GI"), ("Birch^Una", "GI again")])
def test_a_correction_moves_a_report_to_another_patient(outcome, who, text, order):
    files = [
        hl7_message("S1", "GI", "P1", issued="20250201", who="Ash^Ida"),
        hl7_message("S1", text, "P2", "C", issued="20250205", who=who),
    ]
    reason = str(Reason.MOVED_TO_OTHER_PATIENT())
    assert outcome(*files[::order], columns="patient_id tumor_group_reason") == [("P2", reason)]


def test_a_moved_report_leaves_its_first_patient_and_its_decision_is_reviewed(session):
    session.take_hl7(hl7_message("S1", "GI", who="Ash^Ida"), hl7_message("S2", "NONE", who="Ash^Ida"))
    session.decide("S1", "GI", "negative")
    session.take_hl7(hl7_message("S1", "GI", "P2", "C", who="Birch^Una"))
    assert (session.patients(), session.group("S1").reason) == (["S1", "S2"], Reason.MOVED_TO_OTHER_PATIENT())
    assert (session.ids(search="ash"), session.ids(search="birch")) == (["S2"], ["S1"])


def test_the_same_report_for_another_patient_with_no_word_of_a_correction_is_kept_and_reviewed(outcome):
    files = ([HEADERS, row("S1", "GI", patient)] for patient in ("P1", "P2"))
    assert outcome(*files, columns="patient_id tumor_group") == [("P1", "GI"), ("P2", "")]


@pytest.mark.parametrize(("mended", "status"), [("2025-01-13", ""), ("2025-11-01", ""), ("2024-01-11", "Corrected")])
def test_a_correction_mends_a_date(outcome, mended, status):
    files = (
        [TIMED, [*row("S1", "BR", collected=day), state, ""]] for day, state in (("2025-01-11", ""), (mended, status))
    )
    assert outcome(*files) == [("S1", "P1", mended, "BR")]


def test_mending_a_date_leaves_a_decision_as_it_is(session):
    session.take(row("S1", "BR unsure"))
    session.decide("S1", "LU")
    session.take(row("S1", "BR unsure", collected="2025-01-13"))
    assert (session.group("S1").code, session.result("S1").report.collected) == ("LU", "2025-01-13")


@pytest.mark.parametrize("option", [["--queue"], ["--with-text"], ["--log"], ["--by-patient"], ["--patients-to-check"]])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_regdesks_own_exports_are_never_stored_as_reports(
    regdesk, open_workspace_session, folder, tmp_path, export, option, suffix
):
    with open_workspace_session() as session:
        session.take_hl7(
            hl7_message("S1", "BR carcinoma of the breast", status="X"), hl7_message("S2", "LU", who="Ash^Ida")
        )
        session.take_hl7(hl7_message("S3", "LU", who="Birch^Una"))
    before, path = export(), tmp_path / f"own{suffix}"
    assert regdesk("export", "-w", folder, "-o", path, *option).code == 0
    ran = regdesk("import", path, "-w", folder)
    assert (ran.code, export()) == (1, before)
    assert "regdesk exported" in ran.err or "results that were saved" in ran.err
    assert ("import-decisions" in ran.err) is (option == ["--queue"])


def test_classify_keeps_the_cancellation_that_a_queue_shows(
    regdesk, open_workspace_session, folder, tmp_path, csv_rows
):
    with open_workspace_session() as session:
        session.take_hl7(hl7_message("S1", "Breast, core: invasive ductal carcinoma.", status="X"))
    regdesk("export", "-w", folder, "-o", tmp_path / "queue.xlsx", "--queue")
    regdesk("classify", tmp_path / "queue.xlsx", "-o", tmp_path / "out.csv")
    assert [each["tumor_group_reason"] for each in csv_rows(tmp_path / "out.csv")] == ["The lab cancelled this report."]


def test_versions_past_the_limit_are_rejected_with_the_reason(session):
    done = session.take_hl7(*(hl7_message("S1", f"BR {number}") for number in range(103)))
    assert (done.new, done.amended, done.rejected, reconciles(session.workspace)) == (1, 99, 3, True)
    assert len(browsing.detail(session.workspace, session.result("S1").key).earlier) == 99


def test_one_accession_for_everybody_loses_nobody(outcome):
    rows = [row("2025", f"BR {number}", f"P{number}") for number in range(30)]
    found = outcome([HEADERS, *rows, row("2025", "BR signed", "P0")], columns="patient_id text")
    assert found == [("P0", "BR signed"), *((f"P{number}", f"BR {number}") for number in range(1, 30))]
