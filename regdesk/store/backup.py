"""A backup is one ZIP file: the key file and a checked copy of the database, which stays encrypted."""

import os
import shutil
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_STORED, BadZipFile, ZipFile

from regdesk.domain.errors import UserError
from regdesk.staging import staged_file
from regdesk.store import sqlite
from regdesk.store.keys import KEY_FILE, Credentials, KeyFile, Secret
from regdesk.store.location import DATABASE_FILE, folder_errors, new_folder

BACKUP_SUFFIX = ".regdesk-backup"


def backup_name(prefix: str = "regdesk") -> str:
    return f"{prefix}-{datetime.now():%Y%m%d-%H%M%S}{BACKUP_SUFFIX}"


def write_backup(folder: Path, secret: Secret, path: Path) -> None:
    if path.exists():
        raise UserError(f"{path.name} exists already, and a backup never replaces a file. Choose another name.")
    # The copy is made on the workspace's own disk, since the backup may be going to a network drive.
    with folder_errors(folder), TemporaryDirectory(prefix=".backup-", dir=folder) as scratch:
        copy = Path(scratch, DATABASE_FILE)
        sqlite.copy_database(folder / DATABASE_FILE, copy, secret.database_key)
        if not sqlite.is_intact(copy, secret.database_key):
            raise UserError(f"The copy failed its check, so no backup was made. {sqlite.DAMAGED}")
        with staged_file(path) as staged:
            with ZipFile(staged, "w") as archive:
                archive.write(folder / KEY_FILE, KEY_FILE)
                archive.write(copy, DATABASE_FILE)
            with ZipFile(staged) as archive:
                if archive.testzip():
                    raise UserError(f"{path.name} did not read back as it was written. Try another disk.")


def restore_backup(path: Path, folder: Path, credentials: Credentials) -> Secret:
    """Only into a new folder, so that a restore can never cost anyone their work."""
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    damaged = UserError(f"{path.name} is damaged, or is not a regdesk backup. Try another backup.")
    with new_folder(folder) as staged:
        try:
            with ZipFile(path) as archive:
                _unpack(archive, KEY_FILE, staged)
                key_file = KeyFile.read(staged)
                secret = key_file.unlock(credentials)
                _unpack(archive, DATABASE_FILE, staged)
        except (BadZipFile, KeyError, EOFError):
            raise damaged from None
        if not sqlite.is_intact(staged / DATABASE_FILE, secret.database_key):
            raise damaged
        if credentials.recovery_key:
            key_file.after_recovery(secret, credentials.passphrase).write(staged)
    return secret


def _unpack(archive: ZipFile, name: str, folder: Path) -> None:
    if archive.getinfo(name).compress_type != ZIP_STORED:  # So it cannot be larger than the backup itself.
        raise BadZipFile
    with archive.open(name) as packed, (folder / name).open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked)
        unpacked.flush()
        os.fsync(unpacked.fileno())
