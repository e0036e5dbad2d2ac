"""Failures that are not bugs."""

import traceback


class UserError(Exception):
    """Something the user can mend. The message is one line: what happened, and what to do. It holds no patient data."""


class Cancelled(Exception):
    """Raised by a progress callback to stop an operation."""


def describe_bug(error: BaseException, frames: int = 30) -> str:
    """Where it happened, but not its message, which may quote a report."""
    places = "".join(traceback.format_tb(error.__traceback__, -frames))
    return f"regdesk met a fault of its own ({type(error).__name__}). Please send this to its maintainers:\n{places}"
