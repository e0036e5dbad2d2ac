"""The part of workspace.py that drives the real window: each page's first load, then reviewing during an import."""

import gc
import os
import statistics
import time
from itertools import pairwise

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from regdesk.intake.account import ReadAccount
from regdesk.services.pipeline.importing import import_reports
from regdesk.ui.app import configure_application
from regdesk.ui.main_window import MainWindow
from regdesk.ui.widgets.report import pane as report_pane
from tests.benchmarks.big import sources_of, timed

IMPORTED = 5000
_TICK_MS = 5
_SECONDS_BETWEEN_DECISIONS = 0.2


def time_window(folder, texts, scratch):
    def wait(until):
        while not until():
            if app.activeModalWidget():
                raise SystemExit("The window is stuck on a dialog.")
            app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        app.processEvents()  # Paints.

    def settle(first=bool, *given):
        first(*given)
        wait(lambda: not window.session.jobs.pending)

    def decide():
        before, pressed = pane.result, time.perf_counter()
        QTest.keyClick(window.review.table, Qt.Key.Key_Q if before.answers["tumor_group"].reason else Qt.Key.Key_W)
        wait(lambda: pane.result not in (None, before) or not window.session.jobs.pending)
        return (time.perf_counter() - pressed) * 1000

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app, ticks = QApplication([]), []
    configure_application(app)
    ticking = QTimer(interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
    ticking.timeout.connect(lambda: ticks.append((time.perf_counter(), time.process_time())))
    ticking.start()
    report_pane.MIN_READING_SECONDS = 0
    window = MainWindow(folder)
    gc.freeze()  # As ui.app.run does.
    timed("window: ready, with the passphrase check", settle, window.show)
    for page in ("Reports", "Patients", "Quality", "Models", "Import", "Review"):
        timed(f"window: {page}", settle, window.go_to, page)

    window.activateWindow()
    window.review.table.setFocus()
    wait(window.isActiveWindow)
    pane, session, waits = window.review.pane, window.session, []
    sources = sources_of(scratch / "new.csv", texts, range(IMPORTED), 200_000, prefix=f"N{int(time.time())}")
    ticks.clear()
    session.run_long(
        "Importing",
        lambda workspace, progress: import_reports(workspace, sources, session.model, ReadAccount(), progress),
        bool,
    )
    while session.jobs.busy:
        waits.append(decide())
        due = time.perf_counter() + _SECONDS_BETWEEN_DECISIONS
        wait(lambda due=due: time.perf_counter() > due)
    wall, cpu = (max(later - earlier for earlier, later in pairwise(clock)) for clock in zip(*ticks, strict=True))
    print(f"Importing {IMPORTED:,} reports took {ticks[-1][0] - ticks[0][0]:.1f} s.")
    print(f"The longest stall was {wall * 1000:.0f} ms. In CPU time, of all threads: {cpu * 1000:.0f} ms.")
    print(f"{len(waits)} decisions meanwhile: median {statistics.median(waits):.0f} ms, worst {max(waits):.0f} ms.")
    window.close()
