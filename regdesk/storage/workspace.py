"""A workspace in a folder of this PC: creating, opening, upgrading and backing it up, and its transactions."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from regdesk.domain.errors import UserError
from regdesk.domain.messages import WorkspaceProblem
from regdesk.domain.progress import Progress, silent
from regdesk.storage import migrations
from regdesk.storage.backup import BACKUP_SUFFIX, restore_backup, write_backup
from regdesk.storage.keys import Credentials, KeyFile, Secret, WorkspaceLockedError
from regdesk.storage.location import (
    DATABASE_FILE,
    folder_errors,
    holds_workspace,
    locked,
    new_folder,
    refuse_network_drive,
)
from regdesk.storage.repositories import Repositories
from regdesk.storage.sqlite import database
from regdesk.storage.sqlite.dialect import SqliteDialect
from regdesk.storage.upgrade_identities import FIRST_FORMAT_WITH_PATIENTS, fill_identities

_DIALECT = SqliteDialect()


class Workspace:
    """One process holds it until `close`. Any of that process's threads may read and write."""

    def __init__(self, folder: Path, secret: Secret, is_throwaway: bool = False) -> None:
        self.folder, self.secret, self.is_throwaway = folder, secret, is_throwaway
        self._write_lock = threading.Lock()  # A thread would wait for SQLite's own lock only until a timeout.
        with ExitStack() as opening:
            opening.enter_context(locked(folder))
            self.engine = database.open_engine(folder / DATABASE_FILE, secret.database_key)
            opening.callback(self.engine.dispose)
            # A connection drops its cache when another one writes, so the same one always writes.
            self._writer = database.open_engine(folder / DATABASE_FILE, secret.database_key, "BEGIN IMMEDIATE")
            opening.callback(self._writer.dispose)
            self._bring_up_to_date()
            self.close = opening.pop_all().close

    @classmethod
    def create(cls, folder: Path, passphrase: str = "", throwaway: bool = False) -> Self:
        """With no `passphrase`, the key goes into the keyring. A throwaway's is kept nowhere, and dies with it."""
        secret = Secret.new()
        with new_folder(folder) as staged, database.user_errors():
            (KeyFile(secret.name) if throwaway else KeyFile.keeping(secret, passphrase)).write(staged)
            engine = database.open_engine(staged / DATABASE_FILE, secret.database_key)
            try:
                with engine.begin() as db:
                    migrations.create(db)
                    database.store_format(db, migrations.CURRENT_FORMAT)
                    Repositories(db, _DIALECT).log.record("created")
            finally:
                engine.dispose()
        return cls(folder, secret, throwaway)

    @classmethod
    def open(cls, folder: Path, credentials: Credentials) -> Self:
        if not holds_workspace(folder):
            raise UserError(WorkspaceProblem.NO_WORKSPACE(folder=folder))
        refuse_network_drive(folder)
        key_file = KeyFile.read(folder)
        secret = key_file.unlock(credentials)
        if not key_file.name and not database.is_intact(folder / DATABASE_FILE, secret.database_key):
            raise WorkspaceLockedError(WorkspaceProblem.RECOVERY_KEY_DOES_NOT_OPEN())
        workspace = cls(folder, secret)
        if credentials.recovery_key:
            with workspace._finishing_opening() as store, folder_errors(folder):
                store.log.record("opened with the recovery key", "New passphrase set" * bool(credentials.passphrase))
                key_file.after_unlocking(secret, credentials).write(folder)
        return workspace

    @classmethod
    def restore(cls, backup: Path, folder: Path, credentials: Credentials, progress: Progress = silent) -> Self:
        workspace = cls(folder, restore_backup(backup, folder, credentials, progress))
        with workspace._finishing_opening() as store:
            store.backups.add(backup)
            store.settings.set_restored_through(store.reports.last_key())
            store.log.record("restored")
        return workspace

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    @contextmanager
    def reading(self) -> Iterator[Repositories]:
        """A transaction that sees one moment, whatever is written meanwhile."""
        with database.user_errors(), self.engine.connect() as db:
            yield Repositories(db, _DIALECT)

    @contextmanager
    def writing(self) -> Iterator[Repositories]:
        """A transaction that is on the disk whole when the block ends, or not at all if the block raises.

        Such transactions run one after another, so what one reads holds until it ends. Anything that was read in an
        earlier transaction may have changed since.
        """
        with self._write_lock, database.user_errors(), self._writer.begin() as db:
            yield Repositories(db, _DIALECT)

    def back_up(self, path: Path, progress: Progress = silent) -> None:
        """Writes a checked, encrypted copy to a new file. Work can go on meanwhile."""
        if path.exists():
            raise UserError(WorkspaceProblem.BACKUP_EXISTS(file=path.name))
        write_backup(self.folder, self.secret, path, progress)
        with self.writing() as store:
            store.backups.add(path)
            store.log.record("backed up")

    def reveal_recovery_key(self) -> str:
        with self.writing() as store:
            store.log.record("recovery key shown")
        return self.secret.recovery_key

    def overwrite_deleted_data(self, check_cancelled: Callable[[], object] = bool) -> bool:
        """Rewrites the file, so that nothing erased lingers in it. Returns whether that could be finished."""
        with self._write_lock:
            return database.overwrite_deleted_data(
                self.folder / DATABASE_FILE, self.secret.database_key, check_cancelled
            )

    @contextmanager
    def _finishing_opening(self) -> Iterator[Repositories]:
        """Lets go of the workspace if this write fails, since no caller holds it yet."""
        with ExitStack() as failing:
            failing.callback(self.close)
            with self.writing() as store:
                yield store
            failing.pop_all()

    def _bring_up_to_date(self) -> None:
        with database.user_errors(), self.engine.connect() as db:
            found = database.stored_format(db)
        if found > migrations.CURRENT_FORMAT:
            raise UserError(WorkspaceProblem.NEWER_WORKSPACE())
        if found < 1:
            raise UserError(WorkspaceProblem.DAMAGED_WORKSPACE())
        if found < migrations.CURRENT_FORMAT:
            self._upgrade(found)
        with suppress(UserError), self.writing() as store:  # On a full disk, it can still be read.
            store.imports.mark_running_as_stopped()  # This process has only just taken the folder's lock.

    def _upgrade(self, found_format: int) -> None:
        safety_copy = self.folder / f"before-upgrade-from-format-{found_format}{BACKUP_SUFFIX}"
        write_backup(self.folder, self.secret, safety_copy)
        with database.user_errors(), self._writer.begin() as db:
            migrations.upgrade(db, found_format)
            database.store_format(db, migrations.CURRENT_FORMAT)
            if found_format < FIRST_FORMAT_WITH_PATIENTS:
                fill_identities(db, _DIALECT)
            store = Repositories(db, _DIALECT)
            store.backups.add(safety_copy)
            store.log.record("upgraded", f"From format {found_format} to {migrations.CURRENT_FORMAT}")
