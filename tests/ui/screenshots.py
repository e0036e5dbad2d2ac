"""Takes the manual's screenshots: xvfb-run -s "-screen 0 1920x1080x24" python -m tests.ui.screenshots

They use the Open Sans font, and docs/models.png needs the train extra. To look over the whole window instead, add
--tour FOLDER, with --dark or --size 960x470 as wanted. QT_SCALE_FACTOR=2 shows it at 200%.
"""

import argparse
import os
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import keyring
import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QApplication

from regdesk.paths import SAMPLE_REPORTS
from regdesk.ui.app import configure_application
from regdesk.ui.main_window import MainWindow
from regdesk.ui.theme import DARK, apply_theme
from regdesk.ui.widgets.report import pane
from tests.conftest import MemoryKeyring
from tests.ui.driver import WindowDriver
from tests.ui.models.teaching.helpers import import_patients, open_wizard, wait_for_teaching
from tests.ui.sample_reports import PEOPLE, PEOPLE_HEADERS
from tests.ui.tour import TOURS

DOCS = Path(__file__).parents[2] / "docs"


@contextmanager
def new_user(size):
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("REGDESK_HOME", folder)
        monkeypatch.setattr(pane, "MIN_READING_SECONDS", 0)
        QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, folder)
        keyring.set_keyring(MemoryKeyring())
        window = MainWindow()
        window.setGeometry(0, 0, *size)
        try:
            yield WindowDriver(window, Path(folder)), monkeypatch
        finally:
            window.close()
            window.deleteLater()


def save_screenshot(user, path):
    """Saves a picture of the window, with any open dialog drawn over it."""
    user.wait()
    picture = user.window.grab()
    if dialog := user.dialog:
        with QPainter(picture) as painter:
            painter.fillRect(user.window.rect(), "#50000000")
            painter.drawPixmap(user.window.rect().center() - dialog.rect().center(), dialog.grab())
    picture.save(str(path), quality=0)


def manual_screenshots(size):
    with new_user(size) as (user, _):
        user.drop(SAMPLE_REPORTS)
        save_screenshot(user, DOCS / "columns.png")
        user.click("Back")
        user.click("Try with sample reports")
        save_screenshot(user, DOCS / "import.png")
        user.press("Ctrl+2")
        save_screenshot(user, DOCS / "review.png")
        user.press("Ctrl+E")
        user.dialog.grab().save(str(DOCS / "export.png"), quality=0)
        user.press("Esc")


def patients_screenshot(size):
    with new_user(size) as (user, _):
        user.import_reports(PEOPLE, PEOPLE_HEADERS)
        user.press("Ctrl+4")
        user.click("Check them")
        save_screenshot(user, DOCS / "patients.png")


def models_screenshot(size):
    """Teaches a model from a made-up registry, in which some tumors have the wrong code, and pictures the result."""
    from tests.training.registry import patients

    registry = [
        (patient_id, "ME" if n % 40 == 1 else code, texts) for n, (patient_id, code, texts) in enumerate(patients(240))
    ]
    with new_user(size) as (user, _):
        open_wizard(user, import_patients(user, registry))
        user.press("Return", "Alt+S")
        wait_for_teaching(user)
        user.press("Alt+A", "Ctrl+F", "Return")
        save_screenshot(user, DOCS / "models.png")


def tour_screenshots(size, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for each in TOURS:
        with new_user(size) as (user, monkeypatch):
            for name in each(user, monkeypatch):
                save_screenshot(user, folder / f"{name}.png")
                if (needed := user.front_window.size()).width() > size[0] or needed.height() > size[1]:
                    print(f"{name} needs {needed.width()}x{needed.height()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--tour", type=Path)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--size", default=(1240, 700), type=lambda text: tuple(map(int, text.split("x"))))
    arguments = parser.parse_args()
    os.environ |= dict.fromkeys(("LOGNAME", "USER", "USERNAME"), "registrar")
    app = QApplication([])
    app.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    app.setQuitOnLastWindowClosed(False)
    app.setFont(QFont("Open Sans", 9))
    configure_application(app)
    if arguments.dark:
        apply_theme(app, DARK)
    if arguments.tour:
        tour_screenshots(arguments.size, arguments.tour)
    else:
        manual_screenshots(arguments.size)
        patients_screenshot(arguments.size)
        models_screenshot(arguments.size)
