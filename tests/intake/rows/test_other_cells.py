"""Words in a row that stand outside its text column."""

import pytest
import xlsxwriter

from regdesk.domain.messages import Reason
from regdesk.intake.options import layout_options
from tests.intake.files import COLON, SKIN, ods_cell, read, write_csv, write_ods, write_text, write_xlsx

HEADERS = ["Accession", "MRN", "Report"]
LATER = "Further levels show invasive melanoma."


def one_row(tmp_path, header, value, text=SKIN, **options):
    return read(
        write_csv(tmp_path / "a.csv", [[*HEADERS, "Ward", header], ["B25-1", "7", text, "4B", value]]), **options
    )


@pytest.mark.parametrize(
    ("header", "value", "heading", "is_held"),
    [
        ("Reason for addendum", LATER, "ADDENDUM", False),
        ("Late remarks", LATER.upper(), "Late remarks", False),
        ("Col5", "Stains were repeated, and agree.", "Col5", False),
        ("Col5", "SENTINEL NODE POSITIVE", "Col5", False),
        ("Col5", LATER, "Col5", True),
        ("ICD-10 text", "Malignant neoplasm of breast", "CLINICAL HISTORY", False),
        ("Indication", "Changing mole, rule out melanoma", "CLINICAL HISTORY", False),
        ("Clinical notes", LATER, "CLINICAL HISTORY", True),
    ],
)
def test_prose_in_any_column_is_read_and_held_if_its_meaning_is_unclear(tmp_path, header, value, heading, is_held):
    reading = one_row(tmp_path, header, value)
    assert reading.texts == [f"{SKIN}\n\n{heading}:\n{value}"]
    assert reading.problems == [Reason.FINDING_IN_OTHER_COLUMN if is_held else None]
    assert f"added to the reports' text: {header}." in reading.account.summary()


def test_the_specimen_is_read_however_short(tmp_path):
    assert one_row(tmp_path, "Specimen type", "Liver", COLON).texts == [f"SPECIMEN:\nLiver\n\n{COLON}"]


def test_a_column_that_is_empty_for_a_thousand_rows_is_read_too_and_changes_no_other_row(tmp_path):
    rows = [[f"B25-{number}", "7", SKIN, LATER * (number == 1200)] for number in range(1201)]
    texts = read(write_csv(tmp_path / "a.csv", [[*HEADERS, "Misc"], *rows])).texts
    assert texts == [SKIN] * 1200 + [f"{SKIN}\n\nMisc:\n{LATER}"]


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Requested by", "Dr Maria van der Tacoma"),
        ("Address", "Flat 2, behind the old mill, Long Lane, Oklahoma"),
        ("Location", "Northern Cancer Centre"),
        ("Typed by", "AML"),
        ("Patient", "Mary Ann Hodgkins Gleason"),
        ("Misc", "Flat 2, 14 High Street, Little Hampton, West Sussex"),
        ("Category", "Non-neoplastic"),
        ("Priority", "Suspected cancer"),
        ("Test", "Lymphoma flow panel"),
        ("Summary", "benign nevus, margins clear"),
    ],
)
def test_names_places_and_repeats_are_neither_read_nor_a_reason_for_review(tmp_path, header, value):
    reading = one_row(tmp_path, header, value)
    assert (reading.texts, reading.problems) == ([SKIN], [None])


@pytest.mark.parametrize("text", [SKIN, "Skin: no melanoma seen.", "Breast: fibroadenoma."])
@pytest.mark.parametrize(
    ("header", "value"),
    [("Flag", "Melanoma"), ("Malignant", "Yes"), ("SNOMED", "M-81403"), ("Morphology", LATER), ("Group", LATER)],
)
def test_a_tumor_that_only_another_column_names_holds_the_report(tmp_path, text, header, value):
    reading = one_row(tmp_path, header, value, text)
    assert (reading.texts, reading.problems) == ([text], [Reason.FINDING_IN_OTHER_COLUMN])
    assert f'Row 2: The column "{header}" names a tumor' in reading.account.summary()


@pytest.mark.parametrize("value", ["Adenocarcinoma", "Malignant", "IDC", "M85003"])
def test_a_tumor_that_the_text_affirms_too_holds_nothing(tmp_path, value):
    assert one_row(tmp_path, "Flag", value, "Breast: carcinoma of no special type, margins negative.").problems == [
        None
    ]


def test_words_that_the_text_has_only_to_deny_them_are_no_repeat(tmp_path):
    (text,) = one_row(tmp_path, "Later", "invasive ductal carcinoma", "Negative for invasive ductal carcinoma.").texts
    assert text.endswith("Later:\ninvasive ductal carcinoma")


def test_naming_the_text_column_sets_the_others_aside_and_says_so(tmp_path):
    reading = one_row(tmp_path, "Our notes", LATER, **vars(layout_options(text_column=["Report"])))
    assert (reading.texts, reading.problems) == ([SKIN], [None])
    assert "set aside and not read: Our notes." in reading.account.summary()


def test_the_rest_of_a_text_with_an_unquoted_comma_is_put_back(tmp_path):
    rows = "Accession,Report,Pathologist\nB1,Arm: nevus,Dr A\nB2,Cecum: polyp, Rectum: invasive adenocarcinoma\n"
    assert read(write_text(tmp_path / "a.csv", rows)).texts == [
        "Arm: nevus",
        "Cecum: polyp, Rectum: invasive adenocarcinoma",
    ]


