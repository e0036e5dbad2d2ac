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


class _Frames(BufferedIOBase):
    """A pipe as a file. Pickle then passes a little at a time, where `send` would copy every report at both ends."""

    def __init__(self, pipe: Any) -> None:
        self._pipe, self._frame = pipe, BytesIO()

    def write(self, frame: Any) -> int:
        self._pipe.send_bytes(frame)
        return len(frame)

    def read(self, size: Any = -1) -> bytes:
        found = self._frame.read(size)
        while len(found) < size:
            self._frame = BytesIO(self._pipe.recv_bytes())
            found += self._frame.read(size - len(found))
        return found


def call_in_child(function: str, argument: object, monitor: Monitor) -> Any:
    """Calls `module:function(argument, monitor)`. It is named, not passed, so that this process never imports it."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    child = context.Process(target=_serve, args=(theirs,), daemon=True)
    child.start()
    theirs.close()
    assert child.pid
    doing: Any = ("Starting", 0.0)
    try:
        pickle.dump((function, argument), _Frames(ours))
        while True:
            monitor.progress(*doing)
            kind, content = ours.recv() if ours.poll(_POLL_SECONDS) else ("progress", doing)
            if kind == "progress":
                doing = content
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
        ours.close()
        faults.forget_child(child.pid)


def _serve(pipe: Any) -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    with faults.watching(faults.report_fault):
        try:
            function, argument = pickle.load(_Frames(pipe))
            module, name = function.split(":")
            monitor = Monitor(lambda *said: pipe.send(("progress", said)), lambda *said: pipe.send(("measured", said)))
            pipe.send(("done", getattr(import_module(module), name)(argument, monitor)))
        except KeyboardInterrupt:  # Ctrl+C reaches the parent too, which cleans up.
            pass
        except BaseException as error:  # A panic in the tokenizer is no Exception.
            pipe.send(("failed", error.message if isinstance(error, UserError) else faults.report_fault(error)))
