"""Times the window: python tests/benchmarks/window.py FILE_OF_REPORTS|WORKSPACE

It works on a copy, so a workspace is never changed; close regdesk first. The queue is topped up with an audit sample.
Set QT_QPA_PLATFORM=offscreen where there is no screen.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

DECISIONS = 200
STARTS = 5
TARGET_MS = 50


def prepare(given, folder):
    from regdesk.services.audit.sampling import draw_sample
    from regdesk.services.review.browsing import overview
    from regdesk.storage.keys import Credentials
    from regdesk.storage.workspace import Workspace

    if given.is_dir():
        shutil.copytree(given, folder)
    else:
        os.environ["REGDESK_PASSPHRASE"] = "for this benchmark"
        subprocess.run([sys.executable, "-m", "regdesk", "import", given, "-w", folder], check=True)
    with Workspace.open(folder, Credentials.from_environment()) as workspace:
        if overview(workspace).waiting <= DECISIONS:
            draw_sample(workspace, DECISIONS + 1)


def measure(folder, started, deciding):
    """Prints the seconds until the window was ready, and the CPU's seconds; or else times the decisions."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    import regdesk.cli  # noqa: F401 (the real start goes through it)
    from regdesk.ui.app import configure_application
    from regdesk.ui.main_window import MainWindow
    from regdesk.ui.widgets.report import pane as report_pane

    def wait(until):
        deadline = time.monotonic() + 120
        while not until():
            if time.monotonic() > deadline or app.activeModalWidget():
                sys.exit(f"The window is stuck. {window.status.message.text()}")
            app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        app.processEvents()  # Paints.

    def at_rest():
        return not window.session.jobs.pending

    app = QApplication([])
    configure_application(app)
    waking = QTimer(interval=200)
    waking.start()
    window = MainWindow(folder)
    window.show()
    window.activateWindow()
    wait(at_rest)
    if not deciding:
        print(time.time() - started, time.process_time())
        window.close()
        return

    report_pane.MIN_READING_SECONDS = 0
    window.go_to("Review")
    pane, waits, spent = window.review.pane, [], time.process_time()
    wait(at_rest)
    while pane.result and len(waits) < DECISIONS:
        key = pane.result.key
        for task, letter in (("tumor_group", Qt.Key.Key_Q), ("metastasis", Qt.Key.Key_W)):
            if pane.result and pane.result.key == key and pane.result.answers[task].reason:
                before, pressed = pane.result, time.perf_counter()
                QTest.keyClick(window.review.table, letter)
                wait(lambda: at_rest() or pane.result not in (None, before))  # noqa: B023 (called at once)
                taken = time.perf_counter() - pressed
                wait(at_rest)
        waits.append(taken * 1000)
    print(
        f"From a key to the next report, over {len(waits)}: median {statistics.median(waits):.0f} ms, "
        f"worst {max(waits):.0f} ms (target: under {TARGET_MS} ms). "
        f"CPU time per report, with the recounts: {(time.process_time() - spent) * 1000 / len(waits):.0f} ms"
    )
    window.close()


def in_new_process(folder, what):
    """So that a start counts Python's own, and every import."""
    command = [sys.executable, __file__, folder, str(time.time()), what]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def time_starts(title, folder):
    starts = [map(float, in_new_process(folder, "start").split()) for _ in range(STARTS)]
    wall, cpu = map(statistics.median, zip(*starts, strict=True))
    print(f"Ready, {title}: {wall:.2f} s, with {cpu:.2f} s of CPU time (medians of {STARTS} starts)")


if __name__ == "__main__":
    if len(sys.argv) == 4:
        measure(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3] == "decide")
    elif len(sys.argv) == 2:
        with TemporaryDirectory() as scratch:
            os.environ["REGDESK_HOME"] = scratch
            time_starts("with no workspace", copy := Path(scratch, "workspace"))
            prepare(Path(sys.argv[1]), copy)
            slowly = " (a passphrase is slow to check, on purpose)" * bool(os.environ.get("REGDESK_PASSPHRASE"))
            time_starts(f"with the workspace{slowly}", copy)
            print(in_new_process(copy, "decide"), end="")
    else:
        sys.exit(__doc__)
