"""A registrar's week, with the keyboard alone."""

import re

import keyring
import openpyxl

from tests.ui.registrar import BENIGN, BREAST, CLEAR, COLON, DOUBTFUL, blank_reports, cells

KEYS_FOR = {BREAST: ("B", "X"), COLON: ("I", "P"), BENIGN: ("N", "X")}


def import_file(user, path):
    user.press("Ctrl+I")
    user.name_file(path)
    user.press("Return")


def test_a_week_by_keyboard_alone(start, csv_rows, monkeypatch, tmp_path):
    user = start()
    import_file(user, user.write([*CLEAR, ("D-1", "P4", "2025-04-01", DOUBTFUL), *blank_reports(1)]))
    recovery_key = re.search(r"(\w{4}-){7}\w{4}", user.sees())[0]
    user.press("Return", "Alt+R")

    assert user.on_screen == "D-1"
    user.press("Return", "L", "X")
    assert "Nothing needs review" in user.sees()
    user.press("Ctrl+Z", "Ctrl+Z")
    assert (user.on_screen, list(user.decisions())) == ("B-1", ["D-1"])
    user.press("Q", "W")

    import_file(user, user.write([("B-1", "Q1", "2025-04-13", COLON)], "amended.csv"))
    assert "1 amended" in user.message
    user.press("Ctrl+2")
    assert "Amended after it was decided as undetermined" in user.sees()
    user.press("Return")

    user.press("Ctrl+5", "Alt+D", "Return", "Ctrl+2")
    while user.window.review.pane.result:
        user.press(*KEYS_FOR[user.window.review.pane.text.toPlainText()])
    user.press("Ctrl+5")
    assert re.search(r"(\d) of \1 audited answers were right", user.sees())

    user.press("Ctrl+E", "Return")
    rows = {row["report_id"]: row for row in csv_rows(user.name_file(tmp_path / "week.csv"))}
    assert [rows[name]["tumor_group"] for name in ("S-1", "S-2", "S-3", "B-1")] == ["BR", "GI", "NONE", "GI"]

    user.press("Ctrl+3", "Ctrl+F")
    user.type("gallbladder")
    user.press("Return")
    user.tab_to("Tumor group: Gastrointestinal")
    user.press("Space", "Ctrl+E", "Alt+C", "Return")
    changed = csv_rows(user.name_file(tmp_path / "changed.csv"))
    assert [(row["report_id"], row["tumor_group_status"]) for row in changed] == [("S-3", "corrected")]

    user.press("Ctrl+B")
    backup = user.name_file(tmp_path / "friday.regdesk-backup")
    decided = user.decisions()
    user.press("Ctrl+Q")

    keyring.get_keyring().kept.clear()
    monkeypatch.setenv("REGDESK_HOME", str(tmp_path / "colleague"))
    colleague = start()
    colleague.press("Ctrl+R")
    colleague.name_file(backup)
    colleague.press("Tab")
    colleague.type(recovery_key.lower())
    colleague.press("Return")
    assert colleague.decisions() == decided
    colleague.press("Ctrl+Q")
    assert start().decisions() == decided


def test_a_spreadsheet_comes_back_and_its_conflict_is_shown_not_applied(user, csv_rows):
    user.imports(blank_reports(3))
    user.press("Ctrl+2")
    user.click("Export the queue")
    book = openpyxl.load_workbook(path := user.name_file(user.folder / "queue.xlsx"))
    sheet = book["Review"]
    columns = {cell.value: cell.column for cell in sheet[1]}
    for row in (2, 3):
        sheet.cell(row, columns["tumor_group"], "GU")
        sheet.cell(row, columns["metastasis"], "negative")
    book.save(path)
    user.press("B", "P")

    user.click("Import decisions")
    user.name_file(path)
    ((row, report, problem),) = cells(user.find("Conflicts"))
    assert (row, report) == ("2", "B-1")
    assert "The sheet says GU" in problem
    user.click("Save this list")
    assert csv_rows(user.name_file(user.folder / "conflicts.csv"))[0]["report_id"] == "B-1"
    user.press("Esc")
    assert user.decisions() == {"B-1": {"BR", "positive"}, "B-2": {"GU", "negative"}}
    assert user.on_screen == "B-3"
