"""Opening, creating, unlocking, backing up and restoring workspaces, as the user meets them."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QWidget

from regdesk.paths import LAST_OPENED, RESTORED_PREFIX
from regdesk.storage.backup import BACKUP_SUFFIX, backup_name
from regdesk.storage.keys import Credentials, NoKeyringError, WorkspaceLockedError
from regdesk.storage.location import default_folder, holds_workspace
from regdesk.storage.workspace import Workspace
from regdesk.ui import dialogs
from regdesk.ui.session import Session
from regdesk.ui.workspace import key_dialogs

_BACKUPS = [f"regdesk backup (*{BACKUP_SUFFIX})"]
_RESTORED = (
    "From now on, regdesk opens this copy. It lacks whatever was done after the backup was made. "
    "If a nightly job names its workspace with -w, have that changed.\n\n"
    "Your earlier workspace is unchanged in {earlier}. To go back to it, choose Workspace, Open."
)
_WRONG_PASSPHRASE = "That passphrase does not open it. Try again, or use the recovery key."


def _nothing() -> None:
    pass


class Workspaces:
    def __init__(self, window: QWidget, session: Session, settings: QSettings, folder: Path | None) -> None:
        self._window, self._session, self._settings = window, session, settings
        self.folder = (folder or Path(str(self._settings.value(LAST_OPENED, default_folder())))).resolve()

    def open_usual(self) -> None:
        """A workspace is made only when there is something to put in it."""
        if not self._session.is_free():
            return
        if holds_workspace(self.folder):
            self._open(self.folder, _nothing)
        else:
            self._session.switch(lambda: None, _nothing, None)
            if self._settings.value(LAST_OPENED) == str(self.folder):
                advice = "Open it where it is now, or restore a backup. Importing reports would start an empty one."
                dialogs.tell(
                    self._window, "The workspace is gone", f"It was last in {self.folder}. {advice}", "warning"
                )

    def ensure_real(self, then: Callable[[], Any]) -> None:
        if self._session.workspace and not self._session.practising:
            then()
        else:
            self._open(self.folder, then)

    def choose(self) -> None:
        def chosen(folder: Path) -> None:
            if self._session.practising or not self._session.workspace or folder.resolve() != self.folder:
                self._open(folder, _nothing)

        if self._session.is_free():
            dialogs.choose_folder(self._window, "Choose a workspace, or an empty folder for a new one", chosen)

    def back_up(self) -> None:
        def chosen(path: Path) -> None:
            saved = f"Saved and checked {path}"
            self._session.run_long(
                "Backing up",
                lambda store, progress: store.back_up(path, progress),
                lambda _: self._session.said.emit(saved),
            )

        if self._session.is_free():
            dialogs.choose_destination(self._window, "Save a backup", backup_name(), chosen, _BACKUPS)

    def restore(self) -> None:
        def chosen(backup: Path) -> None:
            usual = default_folder()
            folder = usual.with_name(f"{RESTORED_PREFIX}{datetime.now():%Y%m%d-%H%M%S}") if usual.exists() else usual
            self._attempt(lambda given: Workspace.restore(backup, folder, given), restored)

        def restored() -> None:
            self._session.said.emit(f"Checked and restored to {self.folder}")
            if earlier != self.folder and holds_workspace(earlier):
                dialogs.tell(self._window, "You are now in the restored copy", _RESTORED.format(earlier=earlier))

        earlier = self.folder
        if self._session.is_free():
            dialogs.choose_file(self._window, "Choose a backup", chosen, _BACKUPS)

    def show_recovery_key(self) -> None:
        self._session.write(
            Workspace.reveal_recovery_key, lambda key: key_dialogs.show_recovery_key(self._window, key, self.folder)
        )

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
            if self._session.workspace:
                self.folder = self._session.workspace.folder.resolve()
                self._settings.setValue(LAST_OPENED, str(self.folder))
                self._settings.sync()
            then()

        def refused(error: Exception) -> None:
            def retry(credentials: Credentials) -> None:
                self._attempt(opening, then, credentials)

            if isinstance(error, WorkspaceLockedError):
                complaint = "" if not typed else str(error) if typed.recovery_key else _WRONG_PASSPHRASE
                key_dialogs.ask_to_unlock(self._window, complaint, retry)
            elif isinstance(error, NoKeyringError):
                key_dialogs.ask_for_new_passphrase(self._window, retry)
            else:
                self._session.jobs.failed.emit(error)

        self._session.switch(lambda: opening(typed or Credentials.from_environment()), opened, refused)
