"""Runs a study in a child process, so that cancelling always works and torch never shares a process with Qt."""

import multiprocessing
import os
import threading
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from regdesk.domain.errors import UserError, describe_bug
from regdesk.domain.study import Findings, Monitor, Study

_POLL_SECONDS = 0.1
NOT_INSTALLED = 'Teaching a model needs the training extra. Install regdesk with: pip install ".[train]"'
_CHILD_ENVIRONMENT = {
    # These keep freed memory for the next batch, which on Linux saves much time.
    "MALLOC_MMAP_THRESHOLD_": "1000000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
    "PYTHONWARNINGS": "ignore",  # Libraries' warnings are not for registrars, and could quote a report.
}


def can_teach() -> bool:
    return all(map(find_spec, ("torch", "onnxscript", "scipy")))


def run_study(study: Study, monitor: Monitor) -> Findings:
    """Reports go through a pipe, and never touch the disk. The monitor's progress callback cancels by raising."""
    findings: Findings = in_child("regdesk.training.local.studies:conduct", study, monitor)
    return findings


def in_child(function: str, argument: object, monitor: Monitor) -> Any:
    """Calls `module:function(argument, monitor)`. It is named, not passed, so that this process never imports it."""
    if not can_teach():
        raise UserError(NOT_INSTALLED)
    os.environ.update(_CHILD_ENVIRONMENT)
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    child = context.Process(target=_serve, args=(theirs,), daemon=True)
    child.start()
    theirs.close()
    doing: tuple[str, float] = ("Starting", 0.0)
    try:
        ours.send((function, argument))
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
        raise UserError("The work stopped unexpectedly, most likely for lack of memory. Nothing was changed.") from None
    finally:
        child.kill()
        child.join()
        ours.close()


def _serve(pipe: Any) -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        function, argument = pipe.recv()
        module, name = function.split(":")
        monitor = Monitor(lambda *said: pipe.send(("progress", said)), lambda *said: pipe.send(("measured", said)))
        pipe.send(("done", getattr(import_module(module), name)(argument, monitor)))
    except KeyboardInterrupt:  # Ctrl+C reaches the parent too, which cleans up.
        pass
    except Exception as error:
        pipe.send(("failed", str(error) if isinstance(error, UserError) else describe_bug(error, 6)))
