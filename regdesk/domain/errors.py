"""Failures that are not bugs."""


class UserError(Exception):
    """Something the user can mend. The message is one line: what happened, and what to do. It holds no patient data."""


class Cancelled(Exception):
    """Raised by a progress callback to stop an operation."""
