"""The Import page, and the confirmation of a file's columns."""

import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from regdesk.paths import SAMPLE_REPORTS
from regdesk.storage.location import default_folder
from regdesk.ui.jobs import Worker
from tests.intake.files import write_csv, write_text, write_xlsx
from tests.ui.driver import highlighted_passages, table_rows
from tests.ui.sample_reports import BENIGN, BREAST, CLEAR_REPORTS, COLON, HEADERS, blank_reports

AMBIGUOUS_DATES = [("S-1", "P1", "03/04/2025", BREAST), ("S-2", "P2", "05/06/2025", COLON)]


def test_samples_become_a_workbook_and_stay_out_of_the_real_workspace(user, csv_rows):
    user.click("Try with sample reports")
    user.click("See the results")
    pane = user.window.reports.pane
    assert highlighted_passages(pane.text)[0] == pane.result.answers["tumor_group"].prediction.evidence
    user.click("Export…")
    user.click("Save as…")
    book = openpyxl.load_workbook(user.choose_file(user.folder / "samples.xlsx"))

    assert book.sheetnames[:3] == ["Summary", "Results", "Needs review"]
    assert [row[0].value for row in book["Results"]][1:] == [row["Accession"] for row in csv_rows(SAMPLE_REPORTS)]
    practice = user.window.session.workspace.folder
    user.click("Leave the samples")
    assert "No reports yet" in user.visible_text()
    assert not practice.exists()
    assert not default_folder().exists()


def test_a_corrected_column_is_used_and_remembered(user):
    headers = ("Accession", "Patient ID", "Card", "Report text")
    assert user.drop(user.write_csv([("S-1", "P1", "C-7", BREAST)], headers=headers)) == Qt.DropAction.CopyAction
    user.choose("Patient id", "Card")
    user.click("Code these reports")
    user.click("Done")
    user.drop(user.write_csv([("S-2", "P2", "C-8", COLON)], "next.csv", headers))

    assert user.find("Patient id").currentText() == "Card"
    user.press("Return")
    assert {each.report.patient_id for each in user.stored_results().values()} == {"C-7", "C-8"}


def test_the_text_may_be_in_several_columns(user):
    user.drop(user.write_csv([("S-1", BREAST, "ER is 95%.")], headers=("Accession", "Report text", "Extra")))
    user.tab_to("Report text")
    user.press("Space")
    QTest.keyClick(menu := QApplication.activePopupWidget(), Qt.Key.Key_Up)
    QTest.keyClick(menu, Qt.Key.Key_Return)
    user.wait()
    user.click("Code these reports")
    user.press("Return", "Ctrl+3")
    assert user.window.reports.pane.text.toPlainText() == f"Report text:\n{BREAST}\n\nExtra:\nER is 95%."


def test_a_stray_enter_does_not_answer_the_question_of_date_order(user):
    user.drop(user.write_csv(AMBIGUOUS_DATES))
    user.press("Return", "Return", "Alt+C")
    assert not user.window.session.workspace
    user.press("Tab", "Tab", "Return", "Return")
    assert user.stored_results()["S-1"].report.collected == "2025-03-04"


def test_each_layout_is_confirmed_once_and_each_file_answers_for_its_own_dates(user):
    user.drop(
        user.write_csv(AMBIGUOUS_DATES, "a.csv"),
        user.write_csv([("S-3", "P3", "2025-01-31", BENIGN)], "b.csv"),
        user.write_csv([(BENIGN, "S-4")], "c.csv", ("Diagnosis", "Specimen number")),
        user.write_csv([("S-5", "P5", "03/04/2025", BENIGN)], "d.csv"),
    )
    user.click("Day first")
    user.click("Check the next file")
    assert "columns of c.csv" in user.visible_text()
    user.click("Check the next file")
    user.click("Month first")
    user.click("Code these reports")

    dates = {name: each.report.collected for name, each in user.stored_results().items()}
    assert dates == {"S-1": "2025-04-03", "S-2": "2025-06-05", "S-3": "2025-01-31", "S-4": "", "S-5": "2025-03-04"}


def test_files_without_column_names_are_not_taken_for_one_layout(user):
    write_csv(user.folder / "a.csv", [(f"S25-100{number}", BREAST + "." * number) for number in range(5)])
    write_csv(user.folder / "b.csv", [(COLON + "." * number, f"S25-200{number}") for number in range(5)])
    user.drop(user.folder / "a.csv", user.folder / "b.csv")
    user.press("Return")
    assert "columns of b.csv" in user.visible_text()


@pytest.fixture
def monthly_sheets(user):
    months = {name: [HEADERS, row] for name, row in zip(("Jan", "Feb"), CLEAR_REPORTS, strict=False)}
    march = [("Diagnosis", "Specimen number"), (BENIGN, "S-3")]
    user.drop(write_xlsx(user.folder / "quarter.xlsx", **months, Staff=[("Name", "Room"), ("Desk", 4)], Mar=march))


def test_every_sheet_of_reports_can_be_read_and_each_layout_is_confirmed(user, monthly_sheets):
    user.press("Return")
    user.click("Read all 3 sheets")
    user.click("Check the next sheet")
    assert "quarter.xlsx, sheet Mar" in user.visible_text()
    user.press("Return", "Return")
    assert "Read 3 = 3 new + 0 duplicate + 0 amended + 0 rejected." in user.visible_text()
    assert set(user.stored_results()) == {"S-1", "S-2", "S-3"}


