"""Calls a function in a child process, which can be killed, and whose crash this process survives."""

import multiprocessing
import os
import pickle
import threading
from importlib import import_module
from io import BufferedIOBase, BytesIO
from typing import Any

from regdesk import faults
from regdesk.domain.errors import UserError
from regdesk.domain.progress import Monitor

_POLL_SECONDS = 0.1


class _PipeFile(BufferedIOBase):
    """A pipe as a file. Pickle then passes a little at a time, where `send` would copy every report at both ends."""

    def __init__(self, pipe: Any) -> None:
        self._pipe, self._unread = pipe, BytesIO()

    def write(self, data: Any) -> int:
        self._pipe.send_bytes(data)
        return len(data)

    def read(self, size: Any = -1) -> bytes:
        data = self._unread.read(size)
        while len(data) < size:
            self._unread = BytesIO(self._pipe.recv_bytes())
            data += self._unread.read(size - len(data))
        return data


def call_in_child(function: str, argument: object, monitor: Monitor) -> Any:
    """Calls `function(argument, monitor)` in a new process, and returns its result. Both must be picklable.

    `function` is written "module:name", so that this process never imports it. `monitor.progress` is called about
    ten times a second, and kills the child by raising. Any error in the child, or its crash, raises UserError here.
    """
    context = multiprocessing.get_context("spawn")
    parent_end, child_end = context.Pipe()
    child = context.Process(target=_child_main, args=(child_end,), daemon=True)
    child.start()
    child_end.close()
    assert child.pid
    last_progress: Any = ("Starting", 0.0)
    try:
        pickle.dump((function, argument), _PipeFile(parent_end))
        while True:
            monitor.progress(*last_progress)
            kind, content = parent_end.recv() if parent_end.poll(_POLL_SECONDS) else ("progress", last_progress)
            if kind == "progress":
                last_progress = content
            elif kind == "measured":
                monitor.measured(*content)
            elif kind == "failed":
                raise UserError(content)
            else:
                return content
    except (EOFError, ConnectionError):
        child.join(5)
        raise UserError(faults.report_ended_child(child.pid, child.exitcode)) from None
    finally:
        child.kill()
        child.join()
        parent_end.close()
        faults.delete_crash_trace(child.pid)


def _child_main(pipe: Any) -> None:
    """Reads the call from the pipe and makes it. Sends back (kind, content) pairs, the last "done" or "failed"."""

    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    with faults.fault_handlers(faults.report_fault):
        try:
            function, argument = pickle.load(_PipeFile(pipe))
            module, name = function.split(":")
            monitor = Monitor(lambda *args: pipe.send(("progress", args)), lambda *args: pipe.send(("measured", args)))
            pipe.send(("done", getattr(import_module(module), name)(argument, monitor)))
        except KeyboardInterrupt:  # Ctrl+C reaches the parent too, which cleans up.
            pass
        except BaseException as error:  # A panic in the tokenizer is no Exception.
            pipe.send(("failed", error.message if isinstance(error, UserError) else faults.report_fault(error)))
