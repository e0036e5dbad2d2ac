import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from regdesk.paths import SAMPLE_REPORTS
from regdesk.storage.location import default_folder
from regdesk.ui.jobs import Worker
from tests.intake.files import write_csv, write_text, write_xlsx
from tests.ui.registrar import BENIGN, BREAST, CLEAR, COLON, HEADERS, blank_reports, cells, highlighted

AMBIGUOUS_DATES = [("S-1", "P1", "03/04/2025", BREAST), ("S-2", "P2", "05/06/2025", COLON)]


def test_samples_become_a_workbook_and_stay_out_of_the_real_workspace(user, csv_rows):
    user.click("Try with sample reports")
    user.click("See the results")
    pane = user.window.reports.pane
    assert highlighted(pane.text)[0] == pane.result.answers["tumor_group"].prediction.evidence
    user.click("Export…")
    user.click("Save as…")
    book = openpyxl.load_workbook(user.name_file(user.folder / "samples.xlsx"))

    assert book.sheetnames[:3] == ["Summary", "Results", "Needs review"]
    assert [row[0].value for row in book["Results"]][1:] == [row["Accession"] for row in csv_rows(SAMPLE_REPORTS)]
    practice = user.window.session.workspace.folder
    user.click("Leave the samples")
    assert "No reports yet" in user.sees()
    assert not practice.exists()
    assert not default_folder().exists()


def test_a_corrected_column_is_used_and_remembered(user):
    headers = ("Accession", "Patient ID", "Card", "Report text")
    assert user.drop(user.write([("S-1", "P1", "C-7", BREAST)], headers=headers)) == Qt.DropAction.CopyAction
    user.choose("Patient id", "Card")
    user.click("Code these reports")
    user.click("Done")
    user.drop(user.write([("S-2", "P2", "C-8", COLON)], "next.csv", headers))

    assert user.find("Patient id").currentText() == "Card"
    user.press("Return")
    assert {each.report.patient_id for each in user.stored().values()} == {"C-7", "C-8"}


def test_the_text_may_be_in_several_columns(user):
    user.drop(user.write([("S-1", BREAST, "ER is 95%.")], headers=("Accession", "Report text", "Extra")))
    user.tab_to("Report text")
    user.press("Space")
    QTest.keyClick(menu := QApplication.activePopupWidget(), Qt.Key.Key_Up)
    QTest.keyClick(menu, Qt.Key.Key_Return)
    user.wait()
    user.click("Code these reports")
    user.press("Return", "Ctrl+3")
    assert user.window.reports.pane.text.toPlainText() == f"Report text:\n{BREAST}\n\nExtra:\nER is 95%."


def test_a_stray_enter_does_not_answer_the_question_of_date_order(user):
    user.drop(user.write(AMBIGUOUS_DATES))
    user.press("Return", "Return", "Alt+C")
    assert not user.window.session.workspace
    user.press("Tab", "Tab", "Return", "Return")
    assert user.stored()["S-1"].report.collected == "2025-03-04"


def test_each_layout_is_confirmed_once_and_each_file_answers_for_its_own_dates(user):
    user.drop(
        user.write(AMBIGUOUS_DATES, "a.csv"),
        user.write([("S-3", "P3", "2025-01-31", BENIGN)], "b.csv"),
        user.write([(BENIGN, "S-4")], "c.csv", ("Diagnosis", "Specimen number")),
        user.write([("S-5", "P5", "03/04/2025", BENIGN)], "d.csv"),
    )
    user.click("Day first")
    user.click("Check the next file")
    assert "columns of c.csv" in user.sees()
    user.click("Check the next file")
    user.click("Month first")
    user.click("Code these reports")

    dates = {name: each.report.collected for name, each in user.stored().items()}
    assert dates == {"S-1": "2025-04-03", "S-2": "2025-06-05", "S-3": "2025-01-31", "S-4": "", "S-5": "2025-03-04"}


def test_files_without_column_names_are_not_taken_for_one_layout(user):
    write_csv(user.folder / "a.csv", [(f"S25-100{number}", BREAST + "." * number) for number in range(5)])
    write_csv(user.folder / "b.csv", [(COLON + "." * number, f"S25-200{number}") for number in range(5)])
    user.drop(user.folder / "a.csv", user.folder / "b.csv")
    user.press("Return")
    assert "columns of b.csv" in user.sees()


@pytest.fixture
def quarter(user):
    months = {name: [HEADERS, row] for name, row in zip(("Jan", "Feb"), CLEAR, strict=False)}
    march = [("Diagnosis", "Specimen number"), (BENIGN, "S-3")]
    user.drop(write_xlsx(user.folder / "quarter.xlsx", **months, Staff=[("Name", "Room"), ("Desk", 4)], Mar=march))


