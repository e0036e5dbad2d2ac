"""Works the real window as a person does, and the reports that the window's tests share."""

import threading
import time
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QFileDialog, QLabel, QPushButton, QWidget

from regdesk.domain.filter import Filter
from regdesk.services.review.browsing import report_page
from tests.intake.files import write_csv

HEADERS = ("Accession", "Patient ID", "Collected", "Report text")
BREAST = "FINAL DIAGNOSIS: Left breast, core biopsy: Invasive ductal carcinoma, Nottingham grade 2."
COLON = (
    "FINAL DIAGNOSIS: Sigmoid colon, resection: Invasive adenocarcinoma, moderately differentiated. "
    "Metastatic adenocarcinoma in 4 of 15 lymph nodes (4/15)."
)
BENIGN = "FINAL DIAGNOSIS: Gallbladder, cholecystectomy: Chronic cholecystitis and cholelithiasis."
DOUBTFUL = "DIAGNOSIS: Thyroid, right lobe, fine needle aspiration: Suspicious for papillary thyroid carcinoma."
CLEAR = [("S-1", "P1", "2025-01-10", BREAST), ("S-2", "P2", "2025-02-11", COLON), ("S-3", "P3", "2025-03-12", BENIGN)]


def blank_reports(count):
    """Both of their answers wait for review, under any model, and they queue in this order."""
    return [(f"B-{number}", f"Q{number}", "2025-04-13", "") for number in range(1, count + 1)]


class Registrar:
    def __init__(self, window, folder):
        self.window, self.folder = window, folder
        window.show()
        self.wait()

    @property
    def dialog(self):
        return QApplication.activeModalWidget()

    @property
    def front(self):
        return self.dialog or self.window

    @property
    def message(self):
        return self.window.status.message.text()

    @property
    def on_screen(self):
        return self.window.page.pane.title.text()

    def sees(self):
        """The words on every label and button in front."""
        widgets = (each for each in self.front.findChildren(QWidget) if isinstance(each, QLabel | QAbstractButton))
        return "\n".join(each.text() for each in widgets if each.isVisible())

    def wait(self, until=None, seconds=20):
        deadline, calm = time.monotonic() + seconds, 0
        while calm < 3:
            assert time.monotonic() < deadline, "The window never came to rest"
            if QApplication.activeWindow() is not self.front and not QApplication.activePopupWidget():
                self.front.activateWindow()  # A window manager's job.
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            calm = calm + 1 if (until() if until else not self.window.session.jobs.pending) else 0
            time.sleep(seconds / 20_000)

    def hurry(self, *keys):
        """Presses keys with no pause for the window to answer."""
        for key in keys:
            pressed = QKeySequence(key)[0]
            QTest.keyClick(QApplication.focusWidget() or self.front, pressed.key(), pressed.keyboardModifiers())

    def press(self, *keys):
        for key in keys:
            self.hurry(key)
            if key.startswith("Alt+"):  # Qt shows the button held down for a moment before it acts.
                self.wait(lambda: not any(each.isDown() for each in self.window.findChildren(QPushButton)))
            self.wait()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)
        self.wait()

    def tab_to(self, name):
        for _ in range(60):
            if _name(QApplication.focusWidget()).startswith(name):
                return
            self.hurry("Tab")
        raise AssertionError(f"Tab never reaches {name}")

    def name_file(self, path):
        assert isinstance(self.dialog, QFileDialog)
        self.hurry("Ctrl+A")
        self.type(str(path))
        if popup := QApplication.activePopupWidget():
            popup.hide()  # The list of completions.
        self.press("Return")
        return path

    def find(self, name, kind=QWidget):
        return next(each for each in self.front.findChildren(kind) if each.isVisible() and _name(each).startswith(name))

    def click(self, name):
        self.click_on(self.find(name, QAbstractButton), QPoint(8, 8))

    def click_on(self, widget, at):
        """Through the window, so that the focus moves as it does under a real mouse."""
        top = widget.window()
        QTest.mouseClick(top.windowHandle(), Qt.MouseButton.LeftButton, pos=widget.mapTo(top, at))
        self.wait()

    def choose(self, name, entry):
        box = self.find(name, QComboBox)
        self.click_on(box, QPoint(8, 8))
        box.view().setCurrentIndex(box.model().index(box.findText(entry, Qt.MatchFlag.MatchStartsWith), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.wait()

    def drop(self, *paths):
        """Gives what the file manager is told to do with the files."""
        carried = QMimeData()
        carried.setUrls([QUrl.fromLocalFile(path) for path in paths])
        how = (Qt.DropAction.MoveAction | Qt.DropAction.CopyAction, carried, Qt.MouseButton.LeftButton)
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPoint(300, 300), *how, Qt.KeyboardModifier.ShiftModifier)
            QApplication.sendEvent(self.window, event)
        self.wait()
        return event.dropAction()

    def write(self, rows, name="reports.csv", headers=HEADERS):
        write_csv(self.folder / name, [headers, *rows])
        return self.folder / name

    def imports(self, rows):
        self.drop(self.write(rows))
        self.press("Return")
        if "Your recovery key" in self.sees():
            self.press("Return")
        assert not self.dialog, self.sees()

    def stored(self):
        """The newest hundred results, by report id."""
        return {each.report.report_id: each for each in report_page(self.window.session.workspace, Filter(), None).rows}

    def decisions(self):
        found = {
            name: {answer.decision.code for answer in result.answers.values() if answer.decision}
            for name, result in self.stored().items()
        }
        return {name: codes for name, codes in found.items() if codes}

    @contextmanager
    def held_up(self, lane):
        """Keeps a lane's jobs waiting, as a slow disk would."""
        gate = threading.Event()
        self.window.session.jobs.run(lane, gate.wait, lambda _: None)
        try:
            yield
        finally:
            gate.set()
        self.wait()


def cells(table):
    model = table.model()
    return [[model.index(row, at).data() for at in range(model.columnCount())] for row in range(model.rowCount())]


def highlighted(text):
    """The first task's passage comes first."""
    marks = text.extraSelections()  # Their cursors last only as long as they do.
    return [mark.cursor.selectedText().replace("\u2029", "\n") for mark in reversed(marks)]


def _name(widget):
    text = widget.text().replace("&", "") if isinstance(widget, QAbstractButton) else ""
    return (widget.accessibleName() or text) if widget else ""
