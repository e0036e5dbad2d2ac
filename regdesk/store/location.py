"""Where a workspace may live, and how its folder comes into being."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from platformdirs import user_data_path

from regdesk.domain.errors import UserError

DATABASE_FILE = "workspace.db"
_NETWORK_SYSTEMS = ("nfs", "cifs", "smb", "afp", "webdav", "davfs", "fuse.sshfs")


def home() -> Path:
    return Path(os.environ.get("REGDESK_HOME") or user_data_path("regdesk", appauthor=False))


def default_folder() -> Path:
    return home() / "workspace"


def holds_workspace(folder: Path) -> bool:
    return (folder / DATABASE_FILE).is_file()


def refuse_network_drive(folder: Path) -> None:
    """SQLite's locks and write-ahead log are not safe on one."""
    import psutil

    path = folder.resolve()  # On Windows, this turns a mapped drive into its \\server\share form.
    drives = [drive for drive in psutil.disk_partitions(all=True) if path.is_relative_to(drive.mountpoint)]
    drive = max(drives, key=lambda each: len(each.mountpoint), default=None)
    if path.drive.startswith("\\\\") or (drive and drive.fstype.lower().startswith(_NETWORK_SYSTEMS)):
        raise UserError(
            f"{folder} is on a network drive, where a workspace could be damaged. "
            "Keep the workspace on this PC, and put its backups on the network."
        )


@contextmanager
def folder_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Cannot write to {folder}: {error.strerror}. Check its access rights and free space."
        ) from None


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Gives a folder to fill, which then takes the name `folder` in one step."""
    refuse_network_drive(folder)
    folder = folder.resolve()
    with folder_errors(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(f"{folder} is already in use. Choose a new or empty folder for the workspace.")
        staged = folder.with_name(f".{folder.name}-{uuid4().hex[:8]}")
        staged.mkdir(parents=True)
        try:
            yield staged
            if folder.exists():
                folder.rmdir()
            staged.rename(folder)
        finally:
            shutil.rmtree(staged, ignore_errors=True)
