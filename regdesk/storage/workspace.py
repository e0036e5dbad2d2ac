"""An open workspace: one process holds it, and one thread at a time writes to it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, update

from regdesk.domain.errors import UserError
from regdesk.domain.messages import WorkspaceProblem
from regdesk.domain.progress import Progress, silent
from regdesk.storage import journal, migrations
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
from regdesk.storage.schema import imports
from regdesk.storage.sqlite import database

RUNNING, FINISHED, STOPPED = "running", "finished", "stopped"
RESTORED_THROUGH = "restored_through"  # The last report that came from a backup.


class Workspace:
    def __init__(self, folder: Path, secret: Secret) -> None:
        self.folder, self.secret = folder, secret
        self._writer = threading.Lock()
        with ExitStack() as opening:
            opening.enter_context(locked(folder))
            self.engine = database.open_engine(folder / DATABASE_FILE, secret.database_key)
            opening.callback(self.engine.dispose)
            # A connection drops its cache when another one writes, so the same one always writes.
            self._writing = database.open_engine(folder / DATABASE_FILE, secret.database_key)
            opening.callback(self._writing.dispose)
            self._bring_up_to_date()
            self.close = opening.pop_all().close

    @classmethod
    def create(cls, folder: Path, passphrase: str = "", throwaway: bool = False) -> Self:
        """A throwaway's key is kept nowhere, so nothing can read it once it is closed."""
        secret = Secret.new()
        with new_folder(folder) as staged, database.plain_failures():
            (KeyFile(secret.name) if throwaway else KeyFile.keeping(secret, passphrase)).write(staged)
            engine = database.open_engine(staged / DATABASE_FILE, secret.database_key)
            try:
                with engine.begin() as db:
                    migrations.create(db)
                    journal.record(db, "created")
            finally:
                engine.dispose()
        return cls(folder, secret)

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
            with workspace._finishing_opening() as db, folder_errors(folder):
                journal.record(db, "opened with the recovery key", "New passphrase set" * bool(credentials.passphrase))
                key_file.after_unlocking(secret, credentials).write(folder)
        return workspace

    @classmethod
    def restore(cls, backup: Path, folder: Path, credentials: Credentials, progress: Progress = silent) -> Self:
        workspace = cls(folder, restore_backup(backup, folder, credentials, progress))
        with workspace._finishing_opening() as db:
            journal.remember_backup(db, backup)
            journal.set_setting(db, RESTORED_THROUGH, journal.last_report(db))
            journal.record(db, "restored")
        return workspace

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees one moment, whatever is written meanwhile."""
        with database.plain_failures(), self.engine.connect() as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._writer, database.plain_failures(), self._writing.begin() as db:
            yield db

    def back_up(self, path: Path, progress: Progress = silent) -> None:
        if path.exists():
            raise UserError(WorkspaceProblem.BACKUP_EXISTS(file=path.name))
        write_backup(self.folder, self.secret, path, progress)
        with self.writing() as db:
            journal.remember_backup(db, path)
            journal.record(db, "backed up")

    def reveal_recovery_key(self) -> str:
        with self.writing() as db:
            journal.record(db, "recovery key shown")
        return self.secret.recovery_key

    def drop_old_pages(self, look: Callable[[], object] = bool) -> bool:
        with self._writer:
            return database.drop_old_pages(self.folder / DATABASE_FILE, self.secret.database_key, look)

    @contextmanager
    def _finishing_opening(self) -> Iterator[Connection]:
        """Lets go of the workspace if this write fails, since no caller holds it yet."""
        with ExitStack() as failing:
            failing.callback(self.close)
            with self.writing() as db:
                yield db
            failing.pop_all()

    def _bring_up_to_date(self) -> None:
        with self.reading() as db:
            found = database.stored_format(db)
        if found > migrations.current_format():
            raise UserError(WorkspaceProblem.NEWER_WORKSPACE())
        if found < 1:
            raise UserError(WorkspaceProblem.DAMAGED_WORKSPACE())
        if found < migrations.current_format():
            safety_copy = self.folder / f"before-upgrade-from-format-{found}{BACKUP_SUFFIX}"
            write_backup(self.folder, self.secret, safety_copy)
            with self.writing() as db:
                migrations.migrate(db)
                journal.remember_backup(db, safety_copy)
                journal.record(db, "upgraded", f"From format {found} to {migrations.current_format()}")
        with suppress(UserError), self.writing() as db:  # On a full disk, it can still be read.
            db.execute(update(imports).where(imports.c.state == RUNNING).values(state=STOPPED))
