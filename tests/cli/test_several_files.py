"""What options and messages do when a command has several files or sheets."""

import pytest

from tests.intake.files import COLON, HEADERS, ROWS, write_csv, write_text, write_xlsx


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def dated(path, *dates):
    return write_csv(path, [HEADERS, *([f"{path.stem}-{at}", "7", day, COLON] for at, day in enumerate(dates))])


def test_each_named_sheet_is_read(regdesk, tmp_path, csv_rows):
    book = write_xlsx(tmp_path / "a.xlsx", Jan=[HEADERS, ROWS[0]], Feb=[HEADERS, ROWS[1]], Mar=[HEADERS, ROWS[2]])
    other = dated(tmp_path / "b.csv", "")
    ran = regdesk("classify", book, other, "--sheet", "Jan", "--sheet", "Feb", "-o", tmp_path / "o.csv")
    sources = [row["source"] for row in csv_rows(tmp_path / "o.csv")]
    assert sources == ["a.xlsx, sheet Jan, row 2", "a.xlsx, sheet Feb, row 2", "b.csv, row 2"]
    assert "3 new, 0 duplicate, 0 amended, 1 rejected" in ran.out and "file 1, sheet 3" in ran.err


@pytest.mark.parametrize(("order", "unclear"), [("day-first", "03/04/2025"), ("year-first", "25/04/03")])
def test_a_file_that_settles_its_date_order_keeps_it(regdesk, inbox, tmp_path, csv_rows, order, unclear):
    dated(inbox / "uk.csv", unclear)
    dated(inbox / "us.csv", "03/14/2025", "03/04/2025", "soon")
    ran = regdesk("classify", inbox, "--date-order", order, "-o", tmp_path / "o.csv")
    assert [row["collected"] for row in csv_rows(tmp_path / "o.csv")] == ["2025-04-03", "2025-03-14", "2025-03-04", ""]
    assert "File 2, row 4: The date could not be read" in ran.out


@pytest.mark.parametrize("content", ["<?xml ?><a/>", f"MRN,PHN,text\n1,2,{COLON.replace(',', '')}"])
def test_a_name_found_in_a_folder_goes_only_to_the_rejects(regdesk, inbox, tmp_path, csv_rows, content):
    found = write_text(inbox / "Roe 7654321.csv", content)
    ran = regdesk("classify", inbox, "-o", tmp_path / "o.csv", "--rejects", tmp_path / "r.csv")
    assert (ran.code, "File 1, in" in ran.err, "7654321" in ran.err + ran.out) == (1, True, False)
    assert [row["file"] for row in csv_rows(tmp_path / "r.csv")] == [found.name]
    assert found.name in regdesk("classify", found, "-o", tmp_path / "o.csv").err


def test_a_column_with_no_name_goes_by_its_number(regdesk, tmp_path, csv_rows):
    command = ("classify", write_csv(tmp_path / "a.csv", ROWS), "-o", tmp_path / "o.csv", "--patient-column")
    assert "by its number" in regdesk(*command, "MRN").err
    assert regdesk(*command, "2").code == 0
    assert [row["patient_id"] for row in csv_rows(tmp_path / "o.csv")] == [row[1] for row in ROWS]
