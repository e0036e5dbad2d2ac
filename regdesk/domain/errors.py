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
        """Names the problem, such as "password_protected". It stays the same when the wording changes."""
        return self.message.code.key

    @property
    def params(self) -> dict[str, Any]:
        """The values in the message, by name, such as {"limit": 2000}."""
        return self.message.params

    def __str__(self) -> str:
        return self.message.text(self.advice)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles a subclass whatever arguments its constructor takes, so that errors can pass between processes."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class ModelError(UserError):
    """A model's files are missing, damaged, too large or too new."""


class Cancelled(Exception):
    """Raised by a progress callback to stop an operation."""
