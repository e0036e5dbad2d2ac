"""Where a workspace may live, and how its folder comes into being."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from regdesk.domain.errors import UserError
from regdesk.domain.messages import WorkspaceProblem
from regdesk.paths import data_folder

DATABASE_FILE = "workspace.db"
_LOCK_FILE, _SCRATCH = "lock", ".regdesk-scratch"
TRAINING_FOLDER = ".regdesk-study"
UNFINISHED = "unfinished"  # Inside it: the checkpoints of a fine-tuning run.
_NETWORK_SYSTEMS = ("nfs", "cifs", "smb", "afp", "webdav", "davfs", "fuse.sshfs")


def default_folder() -> Path:
    return data_folder() / "workspace"


def holds_workspace(folder: Path) -> bool:
    return (folder / DATABASE_FILE).is_file()


def refuse_network_drive(folder: Path) -> None:
    """SQLite's locks and write-ahead log are not safe on one."""
    import psutil

    path = folder.resolve()  # On Windows, this turns a mapped drive into its \\server\share form.
    drives = [drive for drive in psutil.disk_partitions(all=True) if path.is_relative_to(drive.mountpoint)]
    drive = max(reversed(drives), key=lambda each: len(each.mountpoint), default=None)  # The last mount is on top.
    if path.drive.startswith("\\\\") or (drive and drive.fstype.lower().startswith(_NETWORK_SYSTEMS)):
        raise UserError(WorkspaceProblem.NETWORK_DRIVE(folder=folder))


@contextmanager
def folder_errors(folder: Path) -> Iterator[None]:
    """Turns an OSError into a UserError that names the folder."""
    try:
        yield
    except OSError as error:
        raise UserError(WorkspaceProblem.FOLDER_UNWRITABLE(folder=folder, cause=error.strerror)) from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other processes out of the workspace. The operating system releases the lock when a process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK_FILE, timeout=0, thread_local=False)
    with folder_errors(folder):
        try:
            lock.acquire()
        except Timeout:
            raise UserError(WorkspaceProblem.IN_USE()) from None
    try:
        shutil.rmtree(folder / _SCRATCH, ignore_errors=True)  # A killed backup leaves a copy of every patient there.
        clear_training_folder(folder)
        yield
    finally:
        lock.release()


@contextmanager
def scratch_folder(folder: Path) -> Iterator[Path]:
    """For the lock's holder. Not a temp folder, whose private access rights Windows keeps on files moved out of it."""
    scratch = folder / _SCRATCH / uuid4().hex[:8]
    try:
        with folder_errors(folder):
            scratch.mkdir(parents=True)
            yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):
            scratch.parent.rmdir()


@contextmanager
def private_training_folder(folder: Path) -> Iterator[Path]:
    """A folder for a training run's files. It is always the same one, so that a run finds its checkpoints again."""
    with folder_errors(folder):
        (folder / TRAINING_FOLDER).mkdir(mode=0o700, exist_ok=True)
    try:
        yield folder / TRAINING_FOLDER
    finally:
        clear_training_folder(folder)


def clear_training_folder(folder: Path) -> None:
    """Deletes all but the checkpoints, since what a training run leaves derives from patients' reports."""
    for each in (folder / TRAINING_FOLDER).glob("*"):
        with suppress(OSError):
            if not each.is_dir():
                each.unlink()
            elif each.name != UNFINISHED:
                shutil.rmtree(each, ignore_errors=True)
    with suppress(OSError):
        (folder / TRAINING_FOLDER).rmdir()


def forget_checkpoints(folder: Path) -> None:
    """Deletes the training folder with its checkpoints, which may have learned from an erased patient."""
    with folder_errors(folder), suppress(FileNotFoundError):
        shutil.rmtree(folder / TRAINING_FOLDER)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Gives a folder to fill, whose files then move into `folder`. The database comes last, and makes it a workspace.

    `folder` itself is never replaced: IT may have made it and set its rights, in a place where the user cannot write.
    """
    refuse_network_drive(folder)
    in_use = UserError(WorkspaceProblem.FOLDER_NOT_EMPTY(folder=folder))
    with folder_errors(folder):
        names = {each.name for each in folder.glob("*")} - {_LOCK_FILE}
        if folder.is_file() or (names and _SCRATCH not in names):  # With scratch, they are from a try that was killed.
            raise in_use
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder), scratch_folder(folder) as staged:
        if holds_workspace(folder):
            raise in_use
        yield staged
        for file in sorted(staged.iterdir(), key=lambda each: each.name == DATABASE_FILE):
            file.replace(folder / file.name)
