"""Opening, unlocking and switching workspaces."""

import keyring
import pytest

from regdesk.storage.location import default_folder
from regdesk.storage.workspace import Workspace
from regdesk.ui.jobs import Worker
from tests.ui.driver import table_rows
from tests.ui.sample_reports import CLEAR_REPORTS, blank_reports


def test_with_no_keyring_a_passphrase_is_chosen_and_asked_for(start_window, no_keyring):
    user = start_window()
    user.drop(user.write_csv(CLEAR_REPORTS))
    user.press("Return")
    user.type("four pine trees")
    user.press("Tab", "Return")
    assert "Choose a passphrase" in user.visible_text()
    user.type("four pine trees")
    user.press("Return", "Return")
    user.window.close()

    user = start_window()
    user.press("Esc")
    assert "Your workspace is not open" in user.visible_text()
    user.press("Alt+M")
    user.type("five pine trees")
    user.press("Return")
    assert "Try again" in user.visible_text()
    user.type("four pine trees")
    user.press("Return")
    assert len(user.stored_results()) == len(CLEAR_REPORTS)
    assert "not open" not in user.visible_text()


def test_a_locked_workspace_asks_in_the_windows_own_words(start_window):
    Workspace.create(default_folder()).close()
    keyring.get_keyring().kept.clear()
    user = start_window()
    user.type("a guess at it")
    user.press("Return")
    assert "use the recovery key" in user.visible_text()
    assert "REGDESK_" not in user.visible_text()


def test_a_workspace_in_use_opens_once_it_is_free(start_window):
    with Workspace.create(default_folder()):
        user = start_window()
        assert "Another regdesk" in user.visible_text()
        user.press("Return")
    user.click("Open my workspace")
    assert user.window.session.workspace.folder == default_folder()


@pytest.fixture
def other_folder(start_window, tmp_path):
    user = start_window(tmp_path / "other")
    user.import_reports([("X-1", "P9", "2025-01-10", "")])
    user.press("Ctrl+2", "L")
    user.window.close()
    return tmp_path / "other"


def test_nothing_of_one_workspace_is_shown_or_undone_in_the_next(start_window, other_folder):
    user = start_window(default_folder())
    user.import_reports(blank_reports(2))
    user.press("Ctrl+3", "Ctrl+4", "Ctrl+5", "Ctrl+2")
    with user.blocked(Worker.DECISIONS):
        user.press_without_waiting("B", "Ctrl+O")
        user.dialog.selectFile(str(other_folder))
        user.dialog.accept()
        user.wait(lambda: user.window.session.workspace.folder == other_folder)

    assert "B-1" not in user.visible_text()
    assert not table_rows(user.window.reports.table) + table_rows(user.window.patients.table)
    user.press("Ctrl+Z")
    assert (user.report_title, user.decisions()) == ("X-1", {"X-1": {"LU"}})
    user.window.close()
    assert start_window(default_folder()).decisions() == {"B-1": {"BR"}}
