import threading

import keyring
import keyring.backends.fail
import pytest
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtWidgets import QApplication

from regdesk.ui.app import configure_application
from regdesk.ui.main_window import MainWindow
from regdesk.ui.widgets.report import pane
from tests.ui.driver import WindowDriver


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.qt_log_ignore("This plugin does not support"))  # The platform with no screen.
    item.add_marker(pytest.mark.filterwarnings("ignore:.*QDragEnterEvent"))  # Qt 6.9 has no other way to make one.


@pytest.fixture(scope="session")
def configured_app(qapp, tmp_path_factory):
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    qapp.setQuitOnLastWindowClosed(False)
    for settings_format in (QSettings.Format.NativeFormat, QSettings.Format.IniFormat):  # File dialogs keep a history.
        QSettings.setPath(settings_format, QSettings.Scope.UserScope, str(tmp_path_factory.mktemp("settings")))
    configure_application(qapp)


@pytest.fixture
def start_window(configured_app, qtbot, tmp_path, monkeypatch):
    """A function that opens a window and returns its driver. Afterwards, no window may leave a thread behind."""
    monkeypatch.setattr(pane, "MIN_READING_SECONDS", 0)  # These tests read faster than any person.
    threads, windows = set(threading.enumerate()), []

    def start(folder=None):
        windows.append(MainWindow(folder))
        return WindowDriver(windows[-1], tmp_path)

    yield start
    for window in windows:
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert set(threading.enumerate()) <= threads


@pytest.fixture
def user(start_window):
    return start_window()


@pytest.fixture
def no_keyring():
    keyring.set_keyring(keyring.backends.fail.Keyring())
