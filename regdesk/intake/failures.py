"""The messages that every reader shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem, Message


class FileError(UserError):
    """Keeps the file apart from the reason, for callers that must not show its name."""

    def __init__(self, path: Path, reason: Message) -> None:
        super().__init__(FileProblem.IN_FILE(file=path.name, problem=reason))
        self.path = path
        self.reason = reason


class LayoutError(FileError):
    """The user must say which sheet, column or date order is meant."""


class UnreadableFileError(FileError):
    """One file cannot be read, or read further. Other files still can."""


def damaged(path: Path) -> UnreadableFileError:
    return UnreadableFileError(path, FileProblem.DAMAGED_FILE())


def past_limit(path: Path, how: Message) -> UnreadableFileError:
    return UnreadableFileError(path, FileProblem.PAST_LIMIT(limit=how))


def password_protected(path: Path) -> UnreadableFileError:
    return UnreadableFileError(path, FileProblem.PASSWORD_PROTECTED())


@contextmanager
def system_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise UnreadableFileError(path, FileProblem.FILE_GONE()) from None
    except PermissionError:
        raise UnreadableFileError(path, FileProblem.FILE_IN_USE()) from None
    except OSError as error:
        raise UnreadableFileError(path, FileProblem.FILE_UNREADABLE(cause=error.strerror)) from None


@contextmanager
def parser_errors(path: Path) -> Iterator[None]:
    """Parsers of binary formats fail in many ways on a broken file, and their messages may quote its contents."""
    try:
        yield
    except (UserError, MemoryError, ImportError, PermissionError, FileNotFoundError):
        raise
    except Exception:
        raise damaged(path) from None
