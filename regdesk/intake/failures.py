"""The messages that every reader shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regdesk.domain.errors import UserError


class Unreadable(UserError):
    """One file cannot be read, or read further. Other files still can."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path.name}: {reason}")
        self.file = path.name
        self.reason = reason


def damaged(path: Path) -> Unreadable:
    return Unreadable(path, "The file is damaged or cut short (truncated). Copy or export it again.")


def password_protected(path: Path) -> Unreadable:
    return Unreadable(path, "The file is password-protected. Open it and save a copy without the password.")


@contextmanager
def system_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise Unreadable(path, "There is no such file or folder.") from None
    except PermissionError:
        raise Unreadable(path, "The file cannot be opened. Close it in other programs, or ask for access.") from None
    except OSError as error:
        raise Unreadable(path, f"The file cannot be read ({error.strerror}).") from None


@contextmanager
def parser_errors(path: Path) -> Iterator[None]:
    """Parsers of binary formats fail in many ways on a broken file, and their messages may quote its contents."""
    try:
        yield
    except (UserError, MemoryError, ImportError, PermissionError, FileNotFoundError):
        raise
    except Exception:
        raise damaged(path) from None
