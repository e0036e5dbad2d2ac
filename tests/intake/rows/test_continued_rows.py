"""A report that stands in several rows, columns or sheets loses none of them."""

import openpyxl
import pytest
import xlwt

from tests.intake.files import COLON, HEADERS, ROWS, SKIN, ods_cell, read, write_csv, write_ods, write_xlsx

IDS = ["Accession", "MRN"]
NOTHING = ["", ""]


def table(tmp_path, *rows):
    return read(write_csv(tmp_path / "a.csv", rows))


def write_merged(path, rows, columns):
    """Merges these columns over the second and third rows."""
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(write_xlsx(path, Data=rows))
        for column in columns:
            book.active.merge_cells(None, 2, column + 1, 3, column + 1)
        book.save(path)
    elif path.suffix == ".xls":
        book = xlwt.Workbook()
        sheet = book.add_sheet("Data", cell_overwrite_ok=True)
        for number, row in enumerate(rows):
            for column, value in enumerate(row):
                sheet.write(number, column, value)
        for column in columns:
            sheet.merge(1, 2, column, column)
        book.save(path)
    else:
        cells = [[ods_cell(value) for value in row] for row in rows]
        for column in columns:
            cells[1][column] = ods_cell(rows[1][column], 'table:number-rows-spanned="2"')
            cells[2][column] = "<table:covered-table-cell/>"
        write_ods(path, cells)
    return path


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.ods"])
def test_rows_under_merged_ids_are_one_report(tmp_path, name):
    rows = [[*IDS, "Report"], ["B1", "7", SKIN], [*NOTHING, COLON], ["B2", "8", SKIN]]
    reading = read(write_merged(tmp_path / name, rows, (0, 1)))
    assert reading.rows == [["B1", "7", "", f"{SKIN}\n{COLON}"], ["B2", "8", "", SKIN]]
    assert not any(each.problem for each in reading.reports)


def test_a_merged_patient_has_each_of_the_accessions(tmp_path):
    rows = [[*IDS, "Report"], ["B1", "7", SKIN], ["B2", "", COLON]]
    assert read(write_merged(tmp_path / "a.xlsx", rows, (1,))).rows == [["B1", "7", "", SKIN], ["B2", "7", "", COLON]]


@pytest.mark.parametrize("ids", [NOTHING, ["B2", ""]])
def test_a_row_that_lacks_ids_goes_to_review_with_the_one_above(tmp_path, ids):
    reading = table(tmp_path, [*IDS, "Report"], ["B1", "6", SKIN], ["B2", "7", SKIN], [*ids, COLON], ["B3", "", SKIN])
    assert [bool(each.problem) for each in reading.reports] == [False, True, True, False]


@pytest.mark.parametrize(("header", "parts"), [("Part", "AB"), ("Specimen", "ab"), ("Specimen No", "12")])
def test_specimen_parts_are_joined_in_their_order(tmp_path, header, parts):
    rows = [["B1", "7", parts[1], SKIN], ["B2", "8", parts[0], SKIN], ["B1", "7", parts[0], COLON]]
    reading = table(tmp_path, [*IDS, header, "Final Diagnosis"], *rows)
    assert (sorted(reading.texts), reading.counts) == ([f"{COLON}\n{SKIN}", SKIN], (2, 0, 0, 0))


@pytest.mark.parametrize("header", ["Corrected Diagnosis", "Amended Report", "Dx (revised)", "Final Result"])
def test_a_correction_belongs_to_the_text_and_a_tick_does_not(tmp_path, header):
    (text,) = table(tmp_path, ["Report", header, "Report Amended"], [SKIN, "Melanoma", "Yes"]).texts
    assert text == f"Report:\n{SKIN}\n\n{header}:\nMelanoma"


@pytest.mark.parametrize(
    "rows", [[["J9", "109", COLON]], [["J9", "109", "Nothing of note was seen."]] * 2, [[COLON], [SKIN]]]
)
def test_an_unread_sheet_with_no_column_names_is_a_reject(tmp_path, rows):
    notes = [["About"], ["Made for the registry by the lab."]]
    reading = read(write_xlsx(tmp_path / "a.xlsx", Jan=[HEADERS, ROWS[0]], Late=rows, Notes=notes))
    assert (reading.rows, [each.place for each in reading.account.rejects]) == ([ROWS[0]], ["sheet Late"])
