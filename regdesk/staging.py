"""Writes a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from regdesk.domain.errors import UserError


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Gives NAME.part to write, and an empty folder NAME beside it for scratch.

    Both are beside the destination, never in the shared temp folder, since they may hold patient data.
    """
    try:
        with TemporaryDirectory(prefix=".regdesk-", dir=path.parent, ignore_cleanup_errors=True) as scratch:
            # Windows keeps a private temp folder's permissions on a file moved out of it, so only scratch goes inside.
            staged = Path(f"{scratch}.part")
            try:
                yield staged
                with staged.open("rb+") as file:
                    os.fsync(file.fileno())
                staged.replace(path)
            finally:
                staged.unlink(missing_ok=True)
    except PermissionError as error:
        advice = "Close it if it is open, check the folder's access rights, or choose another folder."
        raise UserError(f"Cannot write {path.name}. {advice}") from error
    except OSError as error:
        raise UserError(f"Cannot write {path.name}: {error.strerror}.") from error
