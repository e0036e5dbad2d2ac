from regdesk.export import tables
from tests.ui.registrar import blank_reports


def test_the_window_says_when_an_export_goes_on_to_further_sheets(user, monkeypatch):
    monkeypatch.setattr(tables, "ROWS_PER_SHEET", 2)
    user.imports(blank_reports(3))
    user.press("Ctrl+2")
    user.click("Export the queue")
    user.name_file(user.folder / "queue.xlsx")
    assert "they fill 2 sheets" in user.sees()
