import threading

import keyring
import keyring.backends.fail
import pytest
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtWidgets import QApplication

from regdesk.ui.app import configure_application
from regdesk.ui.main_window import MainWindow
from regdesk.ui.widgets.report import pane
from tests.ui.registrar import Registrar


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.qt_log_ignore("This plugin does not support"))  # The platform with no screen.
    item.add_marker(pytest.mark.filterwarnings("ignore:.*QDragEnterEvent"))  # Qt 6.9 has no other way to make one.


@pytest.fixture(scope="session")
def dressed(qapp, tmp_path_factory):
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    qapp.setQuitOnLastWindowClosed(False)
    for kind in (QSettings.Format.NativeFormat, QSettings.Format.IniFormat):  # File dialogs keep a history.
        QSettings.setPath(kind, QSettings.Scope.UserScope, str(tmp_path_factory.mktemp("settings")))
    configure_application(qapp)


@pytest.fixture
def start(dressed, qtbot, tmp_path, monkeypatch):
    """Starts regdesk. Afterwards, every window is closed, and none may leave a thread behind."""
    monkeypatch.setattr(pane, "MIN_READING_SECONDS", 0)  # These tests read faster than any person.
    threads, windows = set(threading.enumerate()), []

    def started(folder=None):
        windows.append(MainWindow(folder))
        return Registrar(windows[-1], tmp_path)

    yield started
    for window in windows:
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert set(threading.enumerate()) <= threads


@pytest.fixture
def user(start):
    return start()


@pytest.fixture
def no_keyring():
    keyring.set_keyring(keyring.backends.fail.Keyring())
