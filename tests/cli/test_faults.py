"""A fault is told plainly and logged, and neither the telling nor the log holds what the exception said."""

import os
import subprocess
import sys
import textwrap

import pytest

from regdesk import faults
from regdesk.cli import main
from regdesk.domain.errors import UserError
from regdesk.domain.progress import Monitor
from regdesk.services.child_process import call_in_child
from regdesk.storage.workspace import Workspace

PATIENT = "MRN-" + "4471902"
WINDOW = """
import logging, os, threading
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QDialog, QLabel
from regdesk.cli import main
from regdesk.ui import app
from regdesk.ui.jobs import Worker

class Panic(BaseException):
    pass

def fail(kind=ValueError):
    logging.getLogger("library").error(os.environ["PLANTED"])
    raise kind(os.environ["PLANTED"])

def read_dialogs():
    for dialog in QApplication.topLevelWidgets():
        if isinstance(dialog, QDialog) and dialog.isVisible():
            print(*(label.text() for label in dialog.findChildren(QLabel)), flush=True)
            dialog.close()
            QTimer.singleShot(0, steps.pop(0) if steps else QApplication.quit)

def built(folder, real=app.MainWindow):
    global window, timer
    timer = QTimer(interval=10, timeout=read_dialogs)
    timer.start()
    window = before_window() or real(folder)
    return window

app.MainWindow, steps, before_window = built, [], lambda: None
"""


class Panic(BaseException):
    """As Rust libraries raise."""


def fail(kind, *_, **__):
    try:
        raise FileNotFoundError(2, "No such file", f"{PATIENT}.pdf")
    except OSError as error:
        raise kind(PATIENT) from error


def crash(*_):
    os.abort()


def run_python(*parts):
    script, environment = "\n".join(map(textwrap.dedent, parts)), {**os.environ, "PLANTED": PATIENT}
    return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=60)


def assert_told_and_logged(said, *places):
    log = faults.log_file().read_text()
    assert "saved is safe" in said and str(faults.log_file()) in said
    assert PATIENT not in said + log
    assert all(place in log for place in (*places, f"regdesk {faults.__version__}"))
    assert [file.name for file in faults.log_file().parent.iterdir()] == ["faults.log"]


@pytest.mark.parametrize("kind", [KeyError, MemoryError, Panic])
def test_on_the_command_line(regdesk, monkeypatch, kind):
    monkeypatch.setattr(Workspace, "open", lambda *_: fail(kind))
    ran = regdesk("recovery-key")
    assert (ran.code, ran.err.count("\n")) == (70, 1)
    assert_told_and_logged(ran.err, kind.__name__, "FileNotFoundError, errno 2", "in recovery_key")


def test_with_no_standard_streams(monkeypatch):
    monkeypatch.setattr(Workspace, "open", lambda *_: fail(KeyError))
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    with pytest.raises(SystemExit, match="70"):
        main(["recovery-key"])
    assert "KeyError" in faults.log_file().read_text()


def test_with_a_log_that_cannot_be_written(regdesk, monkeypatch):
    faults.log_file().parent.write_text("A file is in the folder's way.")
    monkeypatch.setattr(Workspace, "open", lambda *_: fail(KeyError))
    ran = regdesk("recovery-key")
    assert ran.code == 70 and "in recovery_key" in ran.err and PATIENT not in ran.err


def test_the_log_is_bounded():
    with pytest.raises(KeyError) as raised:
        fail(KeyError)
    for _ in range(3000):
        faults.report_fault(raised.value)
    sizes = [file.stat().st_size for file in faults.log_file().parent.iterdir()]
    assert len(sizes) == 2 and sum(sizes) < 540_000


@pytest.mark.parametrize(("function", "place"), [("fail", "KeyError"), ("crash", "in crash")])
def test_in_a_child_process(capfd, function, place):
    with pytest.raises(UserError) as failed:
        call_in_child(f"tests.cli.test_faults:{function}", KeyError, Monitor())
    assert_told_and_logged(str(failed.value) + capfd.readouterr().err, place)


def test_a_native_crash_is_told_at_the_next_start_and_every_thread_gets_a_dialog(regdesk):
    crashed = run_python("""
        import os
        from regdesk import cli
        cli.app = lambda *_, **__: os.abort()
        cli.main(["export", "--log"])
    """)
    assert crashed.returncode
    ran = run_python(
        WINDOW,
        """
        steps += [
            lambda: fail(KeyError),
            lambda: window.session.jobs.run(Worker.LISTS, lambda: fail(Panic), print),
            lambda: threading.Thread(target=fail).start(),
        ]
        main([])
        """,
    )
    said, expected = ran.stdout.splitlines(), ["closed unexpectedly last time", "KeyError", "Panic", "ValueError"]
    assert ran.returncode == 0 and all(words in dialog for words, dialog in zip(expected, said, strict=True))
    assert_told_and_logged(ran.stdout + ran.stderr, "Fatal Python error", '"cli/__init__.py"', *expected[1:])
    assert regdesk("--version").err == ""


def test_an_exception_that_windows_handled_is_no_crash_and_crowds_none_out():
    handled = 'Windows fatal exception: code 0x8001010d\n\nCurrent thread 0x01:\n  File "ui/app.py", line 1 in run\n'
    trace = faults.log_file().with_name(f"running-{os.getpid()}.txt")
    trace.parent.mkdir(parents=True)
    trace.write_text(handled)
    assert faults.report_earlier_crash() is None
    trace.write_text(handled * 500 + "Windows fatal exception: access violation\n")
    assert "closed unexpectedly" in str(faults.report_earlier_crash())
    assert "access violation" in faults.log_file().read_text()


def test_before_the_window_exists():
    ran = run_python(WINDOW, "before_window = fail", "main([])")
    assert ran.returncode == 70 and "Something went wrong" in ran.stdout
    assert_told_and_logged(ran.stdout + ran.stderr, "ValueError")
