"""The errors of reading a file, and helpers that turn a library's errors into them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem, Message
from regdesk.intake.options import ARGUMENT_NAMES, LayoutQuestion


class FileError(UserError):
    """A problem with one file. `path` and `reason` are kept apart, for callers that must not show the file's name.

    The message is the reason, after the file's name if `prefix_name` is set. `code` and `params` are the reason's.
    """

    def __init__(self, path: Path, reason: Message, *, prefix_name: bool = True) -> None:
        super().__init__(FileProblem.IN_FILE(file=path.name, problem=reason) if prefix_name else reason)
        self.path = path
        self.reason = reason

    @property
    def code(self) -> str:
        return self.reason.code.key

    @property
    def params(self) -> dict[str, Any]:
        return self.reason.params


class LayoutError(FileError):
    """The user must say which sheet, column or date order is meant, or has named one that is not there."""

    questions: Sequence[LayoutQuestion] = ()

    @property
    def candidates(self) -> dict[str, tuple[str, ...]]:
        """The possible answers to each open question, by the argument that takes them.

        For example {"patient_column": ("MRN", "PHN")}. Empty if the error is not a question.
        """
        return {ARGUMENT_NAMES[each.about]: tuple(map(str, each.candidates)) for each in self.questions}


class UnreadableFileError(FileError):
    """One file cannot be read, or read further. Other files still can."""


def open_questions(path: Path, questions: Sequence[LayoutQuestion]) -> LayoutError:
    error = LayoutError(path, FileProblem.OPEN_QUESTIONS(questions=tuple(each.unanswered for each in questions)))
    error.questions = tuple(questions)
    return error


def damaged(path: Path) -> UnreadableFileError:
    return UnreadableFileError(path, FileProblem.DAMAGED_FILE())


def past_limit(path: Path, limit: Message) -> UnreadableFileError:
    return UnreadableFileError(path, FileProblem.PAST_LIMIT(limit=limit))


def password_protected(path: Path) -> UnreadableFileError:
    return UnreadableFileError(path, FileProblem.PASSWORD_PROTECTED())


@contextmanager
def system_errors(path: Path) -> Iterator[None]:
    """Turns an OSError into an UnreadableFileError that says how to mend it."""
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
    """Reports any failure of a parser as a damaged file.

    Parsers of binary formats fail in many ways on a broken file, and their own messages may quote its contents.
    """
    try:
        yield
    except (UserError, MemoryError, ImportError, PermissionError, FileNotFoundError):
        raise
    except Exception:
        raise damaged(path) from None
