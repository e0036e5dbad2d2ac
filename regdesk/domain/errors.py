"""Failures that are not bugs."""

from typing import Any

from regdesk.domain.messages import Advice, Message


class UserError(Exception):
    """Something that the user can mend. Its message reads as one line, and holds no patient data.

    Programs tell errors apart by class, or by `code`, and never by their wording.
    """

    advice: Advice | None = None  # Set by a front whose users see the exception itself.

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message

    @property
    def code(self) -> str:
        return self.message.code.key

    @property
    def params(self) -> dict[str, Any]:
        return self.message.params

    def __str__(self) -> str:
        return self.message.text(self.advice)


class ModelError(UserError):
    """A model's files are missing, damaged, too large or too new."""


class Cancelled(Exception):
    """Raised by a progress callback to stop an operation."""
