"""Writes a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import ExportProblem


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Gives a file to write. It lies beside the destination, never in the temp folder: it may hold patient data."""
    staged = path.with_name(f".regdesk-{os.urandom(6).hex()}.part")
    try:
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
