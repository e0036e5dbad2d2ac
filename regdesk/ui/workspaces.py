"""Opening, creating, unlocking, backing up and restoring workspaces, as the user meets them."""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QFontDatabase, QTextDocument
from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QWidget

from regdesk.home import data_folder
from regdesk.store.backup import BACKUP_SUFFIX, backup_name
from regdesk.store.keys import SHORTEST_PASSPHRASE, Credentials, Locked, NoKeyring
from regdesk.store.location import default_folder, holds_workspace
from regdesk.store.workspace import Workspace
from regdesk.ui import dialogs
from regdesk.ui.desk import Desk
from regdesk.ui.widgets.basics import Part, label

_BACKUPS = [f"regdesk backup (*{BACKUP_SUFFIX})"]
_LAST_OPENED = "workspace"
_WRONG_PASSPHRASE = "That passphrase does not open it. Try again, or use the recovery key."
_KEY_ADVICE = (
    "Your reports and decisions are encrypted. If this PC or your account is lost, this key is the only way to open "
    "the workspace and its backups. Print it and lock it away: whoever has it and a backup can read every report."
)


def _nothing() -> None:
    pass


class Workspaces:
    def __init__(self, window: QWidget, desk: Desk, folder: Path | None) -> None:
        self._window, self._desk = window, desk
        self._settings = QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat, window)
        self.folder = (folder or Path(str(self._settings.value(_LAST_OPENED, default_folder())))).resolve()

    def open_usual(self) -> None:
        """A workspace is made only when there is something to put in it."""
        if not self._desk.is_free():
            return
        if holds_workspace(self.folder):
            self._open(self.folder, _nothing)
        else:
            self._desk.switch(lambda: None, _nothing, None)
            if self._settings.value(_LAST_OPENED) == str(self.folder):
                advice = "Open it where it is now, or restore a backup. Importing reports would start an empty one."
                dialogs.tell(self._window, "The workspace is gone", f"It was last in {self.folder}. {advice}")

    def ensure_real(self, then: Callable[[], Any]) -> None:
        if self._desk.workspace and not self._desk.practising:
            then()
        else:
            self._open(self.folder, then)

    def choose(self) -> None:
        def chosen(folder: Path) -> None:
            if self._desk.practising or not self._desk.workspace or folder.resolve() != self.folder:
                self._open(folder, _nothing)

        if self._desk.is_free():
            dialogs.choose_folder(self._window, "Choose a workspace, or an empty folder for a new one", chosen)

    def back_up(self) -> None:
        def chosen(path: Path) -> None:
            saved = f"Saved and checked {path}"
            self._desk.run_long(
                "Backing up", lambda store, _: store.back_up(path), lambda _: self._desk.said.emit(saved)
            )

        if self._desk.is_free():
            dialogs.choose_destination(self._window, "Save a backup", backup_name(), chosen, _BACKUPS)

    def restore(self) -> None:
        def chosen(backup: Path) -> None:
            usual = default_folder()
            folder = usual.with_name(f"restored-{datetime.now():%Y%m%d-%H%M%S}") if usual.exists() else usual
            said = f"Checked and restored to {folder}"
            self._attempt(lambda given: Workspace.restore(backup, folder, given), lambda: self._desk.said.emit(said))

        if self._desk.is_free():
            dialogs.choose_file(self._window, "Choose a backup", chosen, _BACKUPS)

    def show_recovery_key(self) -> None:
        self._desk.write(Workspace.reveal_recovery_key, self._show_key)

    def _open(self, folder: Path, then: Callable[[], Any]) -> None:
        def created() -> None:
            self.show_recovery_key()
            then()

        if holds_workspace(folder):
            self._attempt(lambda given: Workspace.open(folder, given), then)
        else:
            self._attempt(lambda given: Workspace.create(folder, given.passphrase), created)

    def _attempt(
        self, opening: Callable[[Credentials], Workspace], then: Callable[[], Any], typed: Credentials | None = None
    ) -> None:
        def opened() -> None:
            if self._desk.workspace:
                self.folder = self._desk.workspace.folder.resolve()
                self._settings.setValue(_LAST_OPENED, str(self.folder))
                self._settings.sync()
            then()

        def refused(error: Exception) -> None:
            def retry(credentials: Credentials) -> None:
                self._attempt(opening, then, credentials)

            if isinstance(error, Locked):
                self._ask_for_key("" if not typed else str(error) if typed.recovery_key else _WRONG_PASSPHRASE, retry)
            elif isinstance(error, NoKeyring):
                self._ask_for_new_passphrase(retry)
            else:
                self._desk.jobs.failed.emit(error)

        self._desk.switch(lambda: opening(typed or Credentials.from_environment()), opened, refused)

    def _ask_for_key(self, complaint: str, given: Callable[[Credentials], None]) -> None:
        passphrase, key = dialogs.text_box("Passphrase", secret=True), dialogs.text_box("Recovery key")
        form = QFormLayout()
        form.addRow("&Passphrase", passphrase)
        form.addRow("&Recovery key", key)
        advice = "Type its passphrase, or its printed recovery key. With both, the passphrase becomes the new one "
        advice += f"(at least {SHORTEST_PASSPHRASE} characters)."
        parts: list[Part] = [label(complaint or advice, "attention" if complaint else "", wrap=True), form]

        def accepted() -> None:
            given(Credentials(passphrase.text(), key.text().strip()))

        dialog = dialogs.Dialog(self._window, "This workspace is locked", parts, "Unlock", accepted)
        dialogs.enable_when(
            dialog,
            lambda: len(passphrase.text()) >= SHORTEST_PASSPHRASE if passphrase.text() else bool(key.text()),
            passphrase,
            key,
        )

    def _ask_for_new_passphrase(self, given: Callable[[Credentials], None]) -> None:
        first, again = (dialogs.text_box(name, secret=True) for name in ("Passphrase", "Passphrase again"))
        form = QFormLayout()
        form.addRow("&Passphrase", first)
        form.addRow("&Again", again)
        advice = "regdesk encrypts your reports, and this PC has no keyring for the key. "
        advice += f"Use at least {SHORTEST_PASSPHRASE} characters."
        parts: list[Part] = [label(advice, wrap=True), form]
        dialog = dialogs.Dialog(
            self._window, "Choose a passphrase", parts, "Go on", lambda: given(Credentials(first.text()))
        )
        dialogs.enable_when(
            dialog, lambda: len(first.text()) >= SHORTEST_PASSPHRASE and first.text() == again.text(), first, again
        )

    def _show_key(self, key: str) -> None:
        shown = label(key)
        shown.setObjectName("recovery key")
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSize(13)
        shown.setFont(font)
        shown.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        later = label("You can see it again under Workspace, Recovery key.", "quiet")
        dialog = dialogs.Dialog(
            self._window, "Your recovery key", [label(_KEY_ADVICE, wrap=True), shown, later], "Done"
        )
        printing = dialog.buttons.addButton("&Print…", QDialogButtonBox.ButtonRole.ActionRole)
        printing.clicked.connect(lambda: self._print_key(dialog, key))

    def _print_key(self, parent: QWidget, key: str) -> None:
        from PySide6.QtPrintSupport import QPrintDialog, QPrinter

        printer, page = QPrinter(), QTextDocument()
        page.setPlainText(
            f"regdesk recovery key\n\n{key}\n\nWorkspace: {self.folder}\nPrinted: {date.today()}\n\n{_KEY_ADVICE}"
        )
        if QPrintDialog(printer, parent).exec():
            page.print_(printer)
