"""Faults of regdesk's own, and of the computer."""

from regdesk.domain.messages.message import MessageCode


class SystemProblem(MessageCode):
    """A failure that is no fault of the user's input."""

    TEMP_FOLDER_FULL = "The temp folder is full or cannot be written to. Free some disk space."
    FAULT = (
        "regdesk met a fault of its own ({kind}). Every decision that was saved is safe. Try again. If it happens "
        "again, send this log, which holds no patient data, to IT or to regdesk's maintainers: {log}"
    )
    FAULT_NOT_LOGGED = (
        "regdesk met a fault of its own, and could not write to {log}. Every decision that was saved is safe. Send "
        "this on: {places}"
    )
    MEMORY_EXHAUSTED = (
        "regdesk ran out of memory. Every decision that was saved is safe. Close other programs, and try again. If "
        "it happens again, send this log, which holds no patient data, to IT or to regdesk's maintainers: {log}"
    )
    CHILD_CRASHED = (
        "The work stopped unexpectedly. Every decision that was saved is safe. Try again. If it happens again, send "
        "this log, which holds no patient data, to IT or to regdesk's maintainers: {log}"
    )
    CHILD_KILLED = (
        "The work stopped unexpectedly, most likely for lack of memory. Every decision that was saved is safe. Try "
        "again. If it happens again, send this log, which holds no patient data, to IT or to regdesk's maintainers: "
        "{log}"
    )
    EARLIER_CRASH = (
        "regdesk closed unexpectedly last time. Every decision that was saved is safe. Repeat what it was doing. If "
        "it happens again, send this log, which holds no patient data, to IT or to regdesk's maintainers: {log}"
    )
