"""Writes a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regdesk.domain.errors import UserError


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
        raise UserError(f"Cannot write {path.name}: the folder {path.parent} does not exist. Make it first.") from error
    except PermissionError as error:
        advice = "Close it if it is open, check the folder's access rights, or choose another folder."
        raise UserError(f"Cannot write {path.name}. {advice}") from error
    except OSError as error:
        raise UserError(
            f"Cannot write {path.name}: {error.strerror}. Free some space, or choose another folder."
        ) from error
