"""What changes when a backup is restored, or when a workspace from an earlier version is opened."""

import shutil

from regdesk.paths import data_folder
from tests.storage.freeze import FROZEN, PASSPHRASE
from tests.ui.sample_reports import CLEAR_REPORTS, blank_reports


def test_a_nightly_job_follows_the_window_into_a_restored_copy(start_window, regdesk, csv_rows, tmp_path, monkeypatch):
    monkeypatch.setenv("REGDESK_HOME", str(tmp_path / "Zoë, 100% 登録"))  # Qt's settings quote and escape this.
    user, out = start_window(), tmp_path / "out.csv"
    user.import_reports(CLEAR_REPORTS)
    user.press("Ctrl+B")
    user.choose_file(backup := tmp_path / "week.regdesk-backup")
    user.import_reports(blank_reports(5))
    user.press("Ctrl+R")
    user.choose_file(backup)
    user.press("Esc", "Ctrl+Q")

    assert "the restored copy" in regdesk("export", "-o", out).err
    assert len(csv_rows(out)) == len(CLEAR_REPORTS)

    start_window(data_folder() / "workspace").press("Ctrl+Q")
    assert not regdesk("export", "-o", out).err
    assert len(csv_rows(out)) > len(CLEAR_REPORTS)


def test_quality_says_that_a_threshold_belongs_to_the_earlier_model(start_window, tmp_path, monkeypatch):
    monkeypatch.setenv("REGDESK_PASSPHRASE", PASSPHRASE)
    user = start_window(shutil.copytree(FROZEN / "format-1" / "workspace", tmp_path / "old"))
    user.press("Ctrl+5")
    assert "Your setting will not hold for new imports" in user.visible_text()
    user.import_reports(CLEAR_REPORTS)
    user.press("Ctrl+5")
    assert "Your setting was for another model" in user.visible_text()
    user.press("Alt+A", "Return")
    assert "Your setting" not in user.visible_text()
    user.press("Ctrl+6")
    user.click("Recode them")
    assert "the stored reports that another model coded" in user.visible_text()
    user.press("Esc")
