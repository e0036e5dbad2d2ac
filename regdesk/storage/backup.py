"""A backup is one ZIP file: the key file and a checked copy of the database, which stays encrypted."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import IO
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from regdesk.atomic_file import staged_file
from regdesk.domain.errors import UserError
from regdesk.domain.messages import WorkspaceProblem
from regdesk.domain.progress import Progress, part, silent
from regdesk.storage.keys import KEY_FILE, Credentials, KeyFile, Secret
from regdesk.storage.location import DATABASE_FILE, new_folder, scratch_folder
from regdesk.storage.sqlite import database

BACKUP_SUFFIX = ".regdesk-backup"
_LONGEST_KEY_FILE = 4096


def backup_name() -> str:
    return f"regdesk-{datetime.now():%Y%m%d-%H%M%S}{BACKUP_SUFFIX}"


def write_backup(folder: Path, secret: Secret, path: Path, progress: Progress = silent) -> None:
    # The copy is made on the workspace's own disk, since the backup may be going to a network drive.
    with scratch_folder(folder) as scratch:
        copy = scratch / DATABASE_FILE
        database.copy_database(folder / DATABASE_FILE, copy, secret.database_key, part(progress, 0, 0.4))
        if not database.is_intact(copy, secret.database_key, lambda: progress("Checking the copy", 0.4)):
            raise UserError(WorkspaceProblem.COPY_FAILED_CHECK())
        with staged_file(path) as staged:
            with ZipFile(staged, "w") as archive, copy.open("rb") as copied:
                archive.write(folder / KEY_FILE, KEY_FILE)
                with archive.open(ZipInfo.from_file(copy, DATABASE_FILE), "w") as packed:
                    packed.writelines(_blocks(copied, copy.stat().st_size, "Saving", part(progress, 0.8, 1)))
            with ZipFile(staged) as archive:
                if archive.testzip():
                    raise UserError(WorkspaceProblem.BACKUP_MISWRITTEN(file=path.name))


def restore_backup(path: Path, folder: Path, credentials: Credentials, progress: Progress) -> Secret:
    """Only into a new folder, so that a restore can never cost anyone their work."""
    damaged = UserError(WorkspaceProblem.DAMAGED_BACKUP(file=path.name))
    try:
        with ZipFile(path) as archive:
            members = [archive.getinfo(name) for name in (KEY_FILE, DATABASE_FILE)]
            # Uncompressed, so that neither can be larger than the backup itself.
            if any(each.compress_type != ZIP_STORED or each.header_offset < 0 for each in members):
                raise damaged
            with archive.open(KEY_FILE) as packed:
                key_file = KeyFile.parse(packed.read(_LONGEST_KEY_FILE))
            secret = key_file.unlock(credentials)
            with new_folder(folder) as staged:
                _unpack(archive, staged / DATABASE_FILE, part(progress, 0, 0.3))
                if not database.is_intact(
                    staged / DATABASE_FILE, secret.database_key, lambda: progress("Checking", 0.3)
                ):
                    raise damaged
                key_file.after_unlocking(secret, credentials).write(staged)
    except (BadZipFile, KeyError, EOFError, ValueError, RuntimeError):
        raise damaged from None
    except OSError as error:
        raise UserError(WorkspaceProblem.BACKUP_UNREADABLE(path=path, cause=error.strerror)) from None
    return secret


def _unpack(archive: ZipFile, path: Path, progress: Progress) -> None:
    with archive.open(path.name) as packed, path.open("wb") as unpacked:
        unpacked.writelines(_blocks(packed, archive.getinfo(path.name).file_size, "Unpacking", progress))
        unpacked.flush()
        os.fsync(unpacked.fileno())


def _blocks(file: IO[bytes], size: int, doing: str, progress: Progress) -> Iterator[bytes]:
    while block := file.read(1 << 23):
        progress(doing, file.tell() / size)
        yield block