def test_a_sheet_that_is_left_out_is_named_before_and_after(user, monthly_sheets):
    user.choose("Sheet", "Feb")
    assert "will not be read: Jan, Mar" in user.visible_text()
    user.click("Code these reports")
    user.press("Return")
    assert set(user.stored_results()) == {"S-2"}
    assert "sheet Jan" in user.visible_text() and "--" not in user.visible_text()


@pytest.mark.parametrize(
    ("headers", "row", "advice"),
    [
        (("patient_id", "site", "histology"), ("P1", "C50.9", "8500/3"), "under Patients"),
        (("Room", "Floor"), ("4", "2"), '"Report text"'),
    ],
)
def test_an_error_gives_advice_for_the_window(user, headers, row, advice):
    user.drop(user.write_csv([row], headers=headers))
    assert advice in user.visible_text() and "--" not in user.visible_text()


def test_two_quick_corrections_both_count(user):
    user.drop(
        user.write_csv([("S-1", "P1", "C-7", "N-9", BREAST)], headers=("Accession", "MRN", "Card", "Own", "Text"))
    )
    with user.blocked(Worker.LISTS):
        for name, initial in (("Patient id", "C"), ("Accession", "O")):
            user.tab_to(name)
            user.press_without_waiting(initial)
    user.click("Code these reports")
    assert user.stored_results()["N-9"].report.patient_id == "C-7"


def test_a_late_answer_about_one_file_does_not_replace_the_next_file(user):
    user.drop(user.write_csv(CLEAR_REPORTS, "first.csv"))
    with user.blocked(Worker.LISTS):
        user.tab_to("Patient id")
        user.press_without_waiting("Up")
        user.window.importing.import_paths([user.write_csv(blank_reports(2), "second.csv")])
        user.wait(lambda: "second.csv" in user.visible_text())
    user.click("Code these reports")
    assert set(user.stored_results()) == {"B-1", "B-2"}


def test_an_unreadable_file_among_good_ones_is_named_and_its_rejects_can_be_saved(user, csv_rows):
    (user.folder / "scan.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(200))
    user.drop(user.folder / "scan.png", user.write_csv(CLEAR_REPORTS))
    user.press("Return", "Return")

    assert "Read 4 = 3 new + 0 duplicate + 0 amended + 1 rejected." in user.visible_text()
    assert "Rejected scan.png" in user.visible_text()
    user.click("Save the rejects")
    assert [row["file"] for row in csv_rows(user.choose_file(user.folder / "rejects.csv"))] == ["scan.png"]


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n" + bytes(200)])
def test_a_wrong_kind_of_file_is_named_and_makes_no_workspace(user, content):
    (user.folder / "wrong.xlsx").write_bytes(content)
    user.drop(user.folder / "wrong.xlsx")
    assert "That did not work\nwrong.xlsx" in user.visible_text()
    assert not default_folder().exists()


def test_cancel_while_the_files_are_looked_at_imports_nothing(user):
    write_text(user.folder / "S25-0001.txt", BREAST)
    with user.blocked(Worker.LONG):
        user.window.importing.import_paths([user.folder / "S25-0001.txt"])
        user.press_without_waiting("Esc")
        user.wait(lambda: not user.window.status.cancel_button.isDown())
    assert user.status_text == "Cancelled."
    assert not default_folder().exists()


def test_a_cancelled_import_says_so_and_the_same_file_brings_in_the_rest(user):
    user.import_reports(CLEAR_REPORTS)
    jobs = user.window.session.jobs

    def cancel_once_coding(step, fraction):
        if step == "Coding reports":
            user.window.status.cancel_button.click()

    jobs.progressed.connect(cancel_once_coding)
    user.import_reports(blank_reports(300))
    jobs.progressed.disconnect(cancel_once_coding)

    assert user.status_text == "Cancelled."
    assert "stopped part-way" in user.visible_text()
    user.import_reports(blank_reports(300))
    assert user.window.session.overview.reports == 303
    assert [row[3] for row in table_rows(user.window.importing.history)] == ["Finished", "Stopped", "Finished"]


def test_the_preview_names_what_is_read_and_a_column_can_be_set_aside_for_good(user):
    headers = ("Accession", "Report text", "Later", "Flag", "Ward")
    user.drop(user.write_csv([("S-1", BENIGN, "Stains were repeated, and agree.", "Melanoma", "4B")], headers=headers))
    preview = user.find("Preview").model()
    shown = [preview.headerData(column, Qt.Orientation.Horizontal) for column in range(2, 5)]
    assert shown == ["Later\n→ Added to the text", "Flag\nnot read: names tumors", "Ward\nnot read"]
    user.click("Set it aside")
    user.click("Code these reports")
    user.click("Done")
    user.drop(user.write_csv([("S-2", BENIGN, "", "Melanoma", "4B")], "next.csv", headers))
    assert "names tumors" not in user.visible_text()
    user.press("Return")
    assert [each.report.problem for each in user.stored_results().values()] == [None, None]
