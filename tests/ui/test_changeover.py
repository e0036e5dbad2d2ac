"""What a restore, or an upgrade, changes without being asked."""

import shutil

from regdesk.paths import data_folder
from tests.storage.test_frozen import FORMAT_1, SECRETS
from tests.ui.registrar import CLEAR, blank_reports


def test_a_nightly_job_follows_the_window_into_a_restored_copy(start, regdesk, csv_rows, tmp_path, monkeypatch):
    monkeypatch.setenv("REGDESK_HOME", str(tmp_path / "Zoë, 100% 登録"))  # Qt's settings quote and escape this.
    user, out = start(), tmp_path / "out.csv"
    user.imports(CLEAR)
    user.press("Ctrl+B")
    user.name_file(backup := tmp_path / "week.regdesk-backup")
    user.imports(blank_reports(5))
    user.press("Ctrl+R")
    user.name_file(backup)
    user.press("Esc", "Ctrl+Q")

    assert "the restored copy" in regdesk("export", "-o", out).err
    assert len(csv_rows(out)) == len(CLEAR)

    start(data_folder() / "workspace").press("Ctrl+Q")
    assert not regdesk("export", "-o", out).err
    assert len(csv_rows(out)) > len(CLEAR)


def test_quality_says_that_a_threshold_belongs_to_the_earlier_model(start, tmp_path, monkeypatch):
    monkeypatch.setenv("REGDESK_PASSPHRASE", SECRETS["REGDESK_PASSPHRASE"])
    user = start(shutil.copytree(FORMAT_1 / "workspace", tmp_path / "old"))
    user.press("Ctrl+5")
    assert "Your setting will not hold for new imports" in user.sees()
    user.imports(CLEAR)
    user.press("Ctrl+5")
    assert "Your setting was for another model" in user.sees()
    user.press("Alt+A", "Return")
    assert "Your setting" not in user.sees()
    user.press("Ctrl+6")
    user.click("Recode them")
    assert "the stored reports that another model coded" in user.sees()
    user.press("Esc")
