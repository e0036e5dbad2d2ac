"""Logs unexpected exceptions and crashes (faults), and gives the message that tells the user about them.

The log holds only exception types, code locations and versions, because an exception's message or a file's path could
name a patient.
"""

import faulthandler
import logging
import os
import platform
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from regdesk import __version__
from regdesk.domain.messages import Message, SystemProblem
from regdesk.paths import data_folder

FAULT_EXIT_CODE = 70
_MAX_LOG_BYTES, _MAX_ENTRY_CHARACTERS, _MAX_FRAMES, _MAX_CAUSES = 250_000, 20_000, 40, 5

# Windows has a trace written for each COM error too, which its file dialogs raise and handle all day.
_HANDLED_COM_ERRORS = re.compile(r"(?s)Windows fatal exception: code 0x8(?!000).*?(?=Windows fatal|Fatal Python|\Z)")


def log_file() -> Path:
    return data_folder() / "logs" / "faults.log"


def system() -> str:
    """The operating system, processor type and Python version, on one line."""
    return f"{platform.platform()}, {platform.machine()}, Python {platform.python_version()}"


def report_fault(error: BaseException) -> Message:
    """Logs an unexpected exception, and returns the message for the user."""
    locations = _format_locations(error)
    if not _write_log(locations):
        return SystemProblem.FAULT_NOT_LOGGED(log=log_file(), places=locations)
    if isinstance(error, MemoryError):
        return SystemProblem.MEMORY_EXHAUSTED(log=log_file())
    return SystemProblem.FAULT(kind=type(error).__name__, log=log_file())


def report_ended_child(pid: int, exit_code: int | None) -> Message:
    """Logs that a child process died, with its crash trace if it left one. Returns the message for the user."""
    trace = _pop_trace(_trace_file(pid))
    _write_log(f"A child process ended with code {exit_code}.\n{trace}")
    return (SystemProblem.CHILD_CRASHED if trace else SystemProblem.CHILD_KILLED)(log=log_file())


def report_earlier_crash() -> Message | None:
    """Logs the crash traces of processes that have ended. Returns the message for the user, or None if none crashed."""
    traces = []
    with suppress(OSError, ValueError):
        for file in log_file().parent.glob("running-*.txt"):
            import psutil

            pid = int(file.stem.removeprefix("running-"))
            if (pid == os.getpid() or not psutil.pid_exists(pid)) and (trace := _pop_trace(file)):
                traces.append(trace)
                _write_log(f"An earlier run crashed.\n{trace}")
    return SystemProblem.EARLIER_CRASH(log=log_file()) if traces else None


def delete_crash_trace(pid: int) -> None:
    """Removes the trace file of a child process that has ended."""
    _pop_trace(_trace_file(pid))


@contextmanager
def fault_handlers(on_exception: Callable[[BaseException], object]) -> Iterator[None]:
    """Passes uncaught exceptions to `on_exception`, and makes a native crash write a trace file.

    It replaces Python's default handlers, which would print the exceptions' messages.
    """
    with ExitStack() as cleanup:
        for name in ("stdout", "stderr"):  # A windowed program has neither.
            if getattr(sys, name) is None:
                setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115 (kept until exit)
        logging.lastResort = logging.NullHandler()  # Libraries log exceptions, with their messages.
        cleanup.enter_context(exception_hooks(on_exception))
        if not faulthandler.is_enabled():  # Else a developer wants the trace elsewhere.
            with suppress(OSError):  # A home that cannot be written to must not stop the work.
                _enable_crash_trace(cleanup)
        yield


@contextmanager
def exception_hooks(on_exception: Callable[[BaseException], object]) -> Iterator[None]:
    """Calls `on_exception` with every uncaught exception, on the thread that raised it."""
    previous = sys.excepthook, threading.excepthook, sys.unraisablehook
    sys.excepthook = lambda kind, error, _: on_exception(error)
    threading.excepthook = lambda failure: on_exception(failure.exc_value or failure.exc_type())
    # An exception in a finalizer is only logged.
    sys.unraisablehook = lambda failure: _write_log(_format_locations(failure.exc_value or failure.exc_type()))
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook, sys.unraisablehook = previous


def _enable_crash_trace(cleanup: ExitStack) -> None:
    """Opens this process's trace file in advance of any crash. `cleanup` removes it, and any folder made for it."""

    def remove_if_empty(folder: Path) -> None:
        with suppress(OSError):
            folder.rmdir()

    file = _trace_file(os.getpid())
    for folder in reversed(file.parents):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            cleanup.callback(remove_if_empty, folder)
    cleanup.callback(_pop_trace, file)
    faulthandler.enable(cleanup.enter_context(file.open("wb")))
    cleanup.callback(faulthandler.disable)


def _trace_file(pid: int) -> Path:
    return log_file().with_name(f"running-{pid}.txt")


def _pop_trace(file: Path) -> str:
    """Deletes a trace file and returns its text, or "" if there is none.

    The source files' folders are cut from the text, because they may hold the user's account name.
    """
    with suppress(OSError):
        trace = _HANDLED_COM_ERRORS.sub("", file.read_text("ascii", "replace"))
        file.unlink()
        return re.sub(r'(?<=")[^"\n]*[\\/](?=[^"\\/\n]+[\\/][^"\\/\n]+")', "", trace).strip()
    return ""


def _format_locations(error: BaseException, causes: int = _MAX_CAUSES) -> str:
    """The exception's type and its traceback's modules, lines and functions, followed by those of its causes."""
    errno = f", errno {error.errno}" if isinstance(error, OSError) and isinstance(error.errno, int) else ""
    lines = [f"{type(error).__module__}.{type(error).__qualname__}{errno}"]
    for frame, line in list(traceback.walk_tb(error.__traceback__))[-_MAX_FRAMES:]:
        lines.append(f"  {frame.f_globals.get('__name__')}, line {line}, in {frame.f_code.co_qualname}")
    if causes and (cause := error.__cause__ or error.__context__):
        lines.append(f"after {_format_locations(cause, causes - 1)}")
    return "\n".join(lines)


def _write_log(entry: str) -> bool:
    """Appends an entry to the log, and returns whether it could.

    It avoids `logging`, which prints the current exception's message when it cannot write.
    """
    file = log_file()
    heading = f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z} regdesk {__version__} on {system()}"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists() and file.stat().st_size > _MAX_LOG_BYTES:
            file.replace(file.with_suffix(".old.log"))
        with file.open("a", encoding="utf-8") as log:
            log.write(f"{heading}\n{entry[:_MAX_ENTRY_CHARACTERS].strip()}\n\n")
    except OSError:
        return False
    return True
