"""Drives the real window with keys and clicks, and reads what it shows."""

import threading
import time
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QTableView,
    QWidget,
)

from regdesk.domain.filter import Filter
from regdesk.services.review.browsing import report_page
from tests.intake.files import write_csv
from tests.ui.sample_reports import HEADERS


class WindowDriver:
    """Acts as a user of `window`. Each action waits for the background jobs. Test files are written to `folder`."""

    def __init__(self, window, folder):
        self.window, self.folder = window, folder
        window.show()
        self.wait()

    @property
    def dialog(self):
        return QApplication.activeModalWidget()

    @property
    def front_window(self):
        """The open modal dialog, or else the main window."""
        return self.dialog or self.window

    @property
    def status_text(self):
        return self.window.status.message.text()

    @property
    def report_title(self):
        """The title of the report that the current page shows."""
        return self.window.page.pane.title.text()

    def visible_text(self):
        """The text of every visible label and button in the front window, one to a line."""
        widgets = (
            each for each in self.front_window.findChildren(QWidget) if isinstance(each, QLabel | QAbstractButton)
        )
        return "\n".join(each.text() for each in widgets if each.isVisible())

    def wait(self, until=None, seconds=20):
        """Processes events until `until()` is true or, by default, until no background job is pending."""
        deadline, idle_rounds = time.monotonic() + seconds, 0
        while idle_rounds < 3:
            assert time.monotonic() < deadline, "The window never became idle"
            if QApplication.activeWindow() is not self.front_window and not QApplication.activePopupWidget():
                self.front_window.activateWindow()  # A window manager's job.
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            idle_rounds = idle_rounds + 1 if (until() if until else not self.window.session.jobs.pending) else 0
            time.sleep(seconds / 20_000)

    def press_without_waiting(self, *keys):
        """Presses keys faster than the window can respond to them."""
        for key in keys:
            pressed = QKeySequence(key)[0]
            QTest.keyClick(QApplication.focusWidget() or self.front_window, pressed.key(), pressed.keyboardModifiers())

    def press(self, *keys):
        for key in keys:
            self.press_without_waiting(key)
            if key.startswith("Alt+"):  # Qt shows the button held down for a moment before it acts.
                self.wait(lambda: not any(each.isDown() for each in self.window.findChildren(QPushButton)))
            self.wait()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)
        self.wait()

    def tab_to(self, name):
        """Presses Tab until the focus is on the control whose name starts with `name`."""
        for _ in range(60):
            if _accessible_name(QApplication.focusWidget()).startswith(name):
                return
            self.press_without_waiting("Tab")
        raise AssertionError(f"Tab never reaches {name}")

    def choose_file(self, path):
        """Types `path` into the open file dialog and accepts it. Returns `path`."""
        assert isinstance(self.dialog, QFileDialog)
        self.press_without_waiting("Ctrl+A")
        self.type(str(path))
        if popup := QApplication.activePopupWidget():
            popup.hide()  # The list of completions.
        self.press("Return")
        return path

    def find(self, name, kind=QWidget):
        """The first visible widget of this class whose accessible name or text starts with `name`."""
        return next(
            each
            for each in self.front_window.findChildren(kind)
            if each.isVisible() and _accessible_name(each).startswith(name)
        )

    def click(self, name):
        self.click_on(self.find(name, QAbstractButton), QPoint(8, 8))

    def click_on(self, widget, point):
        """Clicks through the top-level window, so that the focus moves as it does under a real mouse."""
        top = widget.window()
        QTest.mouseClick(top.windowHandle(), Qt.MouseButton.LeftButton, pos=widget.mapTo(top, point))
        self.wait()

    def choose(self, name, entry):
        """Picks the item that starts with `entry` in the combo box `name`."""
        box = self.find(name, QComboBox)
        self.click_on(box, QPoint(8, 8))
        box.view().setCurrentIndex(box.model().index(box.findText(entry, Qt.MatchFlag.MatchStartsWith), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.wait()

    def drop(self, *paths):
        """Drops files on the window, and returns the action that the file manager would be told to take."""
        mime_data = QMimeData()
        mime_data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        drag_arguments = (Qt.DropAction.MoveAction | Qt.DropAction.CopyAction, mime_data, Qt.MouseButton.LeftButton)
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPoint(300, 300), *drag_arguments, Qt.KeyboardModifier.ShiftModifier)
            QApplication.sendEvent(self.window, event)
        self.wait()
        return event.dropAction()

    def write_csv(self, rows, name="reports.csv", headers=HEADERS):
        write_csv(self.folder / name, [headers, *rows])
        return self.folder / name

    def import_reports(self, rows, headers=HEADERS):
        """Imports the rows as a CSV file, accepting the guessed columns."""
        self.drop(self.write_csv(rows, headers=headers))
        self.press("Return")
        if "Your recovery key" in self.visible_text():
            self.press("Return")
        assert not self.dialog, self.visible_text()

    def stored_results(self):
        """The newest hundred results, by report id."""
        return {each.report.report_id: each for each in report_page(self.window.session.workspace, Filter(), None).rows}

    def decisions(self):
        """The set of decided codes of each report that has any, by report id."""
        codes_by_report = {
            name: {answer.decision.code for answer in result.answers.values() if answer.decision}
            for name, result in self.stored_results().items()
        }
        return {name: codes for name, codes in codes_by_report.items() if codes}

    @contextmanager
    def blocked(self, worker):
        """Keeps a worker's jobs waiting inside the `with` block, as a slow disk would."""
        release = threading.Event()
        self.window.session.jobs.run(worker, release.wait, lambda _: None)
        try:
            yield
        finally:
            release.set()
        self.wait()


def table_rows(table):
    """The text of each cell, as a list of rows."""
    model = table.model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())] for row in range(model.rowCount())
    ]


def highlighted_passages(text):
    """The evidence that a `ReportTextView` highlights, in the order of the tasks."""
    selections = text.extraSelections()  # Their cursors last only as long as they do.
    return [selection.cursor.selectedText().replace("\u2029", "\n") for selection in reversed(selections)]


def _accessible_name(widget):
    text = widget.text().replace("&", "") if isinstance(widget, QAbstractButton) else ""
    return (widget.accessibleName() or text) if widget else ""


def all_widget_text(window):
    """The text of every label, field and table in `window`, hidden ones included."""
    texts = [each.text() for kind in (QLabel, QLineEdit) for each in window.findChildren(kind)]
    texts += [each.toPlainText() for each in window.findChildren(QPlainTextEdit)]
    return "\n".join(texts + [str(table_rows(table)) for table in window.findChildren(QTableView)])


def visit_every_page(user):
    user.press("Ctrl+1", "Ctrl+2", "Ctrl+3", "Ctrl+5", "Ctrl+4")
