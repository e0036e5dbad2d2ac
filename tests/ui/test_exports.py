"""Saving tables from the window."""

from PySide6.QtWidgets import QFileDialog

from regdesk.export import tables
from tests.ui.sample_reports import CLEAR_REPORTS, blank_reports


def test_the_window_says_when_an_export_goes_on_to_further_sheets(user, monkeypatch):
    monkeypatch.setattr(tables, "ROWS_PER_SHEET", 2)
    user.import_reports(blank_reports(3))
    user.press("Ctrl+2")
    user.click("Export the queue")
    user.choose_file(user.folder / "queue.xlsx")
    assert "they fill 2 sheets" in user.visible_text()


def test_an_export_never_replaces_an_imported_file(user):
    user.import_reports(CLEAR_REPORTS)
    before = (user.folder / "reports.csv").read_bytes()
    user.press("Ctrl+E", "Return")
    user.dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # As if the user had said yes.
    user.choose_file(user.folder / "reports.csv")
    assert "Choose another name" in user.visible_text()
    assert (user.folder / "reports.csv").read_bytes() == before
