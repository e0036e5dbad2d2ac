"""Names, duplicates, and mending mistakes, in the window."""

import openpyxl

from regdesk.ui.widgets.report import pane
from tests.ui.driver import all_widget_text, table_rows
from tests.ui.sample_reports import BENIGN, PEOPLE, PEOPLE_HEADERS, blank_reports


def patients(user):
    return [(row[0], row[2]) for row in table_rows(user.window.patients.table)]


def test_one_key_merges_or_keeps_apart_and_each_can_be_undone(user, monkeypatch):
    user.import_reports(PEOPLE, PEOPLE_HEADERS)
    user.press("Ctrl+4")
    assert "2 pairs to check" in user.visible_text()
    user.click("Check them")
    pairs = user.window.patients.pairs
    assert [each.text() for each in pairs.card.rows["Name"]] == [
        "Ashdown, Ida",
        "Ashdwon, Ida M",
        "Nearly the same",
    ]
    monkeypatch.setattr(pane, "MIN_READING_SECONDS", 60)
    user.press("M", "M")  # The second is too soon for the next pair.
    assert [row[0] for row in table_rows(pairs.table)] == ["Same id"]
    monkeypatch.setattr(pane, "MIN_READING_SECONDS", 0)
    user.press("Ctrl+Z")
    assert [row[0] for row in table_rows(pairs.table)] == ["Duplicate?", "Same id"]
    user.press("Up", "M", "S")
    assert table_rows(pairs.table) == []
    user.choose("List", "Merges and splits")
    assert [row[0] for row in table_rows(pairs.table)] == ["Kept apart", "Merged"]
    user.choose("List", "All patients")
    assert patients(user) == [("0417", "3"), ("417", "1")] and "to check" not in user.visible_text()


def test_any_patient_can_be_split_or_merged_and_found_by_name(user):
    user.import_reports(PEOPLE, PEOPLE_HEADERS)
    user.press("Ctrl+4", "S")
    assert patients(user) == [("0417", "1"), ("417", "1"), ("417", "1"), ("9002", "1")]
    user.press("Ctrl+Z", "Ctrl+Home", "M", "Ctrl+End", "M", "Return")
    assert patients(user) == [("0417", "3"), ("417", "1")]
    user.press("Ctrl+F")
    user.type("birch\r")
    assert patients(user) == [("417", "1")]
    user.press("Ctrl+3", "Ctrl+F")
    user.type("ashdwon\r")
    assert [row[0] for row in table_rows(user.window.reports.table)] == ["S-1", "N-2", "N-1"]
    assert "born 1957-07-06" in user.window.reports.pane.patient_label.text()


def test_an_erased_report_is_offered_back_on_import_and_on_restore(user):
    user.import_reports(PEOPLE, PEOPLE_HEADERS)
    user.press("Ctrl+B")
    backup = user.choose_file(user.folder / "before.regdesk-backup")
    user.press("Ctrl+3")
    user.click("Erase this report")
    user.type("s-2\r")
    user.press("Return", "Ctrl+R")
    assert "Birchall" not in all_widget_text(user.window)
    user.choose_file(backup)
    assert "holds 1 report that you erased" in user.visible_text()
    user.press("Esc", "Esc")
    assert "S-2" not in user.stored_results()

    for answer, is_back in (("Keep them out", False), ("Bring them back", True)):
        user.drop(user.folder / "reports.csv")
        user.press("Return")
        user.click(answer)
        assert ("S-2" in user.stored_results()) is is_back


def test_an_import_is_undone_after_its_list_and_its_dates_are_corrected(user):
    user.import_reports(blank_reports(1))
    user.press("Ctrl+2", "B", "Ctrl+1")
    user.click("Undo this import")
    assert [row[-1] for row in table_rows(user.find("Decisions and notes"))] == ["Tumor group: BR"]
    user.press("Return")
    assert len(user.stored_results()) == 1
    user.click("Undo this import")
    user.click("Undo the import")
    assert (user.stored_results(), "This import was undone" in user.visible_text()) == ({}, True)

    user.drop(user.write_csv([("D-1", "5", "03/04/2025", BENIGN)]))
    for name in ("Day first", "Code these reports", "Correct the dates"):
        user.click(name)
    assert "Month first: 2025-03-04" in user.visible_text().replace("&", "")
    user.press("Return")
    assert user.stored_results()["D-1"].report.collected == "2025-03-04"


def test_a_queue_that_is_dropped_on_import_is_taken_as_decisions(user):
    user.import_reports(blank_reports(1))
    user.press("Ctrl+2")
    user.click("Export the queue")
    book = openpyxl.load_workbook(path := user.choose_file(user.folder / "queue.xlsx"))
    book["Review"].cell(2, [cell.value for cell in book["Review"][1]].index("tumor_group") + 1, "LU")
    book.save(path)
    user.drop(path)
    user.press("Return", "Return")
    assert (list(user.decisions().values()), len(user.stored_results())) == ([{"LU"}], 1)
