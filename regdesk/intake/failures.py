"""The messages that every reader shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regdesk.domain.errors import UserError


class FileError(UserError):
    """Keeps the file apart from the reason, for callers that must not show its name."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path.name}: {reason}")
        self.path = path
        self.reason = reason


class UnreadableFileError(FileError):
    """One file cannot be read, or read further. Other files still can."""


def damaged(path: Path) -> UnreadableFileError:
    return UnreadableFileError(path, "The file is damaged or cut short (truncated). Copy or export it again.")


def past_limit(path: Path, how: str) -> UnreadableFileError:
    return UnreadableFileError(
        path, f"{how} That is past regdesk's limit, and may mean damage. Export it again, in parts."
    )


def password_protected(path: Path) -> UnreadableFileError:
    return UnreadableFileError(path, "The file is password-protected. Open it and save a copy without the password.")


@contextmanager
def system_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise UnreadableFileError(
            path, "There is no such file or folder. Check its name, and choose it again."
        ) from None
    except PermissionError:
        raise UnreadableFileError(
            path, "The file cannot be opened. Close it in other programs, or ask for access."
        ) from None
    except OSError as error:
        raise UnreadableFileError(
            path, f"The file cannot be read ({error.strerror}). Copy it to this PC, and try again."
        ) from None


@contextmanager
def parser_errors(path: Path) -> Iterator[None]:
    """Parsers of binary formats fail in many ways on a broken file, and their messages may quote its contents."""
    try:
        yield
    except (UserError, MemoryError, ImportError, PermissionError, FileNotFoundError):
        raise
    except Exception:
        raise damaged(path) from None
