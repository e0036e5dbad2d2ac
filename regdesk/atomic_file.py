"""Writes a file whole or not at all. Unfinished work may hold patient data, so it never goes to the temp folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import ExportProblem
from regdesk.staging_records import staging_path


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Gives an empty file beside `path`, which replaces `path` if the block succeeds and is deleted if it fails.

    An OSError, in the block or in the replacing, becomes a UserError that names `path`.
    """
    try:
        with staging_path(path) as staged:
            staged.touch(exist_ok=False)  # tempfile would make it private, and it would stay so under its real name.
            try:
                yield staged
                with staged.open("rb+") as file:
                    os.fsync(file.fileno())
                staged.replace(path)
            finally:
                staged.unlink(missing_ok=True)
    except FileNotFoundError as error:
        raise UserError(ExportProblem.NO_SUCH_FOLDER(file=path.name, folder=path.parent)) from error
    except PermissionError as error:
        raise UserError(ExportProblem.FILE_LOCKED(file=path.name)) from error
    except OSError as error:
        raise UserError(ExportProblem.WRITE_FAILED(file=path.name, cause=error.strerror)) from error


@contextmanager
def staging_folder(path: Path) -> Iterator[Path]:
    """Gives an empty, private folder beside `path`, which is deleted with its contents when the block ends."""
    with staging_path(path) as folder:
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)  # A virus scanner's hold on it must not cost a finished export.