def test_every_sheet_of_reports_can_be_read_and_each_layout_is_confirmed(user, quarter):
    user.press("Return")
    user.click("Read all 3 sheets")
    user.click("Check the next sheet")
    assert "quarter.xlsx, sheet Mar" in user.sees()
    user.press("Return", "Return")
    assert "Read 3 = 3 new + 0 duplicate + 0 amended + 0 rejected." in user.sees()
    assert set(user.stored()) == {"S-1", "S-2", "S-3"}


def test_a_sheet_that_is_left_out_is_named_before_and_after(user, quarter):
    user.choose("Sheet", "Feb")
    assert "will not be read: Jan, Mar" in user.sees()
    user.click("Code these reports")
    user.press("Return")
    assert set(user.stored()) == {"S-2"}
    assert "sheet Jan" in user.sees() and "--" not in user.sees()


@pytest.mark.parametrize(
    ("headers", "row", "advice"),
    [
        (("patient_id", "site", "histology"), ("P1", "C50.9", "8500/3"), "under Patients"),
        (("Room", "Floor"), ("4", "2"), '"Report text"'),
    ],
)
def test_an_error_gives_advice_for_the_window(user, headers, row, advice):
    user.drop(user.write([row], headers=headers))
    assert advice in user.sees() and "--" not in user.sees()


def test_two_quick_corrections_both_count(user):
    user.drop(user.write([("S-1", "P1", "C-7", "N-9", BREAST)], headers=("Accession", "MRN", "Card", "Own", "Text")))
    with user.held_up(Worker.LISTS):
        for name, initial in (("Patient id", "C"), ("Accession", "O")):
            user.tab_to(name)
            user.hurry(initial)
    user.click("Code these reports")
    assert user.stored()["N-9"].report.patient_id == "C-7"


def test_a_late_answer_about_one_file_does_not_replace_the_next_file(user):
    user.drop(user.write(CLEAR, "first.csv"))
    with user.held_up(Worker.LISTS):
        user.tab_to("Patient id")
        user.hurry("Up")
        user.window.importing.import_paths([user.write(blank_reports(2), "second.csv")])
        user.wait(lambda: "second.csv" in user.sees())
    user.click("Code these reports")
    assert set(user.stored()) == {"B-1", "B-2"}


def test_an_unreadable_file_among_good_ones_is_named_and_its_rejects_can_be_saved(user, csv_rows):
    (user.folder / "scan.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(200))
    user.drop(user.folder / "scan.png", user.write(CLEAR))
    user.press("Return", "Return")

    assert "Read 4 = 3 new + 0 duplicate + 0 amended + 1 rejected." in user.sees()
    assert "Rejected scan.png" in user.sees()
    user.click("Save the rejects")
    assert [row["file"] for row in csv_rows(user.name_file(user.folder / "rejects.csv"))] == ["scan.png"]


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n" + bytes(200)])
def test_a_wrong_kind_of_file_is_named_and_makes_no_workspace(user, content):
    (user.folder / "wrong.xlsx").write_bytes(content)
    user.drop(user.folder / "wrong.xlsx")
    assert "That did not work\nwrong.xlsx" in user.sees()
    assert not default_folder().exists()


def test_cancel_while_the_files_are_looked_at_imports_nothing(user):
    write_text(user.folder / "S25-0001.txt", BREAST)
    with user.held_up(Worker.LONG):
        user.window.importing.import_paths([user.folder / "S25-0001.txt"])
        user.hurry("Esc")
        user.wait(lambda: not user.window.status.cancel_button.isDown())
    assert user.message == "Cancelled."
    assert not default_folder().exists()


def test_a_cancelled_import_says_so_and_the_same_file_brings_in_the_rest(user):
    user.imports(CLEAR)
    jobs = user.window.session.jobs

    def cancel_once_coding(step, fraction):
        if step == "Coding reports":
            user.window.status.cancel_button.click()

    jobs.progressed.connect(cancel_once_coding)
    user.imports(blank_reports(300))
    jobs.progressed.disconnect(cancel_once_coding)

    assert user.message == "Cancelled."
    assert "stopped part-way" in user.sees()
    user.imports(blank_reports(300))
    assert user.window.session.overview.reports == 303
    assert [row[3] for row in cells(user.window.importing.history)] == ["Finished", "Stopped", "Finished"]


def test_an_export_never_replaces_an_imported_file(user):
    user.imports(CLEAR)
    before = (user.folder / "reports.csv").read_bytes()
    user.press("Ctrl+E", "Return")
    user.dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # As if the user had said yes.
    user.name_file(user.folder / "reports.csv")
    assert "Choose another name" in user.sees()
    assert (user.folder / "reports.csv").read_bytes() == before
