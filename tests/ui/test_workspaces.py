import keyring
import pytest
from PySide6.QtCore import QTimer

from regdesk.storage.location import default_folder
from regdesk.storage.workspace import Workspace
from regdesk.ui.jobs import Worker
from tests.ui.registrar import CLEAR, blank_reports, cells


def test_with_no_keyring_a_passphrase_is_chosen_and_asked_for(start, no_keyring):
    user = start()
    user.drop(user.write(CLEAR))
    user.press("Return")
    user.type("four pine trees")
    user.press("Tab", "Return")
    assert "Choose a passphrase" in user.sees()
    user.type("four pine trees")
    user.press("Return", "Return")
    user.window.close()

    user = start()
    user.press("Esc")
    assert "Your workspace is not open" in user.sees()
    user.press("Alt+M")
    user.type("five pine trees")
    user.press("Return")
    assert "Try again" in user.sees()
    user.type("four pine trees")
    user.press("Return")
    assert len(user.stored()) == len(CLEAR)
    assert "not open" not in user.sees()


def test_a_locked_workspace_asks_in_the_windows_own_words(start):
    Workspace.create(default_folder()).close()
    keyring.get_keyring().kept.clear()
    user = start()
    user.type("a guess at it")
    user.press("Return")
    assert "use the recovery key" in user.sees()
    assert "REGDESK_" not in user.sees()


def test_a_workspace_in_use_opens_once_it_is_free(start):
    with Workspace.create(default_folder()):
        user = start()
        assert "Another regdesk" in user.sees()
        user.press("Return")
    user.click("Open my workspace")
    assert user.window.session.workspace.folder == default_folder()


def test_the_window_comes_back_at_its_size(start):
    user = start()
    user.window.resize(790, 555)
    width = user.window.width()  # Wider where the system's font needs it.
    user.press("Ctrl+Q")
    assert start().window.size().toTuple() == (width, 555)


def test_closing_saves_the_keys_that_were_pressed(start):
    user = start()
    user.imports(blank_reports(2))
    user.press("Ctrl+2")
    user.hurry("B", "P", "Ctrl+Z", "Ctrl+Q")
    assert start().decisions() == {"B-1": {"BR"}}


def test_closing_during_an_import_leaves_a_workspace_that_opens(start):
    user = start()
    user.imports(CLEAR)
    user.drop(user.write(blank_reports(3000)))
    user.window.session.jobs.progressed.connect(
        lambda step, _: "Coding" in step and QTimer.singleShot(0, user.window.close)
    )
    user.hurry("Return")
    user.wait(user.window.isHidden)
    assert "stopped part-way" in start().sees()


@pytest.fixture
def other_folder(start, tmp_path):
    user = start(tmp_path / "other")
    user.imports([("X-1", "P9", "2025-01-10", "")])
    user.press("Ctrl+2", "L")
    user.window.close()
    return tmp_path / "other"


def test_nothing_of_one_workspace_is_shown_or_undone_in_the_next(start, other_folder):
    user = start(default_folder())
    user.imports(blank_reports(2))
    user.press("Ctrl+3", "Ctrl+4", "Ctrl+5", "Ctrl+2")
    with user.held_up(Worker.DECISIONS):
        user.hurry("B", "Ctrl+O")
        user.dialog.selectFile(str(other_folder))
        user.dialog.accept()
        user.wait(lambda: user.window.session.workspace.folder == other_folder)

    assert "B-1" not in user.sees()
    assert not cells(user.window.reports.table) + cells(user.window.patients.table)
    user.press("Ctrl+Z")
    assert (user.on_screen, user.decisions()) == ("X-1", {"X-1": {"LU"}})
    user.window.close()
    assert start(default_folder()).decisions() == {"B-1": {"BR"}}
