"""The Help menu: the manual, the self-test, and About."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QFontDatabase, QKeySequence
from PySide6.QtWidgets import QDialogButtonBox, QMenu, QPlainTextEdit, QWidget

from regdesk import __version__
from regdesk.atomic_file import staged_file
from regdesk.ui.jobs import Worker
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import label
from regdesk.ui.widgets.page import Page

if TYPE_CHECKING:
    from regdesk.services.self_test.runner import SelfTestRecord
    from regdesk.ui.help.manual_window import ManualWindow

PAGE_TOPICS = {  # By the title of each of the window's pages.
    "Import": "/docs/daily-work.md#import",
    "Review": "/docs/daily-work.md#review",
    "Reports": "/docs/daily-work.md#reports",
    "Patients": "/docs/daily-work.md#patients",
    "Quality": "/docs/quality.md",
    "Models": "/docs/models.md",
}
TEACHING_TOPIC = "/docs/teaching.md#in-the-window"
_ABOUT = (
    "Sorts pathology reports by tumor group and spots metastasis, on this PC alone. It is an aid for cancer "
    "registrars, and not for the care of patients.\n\nIt is under the Apache License 2.0, with no warranty. It uses "
    "Qt, under the LGPL 3.0, and other libraries under their own licences."
)
_ACTION_ROLE = QDialogButtonBox.ButtonRole.ActionRole


class HelpMenu:
    """Fills `menu` with the Help actions. `current_page` returns the page on screen, whose topic F1 opens."""

    def __init__(self, window: QWidget, menu: QMenu, session: Session, current_page: Callable[[], Page]) -> None:
        self._window, self._session, self._current_page = window, session, current_page
        self.manual: ManualWindow | None = None
        menu.addAction("&Help for this page", self._help_for_page).setShortcut(QKeySequence("F1"))
        menu.addAction("&Manual", lambda: self.open_manual())
        menu.addSeparator()
        menu.addAction("Run the &self-test", self._run_self_test)
        menu.addSeparator()
        menu.addAction("&About regdesk", self._show_about)

    def open_manual(self, location: str = "") -> None:
        """Shows the manual at `location`, or at its first chapter."""
        from regdesk.ui.help.manual import chapter_paths
        from regdesk.ui.help.manual_window import ManualWindow

        if not self.manual:
            self.manual = ManualWindow()
            self._window.destroyed.connect(self.manual.deleteLater)
        self.manual.open_at(location or chapter_paths()[0])

    def _help_for_page(self) -> None:
        page = self._current_page()
        self.open_manual(TEACHING_TOPIC if getattr(page, "wizard", None) else PAGE_TOPICS[page.title])

    def _show_about(self) -> None:
        from regdesk.ui.help.manual import LICENSE, NOTICES

        buttons = dialogs.show_message(self._window, f"regdesk {__version__}", _ABOUT).buttons
        for text, location in (("&Licence", LICENSE), ("&Third-party notices", NOTICES)):
            buttons.addButton(text, _ACTION_ROLE).clicked.connect(
                lambda _=False, location=location: self.open_manual(location)
            )

    def _run_self_test(self) -> None:
        from regdesk.services.self_test.runner import run_self_test

        if self._session.check_idle():
            self._session.jobs.run_long("Self-test", run_self_test, self._show_record)

    def _show_record(self, record: "SelfTestRecord") -> None:
        def save(path: Path) -> None:
            def write() -> None:
                with staged_file(path) as staged:
                    staged.write_text(f"{record.text}\n", encoding="ascii")

            self._session.jobs.run(Worker.LISTS, write, lambda _: self._session.status_message.emit(f"Saved in {path}"))

        text = QPlainTextEdit(record.text, readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        text.setAccessibleName("Record of the self-test")
        text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        text.setMinimumSize(min(text.fontMetrics().horizontalAdvance("0" * 104), 800), 280)
        title = "The self-test passed" if record.passed else "The self-test failed"
        advice = "This record holds no patient data. " + ("IT may keep it." if record.passed else "Send it to IT.")
        dialog = dialogs.Dialog(self._window, title, [label(advice, wrap=True), text], "Close")
        dialog.buttons.addButton("&Save…", _ACTION_ROLE).clicked.connect(
            lambda: dialogs.choose_destination(dialog, "Save the record", "self-test.txt", save, ["Text file (*.txt)"])
        )
