"""Reviewing the queue in a spreadsheet."""

import openpyxl

from tests.ui.driver import table_rows
from tests.ui.sample_reports import blank_reports


def test_a_spreadsheet_comes_back_and_its_conflict_is_shown_not_applied(user, csv_rows):
    user.import_reports(blank_reports(3))
    user.press("Ctrl+2")
    user.click("Export the queue")
    book = openpyxl.load_workbook(path := user.choose_file(user.folder / "queue.xlsx"))
    sheet = book["Review"]
    columns = {cell.value: cell.column for cell in sheet[1]}
    for row in (2, 3):
        sheet.cell(row, columns["tumor_group"], "GU")
        sheet.cell(row, columns["metastasis"], "negative")
    book.save(path)
    user.press("B", "P")

    user.click("Import decisions")
    user.choose_file(path)
    ((row, report, problem),) = table_rows(user.find("Conflicts"))
    assert (row, report) == ("2", "B-1")
    assert "The sheet says GU" in problem
    user.click("Save this list")
    assert csv_rows(user.choose_file(user.folder / "conflicts.csv"))[0]["report_id"] == "B-1"
    user.press("Esc")
    assert user.decisions() == {"B-1": {"BR", "positive"}, "B-2": {"GU", "negative"}}
    assert user.report_title == "B-3"
