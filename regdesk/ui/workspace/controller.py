"""The actions of the Workspace menu: opening, creating, unlocking, backing up and restoring a workspace."""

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
from regdesk.ui import erasing
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.workspace import key_dialogs

_BACKUP_FILTERS = [f"regdesk backup (*{BACKUP_SUFFIX})"]
_RESTORED = (
    "From now on, regdesk opens this copy. It lacks whatever was done after the backup was made. "
    "If a nightly job names its workspace with -w, have that changed.\n\n"
    "Your earlier workspace is unchanged in {earlier}. To go back to it, choose Workspace, Open."
)
_WRONG_PASSPHRASE = "That passphrase does not open it. Try again, or use the recovery key."


def _do_nothing() -> None:
    pass


class WorkspaceController:
    """Runs the dialogs and jobs that change which workspace is open.

    `folder` is the user's own workspace, which may not exist yet. It stays the same during practice with the samples.
    """

    def __init__(self, window: QWidget, session: Session, settings: QSettings, folder: Path | None) -> None:
        self._window, self._session, self._settings = window, session, settings
        self.folder = (folder or Path(str(self._settings.value(LAST_OPENED, default_folder())))).resolve()

    def open_current(self) -> None:
        """Opens the workspace in `folder`, if there is one. A new one is made only by `require_workspace`."""
        if not self._session.check_idle():
            return
        if holds_workspace(self.folder):
            self._open(self.folder, _do_nothing)
        else:
            self._session.switch_workspace(lambda: None, _do_nothing, None)
            if self._settings.value(LAST_OPENED) == str(self.folder):
                advice = "Open it where it is now, or restore a backup. Importing reports would start an empty one."
                dialogs.show_message(
                    self._window, "The workspace is gone", f"It was last in {self.folder}. {advice}", "warning"
                )

    def require_workspace(self, on_opened: Callable[[], Any]) -> None:
        """Calls `on_opened` once the user's own workspace is open, opening or creating it if need be."""
        if self._session.workspace and not self._session.is_practice:
            on_opened()
        else:
            self._open(self.folder, on_opened)

    def choose_folder(self) -> None:
        """Asks for a folder, and opens the workspace in it or creates one there."""

        def on_chosen(folder: Path) -> None:
            if self._session.is_practice or not self._session.workspace or folder.resolve() != self.folder:
                self._open(folder, _do_nothing)

        if self._session.check_idle():
            dialogs.choose_folder(self._window, "Choose a workspace, or an empty folder for a new one", on_chosen)

    def back_up(self) -> None:
        def on_chosen(path: Path) -> None:
            saved = f"Saved and checked {path}"
            self._session.run_long(
                "Backing up",
                lambda workspace, progress: workspace.back_up(path, progress),
                lambda _: self._session.status_message.emit(saved),
            )

        if self._session.check_idle():
            dialogs.choose_destination(self._window, "Save a backup", backup_name(), on_chosen, _BACKUP_FILTERS)

    def restore(self) -> None:
        """Asks for a backup, restores it into a new folder, and switches to that copy."""

        def on_chosen(backup: Path) -> None:
            default = default_folder()
            folder = (
                default.with_name(f"{RESTORED_PREFIX}{datetime.now():%Y%m%d-%H%M%S}") if default.exists() else default
            )
            self._open_with_credentials(
                lambda credentials: Workspace.restore(backup, folder, credentials),
                lambda: erasing.check_restored(self._window, self._session, on_restored),
            )

        def on_restored() -> None:
            self._session.status_message.emit(f"Checked and restored to {self.folder}")
            if previous_folder != self.folder and holds_workspace(previous_folder):
                dialogs.show_message(
                    self._window, "You are now in the restored copy", _RESTORED.format(earlier=previous_folder)
                )

        previous_folder = self.folder
        if self._session.check_idle():
            dialogs.choose_file(self._window, "Choose a backup", on_chosen, _BACKUP_FILTERS)

    def show_recovery_key(self) -> None:
        self._session.write(
            Workspace.reveal_recovery_key, lambda key: key_dialogs.show_recovery_key(self._window, key, self.folder)
        )

    def _open(self, folder: Path, on_opened: Callable[[], Any]) -> None:
        def on_created() -> None:
            self.show_recovery_key()
            on_opened()

        if holds_workspace(folder):
            self._open_with_credentials(lambda credentials: Workspace.open(folder, credentials), on_opened)
        else:
            self._open_with_credentials(
                lambda credentials: Workspace.create(folder, credentials.passphrase), on_created
            )

    def _open_with_credentials(
        self,
        open_workspace: Callable[[Credentials], Workspace],
        on_opened: Callable[[], Any],
        typed_credentials: Credentials | None = None,
    ) -> None:
        """Switches to `open_workspace(credentials)`. If that needs a passphrase, asks for it and tries again."""

        def remember_folder() -> None:
            if self._session.workspace:
                self.folder = self._session.workspace.folder.resolve()
                self._settings.setValue(LAST_OPENED, str(self.folder))
                self._settings.sync()
            on_opened()

        def on_error(error: Exception) -> None:
            def retry(credentials: Credentials) -> None:
                self._open_with_credentials(open_workspace, on_opened, credentials)

            if isinstance(error, WorkspaceLockedError):
                error_text = (
                    "" if not typed_credentials else str(error) if typed_credentials.recovery_key else _WRONG_PASSPHRASE
                )
                key_dialogs.ask_to_unlock(self._window, error_text, retry)
            elif isinstance(error, NoKeyringError):
                key_dialogs.ask_for_new_passphrase(self._window, retry)
            else:
                self._session.jobs.failed.emit(error)

        self._session.switch_workspace(
            lambda: open_workspace(typed_credentials or Credentials.from_environment()), remember_folder, on_error
        )
