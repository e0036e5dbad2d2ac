"""What regdesk says and logs when it fails through no fault of the user's.

Only places in the code and versions are kept. An exception's message, and any file's path, could name a patient.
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
_LOG_BYTES, _ENTRY_CHARACTERS, _FRAMES, _CAUSES = 250_000, 20_000, 40, 5

# Windows has a trace written for each COM error too, which its file dialogs raise and handle all day.
_HANDLED = re.compile(r"(?s)Windows fatal exception: code 0x8(?!000).*?(?=Windows fatal|Fatal Python|\Z)")


def log_file() -> Path:
    return data_folder() / "logs" / "faults.log"


def system() -> str:
    return f"{platform.platform()}, {platform.machine()}, Python {platform.python_version()}"


def report_fault(error: BaseException) -> Message:
    """Logs an unexpected exception, and gives what to tell the user."""
    places = _places(error)
    if not _log(places):
        return SystemProblem.FAULT_NOT_LOGGED(log=log_file(), places=places)
    if isinstance(error, MemoryError):
        return SystemProblem.MEMORY_EXHAUSTED(log=log_file())
    return SystemProblem.FAULT(kind=type(error).__name__, log=log_file())


def report_ended_child(pid: int, exit_code: int | None) -> Message:
    trace = _take(_trace_file(pid))
    _log(f"A child process ended with code {exit_code}.\n{trace}")
    return (SystemProblem.CHILD_CRASHED if trace else SystemProblem.CHILD_KILLED)(log=log_file())


def report_earlier_crash() -> Message | None:
    """Logs what dead processes left behind. Gives what to tell the user, or nothing if none of them crashed."""
    traces = []
    with suppress(OSError, ValueError):
        for file in log_file().parent.glob("running-*.txt"):
            import psutil

            pid = int(file.stem.removeprefix("running-"))
            if (pid == os.getpid() or not psutil.pid_exists(pid)) and (trace := _take(file)):
                traces.append(trace)
                _log(f"An earlier run crashed.\n{trace}")
    return SystemProblem.EARLIER_CRASH(log=log_file()) if traces else None


def forget_child(pid: int) -> None:
    _take(_trace_file(pid))


@contextmanager
def watching(tell: Callable[[BaseException], object]) -> Iterator[None]:
    """Takes over from Python's last resorts, which print messages, and has a native crash leave a trace."""
    with ExitStack() as undo:
        for name in ("stdout", "stderr"):  # A windowed program has neither.
            if getattr(sys, name) is None:
                setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115 (kept until exit)
        logging.lastResort = logging.NullHandler()  # Libraries log exceptions, with their messages.
        undo.enter_context(telling(tell))
        if not faulthandler.is_enabled():  # Else a developer wants the trace elsewhere.
            with suppress(OSError):  # A home that cannot be written to must not stop the work.
                _keep_trace(undo)
        yield


@contextmanager
def telling(tell: Callable[[BaseException], object]) -> Iterator[None]:
    """`tell` gets every exception that nothing caught, on the thread that raised it."""
    earlier = sys.excepthook, threading.excepthook, sys.unraisablehook
    sys.excepthook = lambda kind, error, _: tell(error)
    threading.excepthook = lambda failure: tell(failure.exc_value or failure.exc_type())
    sys.unraisablehook = lambda failure: _log(_places(failure.exc_value or failure.exc_type()))  # In a clean-up.
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook, sys.unraisablehook = earlier


def _keep_trace(undo: ExitStack) -> None:
    """The file must be open before the crash. A run that ends well leaves neither it nor its folders."""

    def remove_if_empty(folder: Path) -> None:
        with suppress(OSError):
            folder.rmdir()

    file = _trace_file(os.getpid())
    for folder in reversed(file.parents):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            undo.callback(remove_if_empty, folder)
    undo.callback(_take, file)
    faulthandler.enable(undo.enter_context(file.open("wb")))
    undo.callback(faulthandler.disable)


def _trace_file(pid: int) -> Path:
    return log_file().with_name(f"running-{pid}.txt")


def _take(file: Path) -> str:
    """Deletes a trace, and gives it without the folders of its source files, which name the account."""
    with suppress(OSError):
        trace = _HANDLED.sub("", file.read_text("ascii", "replace"))
        file.unlink()
        return re.sub(r'(?<=")[^"\n]*[\\/](?=[^"\\/\n]+[\\/][^"\\/\n]+")', "", trace).strip()
    return ""


def _places(error: BaseException, causes: int = _CAUSES) -> str:
    number = f", errno {error.errno}" if isinstance(error, OSError) and isinstance(error.errno, int) else ""
    lines = [f"{type(error).__module__}.{type(error).__qualname__}{number}"]
    for frame, line in list(traceback.walk_tb(error.__traceback__))[-_FRAMES:]:
        lines.append(f"  {frame.f_globals.get('__name__')}, line {line}, in {frame.f_code.co_qualname}")
    if causes and (cause := error.__cause__ or error.__context__):
        lines.append(f"after {_places(cause, causes - 1)}")
    return "\n".join(lines)


def _log(entry: str) -> bool:
    """Not through `logging`, which prints the exception being handled, message and all, when it cannot write."""
    file = log_file()
    heading = f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z} regdesk {__version__} on {system()}"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists() and file.stat().st_size > _LOG_BYTES:
            file.replace(file.with_suffix(".old.log"))
        with file.open("a", encoding="utf-8") as log:
            log.write(f"{heading}\n{entry[:_ENTRY_CHARACTERS].strip()}\n\n")
    except OSError:
        return False
    return True
