"""A registrar's week, with the keyboard alone."""

import re

import keyring

from tests.ui.sample_reports import BENIGN, BREAST, CLEAR_REPORTS, COLON, DOUBTFUL, blank_reports

KEYS_FOR = {BREAST: ("B", "X"), COLON: ("I", "P"), BENIGN: ("N", "X")}


def import_file(user, path):
    user.press("Ctrl+I")
    user.choose_file(path)
    user.press("Return")


def test_a_week_by_keyboard_alone(start_window, csv_rows, monkeypatch, tmp_path):
    user = start_window()
    import_file(user, user.write_csv([*CLEAR_REPORTS, ("D-1", "P4", "2025-04-01", DOUBTFUL), *blank_reports(1)]))
    recovery_key = re.search(r"(\w{4}-){7}\w{4}", user.visible_text())[0]
    user.press("Return", "Alt+R")

    assert user.report_title == "D-1"
    user.press("Return", "L", "X")
    assert "Nothing needs review" in user.visible_text()
    user.press("Ctrl+Z", "Ctrl+Z")
    assert (user.report_title, list(user.decisions())) == ("B-1", ["D-1"])
    user.press("Q", "W")

    import_file(user, user.write_csv([("B-1", "Q1", "2025-04-13", COLON)], "amended.csv"))
    assert "1 amended" in user.status_text
    user.press("Ctrl+2")
    assert "Amended after it was decided as undetermined" in user.visible_text()
    user.press("Return")

    user.press("Ctrl+5", "Alt+D", "Return", "Ctrl+2")
    while user.window.review.pane.result:
        user.press(*KEYS_FOR[user.window.review.pane.text.toPlainText()])
    user.press("Ctrl+5")
    assert re.search(r"(\d) of \1 audited answers were right", user.visible_text())

    user.press("Ctrl+E", "Return")
    rows = {row["report_id"]: row for row in csv_rows(user.choose_file(tmp_path / "week.csv"))}
    assert [rows[name]["tumor_group"] for name in ("S-1", "S-2", "S-3", "B-1")] == ["BR", "GI", "NONE", "GI"]

    user.press("Ctrl+3", "Ctrl+F")
    user.type("gallbladder")
    user.press("Return")
    user.tab_to("Tumor group: Gastrointestinal")
    user.press("Space", "Ctrl+E", "Alt+C", "Return")
    changed = csv_rows(user.choose_file(tmp_path / "changed.csv"))
    assert [(row["report_id"], row["tumor_group_status"]) for row in changed] == [("S-3", "corrected")]

    user.press("Ctrl+B")
    backup = user.choose_file(tmp_path / "friday.regdesk-backup")
    decided = user.decisions()
    user.press("Ctrl+Q")

    keyring.get_keyring().kept.clear()
    monkeypatch.setenv("REGDESK_HOME", str(tmp_path / "colleague"))
    colleague = start_window()
    colleague.press("Ctrl+R")
    colleague.choose_file(backup)
    colleague.press("Tab")
    colleague.type(recovery_key.lower())
    colleague.press("Return")
    assert colleague.decisions() == decided
    colleague.press("Ctrl+Q")
    assert start_window().decisions() == decided
