"""The ids and date in a document's heading, and files of several reports."""

import pytest

from regdesk.domain.dates import DateOrder
from regdesk.domain.messages import Note, Reason
from tests.intake.files import COLON, SKIN, read, write_pdf, write_text

IDS = ["B25-011", "004711", "2025-01-23"]


def report(accession, patient, text, ending=""):
    return f"BAY LABORATORY\nMRN: {patient}\nLab No: {accession}   Collected: 23 Jan 2025\nDIAGNOSIS:\n{text}{ending}"


@pytest.mark.parametrize(
    "heading",
    [
        "Patient: TEST, ONE   MRN: 004711\nAccession: B25-011   Collected: 2025-01-23",
        "Case # B25-011 | Hospital No. 004711 | DOB: 01/02/1950\nReceived: 24/01/25\nDate collected: 23/01/2025 08:15",
        "Name: Test, One. MRN 004711. Accession B25-011.\nDate of birth: 2 Feb 1950  Specimen date: January 23, 2025",
        "Accession\tMRN\tCollected\nB25-011\t004711\t2025-01-23",
        "Clinical Labs\nCLIA Lab No: 33D1234567\nSex: female Case No:B25-011 MRN:004711\nReceived: Thu 23JAN2025",
        "SSN: 078-05-1120\nPrevious accession: B19-500\nPATIENT ID:\n004711\nSPECIMEN NO: B25-011\nDATE: 1/23/2025",
    ],
)
def test_a_heading_gives_the_ids_and_the_date(tmp_path, heading):
    text = f"{heading}\n\nDIAGNOSIS\n{SKIN}\nThis agrees with accession B21-900 of 2021-05-05."
    reading = read(write_text(tmp_path / "scan1.txt", text))
    assert (reading.rows, reading.problems) == ([[*IDS, text]], [None])


@pytest.mark.parametrize("accession", ["2025 SP 1234", "GH-SP-25-01234", "H,25.0001234.A", "S25 - 1234", "25:SP1234"])
def test_an_accession_is_read_whole(tmp_path, accession):
    assert read(write_text(tmp_path / "a.txt", f"Lab No: {accession} 23/01/2025\n{SKIN}")).rows[0][0] == accession


@pytest.mark.parametrize("later", ["MRN: 0011\nLab No: B25-011-A", "Patient: ONE, T\nLab No: B25-011"])
def test_a_later_page_may_spell_its_ids_otherwise(tmp_path, later):
    reading = read(write_text(tmp_path / "a.txt", report("B25-011", "11", SKIN, f"\fBAY LABORATORY\n{later}\n{COLON}")))
    assert reading.problems == [None]


def test_an_earlier_reports_accession_is_not_taken_for_its_own(tmp_path):
    text = f"CLINICAL HISTORY: an earlier biopsy\nAccession: B19-500\nDIAGNOSIS: {SKIN}"
    assert read(write_text(tmp_path / "scan1.txt", text)).rows == [["scan1", "", "", text]]


def test_a_date_whose_order_is_open_is_not_guessed(tmp_path):
    path = write_text(tmp_path / "a.txt", f"Collected: 03/04/2025\n{SKIN}")
    assert [(each.collected, each.note) for each in read(path).reports] == [("", Note.AMBIGUOUS_DATE())]
    assert read(path, usual_date_order=DateOrder.DAY_FIRST).reports[0].collected == "2025-04-03"


@pytest.mark.parametrize("between", ["\n", "\n\n\n", "\f"])
def test_a_file_of_several_reports_gives_each(tmp_path, between):
    texts = [report("B25-011", "11", COLON), report("B25-012", "12", SKIN), report("B25-013", "12", SKIN)]
    assert [[*row[:2], row[3]] for row in read(write_text(tmp_path / "a.txt", between.join(texts))).rows] == [
        ["B25-011", "11", texts[0]],
        ["B25-012", "12", texts[1]],
        ["B25-013", "12", texts[2]],
    ]


def test_a_pdfs_pages_go_to_their_reports_and_so_does_a_scan(tmp_path):
    first, second = report("B25-011", "11", SKIN), report("B25-012", "12", SKIN)
    later = "Lab No: B25-011   MRN: 11\nADDENDUM: melanoma."
    reading = read(write_pdf(tmp_path / "a.pdf", first, "Lab No: B25-011\nMargins clear.", second, None, later))
    assert [each.report_id for each in reading.reports] == ["B25-011", "B25-012"]
    assert reading.texts[0].endswith("Margins clear.\nLab No: B25-011 MRN: 11\nADDENDUM: melanoma.")
    assert reading.problems == [None, Reason.PDF_PAGES_WITHOUT_TEXT]


@pytest.mark.parametrize(
    "text",
    [
        report("B25-011", "11", SKIN, f"\nLab No: B25-099\n{COLON}"),
        f"Patient: ONE, TEST\nDIAGNOSIS: {SKIN}\nPatient: TWO, TEST\nDIAGNOSIS: {COLON}",
        f"{SKIN}\nEND OF REPORT\n{COLON}\nEND OF REPORT",
    ],
)
def test_what_may_be_a_second_report_is_kept_together_and_reviewed(tmp_path, text):
    reading = read(write_text(tmp_path / "a.txt", text))
    assert (reading.texts, reading.problems) == ([text], [Reason.SEVERAL_REPORTS])


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("*** PRELIMINARY REPORT ***", Reason.PRELIMINARY),
        ("Status: Pending", Reason.STATUS_NOT_FINAL),
        ("Status: Final", None),
        ("Status: Outpatient", None),
        ("PRELIMINARY SURGICAL PATHOLOGY REPORT", Reason.PRELIMINARY),
        ("This report has been cancelled - wrong patient", Reason.CANCELLED_BY_LAB),
    ],
)
def test_a_status_in_the_heading_counts(tmp_path, line, problem):
    assert read(write_text(tmp_path / "a.txt", f"{line}\n{report('B25-011', '11', SKIN)}")).problems == [problem]


def test_a_report_on_one_line_is_no_table_of_many_columns(tmp_path):
    text = "Skin, shave: nevus, " * 1500 + "clear."
    assert read(write_text(tmp_path / "a.txt", text)).texts == [text]