def test_a_cell_beyond_the_last_column_is_read(tmp_path):
    rows = [[f"B25-{number}", "7", SKIN, *[LATER] * (number == 300)] for number in range(301)]
    assert read(write_xlsx(tmp_path / "a.xlsx", Data=[HEADERS, *rows])).texts[-2:] == [
        SKIN,
        f"{SKIN}\n\nNote:\n{LATER}",
    ]


def test_comments_and_text_boxes_belong_to_their_rows(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([HEADERS, *([f"B25-{each}", "7", SKIN] for each in range(3))]):
            sheet.write_row(number, 0, row)
        sheet.write_comment("C2", LATER)
        sheet.insert_textbox("E3", LATER)
        sheet.insert_textbox("E30", LATER)
    reading = read(path)
    assert reading.texts == [f"{SKIN}\n\nNote:\n{LATER}"] * 2 + [SKIN]
    assert [(each.place, each.reason.code.key) for each in reading.account.rejects] == [
        ("row 30", "text_outside_table")
    ]


def test_a_comment_in_an_open_document_is_read(tmp_path):
    noted = ods_cell(SKIN).replace(
        "<text:p>", f"<office:annotation><text:p>{LATER}</text:p></office:annotation><text:p>"
    )
    path = write_ods(tmp_path / "a.ods", [map(ods_cell, HEADERS), [ods_cell("B25-1"), ods_cell("7"), noted]])
    assert read(path).texts == [f"{SKIN}\n\nNote:\n{LATER}"]


STATUSES = {
    None: ["", "Final", "F", "c", "Signed out", "FINAL REPORT", "Corrected", "Final - amended", "Authorised", "n/a"],
    Reason.CANCELLED_BY_LAB: ["Cancelled", "X", "W", "Deleted", "Entered in error", "Wrong patient", "Final (void)"],
    Reason.PRELIMINARY: ["PRELIM", "P", "R", "Draft"],
    Reason.STATUS_NOT_FINAL: [
        "Pending",
        "In progress",
        "Not verified",
        "Superseded",
        "Rejected",
        "Non-final",
        "A",
        "3",
    ],
}


@pytest.mark.parametrize("header", ["Status", "Report state", "Result_Status_Code"])
def test_a_status_must_be_known_to_be_final(tmp_path, header):
    expected = [(status, reason) for reason, statuses in STATUSES.items() for status in statuses]
    rows = [[f"B25-{number}", "7", SKIN, status] for number, (status, _) in enumerate(expected)]
    reading = read(write_csv(tmp_path / "a.csv", [[*HEADERS, header], *rows]))
    assert [
        (each.extra[header], code) for each, code in zip(reading.reports, reading.problems, strict=True)
    ] == expected


@pytest.mark.parametrize(
    ("header", "value"), [("Workflow", "Entered in error"), ("Deleted", "-1"), ("Flag", "CANCELLED - duplicate")]
)
def test_a_withdrawal_counts_in_any_column(tmp_path, header, value):
    assert one_row(tmp_path, header, value).problems == [Reason.CANCELLED_BY_LAB]


def test_a_status_column_can_be_turned_off(tmp_path):
    assert one_row(tmp_path, "Status", "Inpatient", **vars(layout_options(status_column="none"))).problems == [None]


@pytest.mark.parametrize("first_cell", ['"', "Addendum", "B25-1 cont.", LATER])
def test_a_row_with_no_id_of_its_own_holds_the_report_above(tmp_path, first_cell):
    rows = [["B25-1", "7", SKIN], [first_cell, "", "" if first_cell == LATER else LATER]]
    assert read(write_csv(tmp_path / "a.csv", [HEADERS, *rows])).problems[0] is Reason.MAY_CONTINUE_BELOW


def test_a_second_table_may_have_its_columns_in_another_order(tmp_path):
    rows = [HEADERS, ["B25-1", "7", SKIN], HEADERS[::-1], [COLON, "8", "B25-2"]]
    assert read(write_xlsx(tmp_path / "a.xlsx", Data=rows)).rows[1] == ["B25-2", "8", "", COLON]


def test_a_first_row_with_one_known_word_is_still_a_report(tmp_path):
    rows = [["B25-11", "Addendum", COLON], ["B25-12", "Original", SKIN]]
    assert read(write_csv(tmp_path / "a.csv", rows)).texts == [COLON, SKIN]


def test_totals_are_no_reports_and_cast_no_doubt_on_the_row_above(tmp_path):
    rows = [["B25-1", "7", SKIN], ["Total", 1], ["", "", "Count: 1"], ["Printed 2025-02-01 by the lab"]]
    reading = read(write_xlsx(tmp_path / "a.xlsx", Data=[HEADERS, *rows]))
    assert (reading.problems, reading.counts) == ([None], (1, 0, 0, 3))


def test_a_report_that_starts_like_a_total_is_a_report(tmp_path):
    texts = ["Total colectomy: diverticula.", "Total 12 nodes, 2 positive"]
    assert read(write_csv(tmp_path / "a.csv", [["text"], *([each] for each in texts)])).texts == texts
