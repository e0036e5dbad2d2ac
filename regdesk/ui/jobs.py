"""Runs work on background threads, and calls back with its result on the GUI thread."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from functools import partial
from typing import Any, TypeVar, cast

from PySide6.QtCore import QObject, Qt, Signal

from regdesk.domain.errors import Cancelled
from regdesk.domain.progress import Progress

_T = TypeVar("_T")
ErrorHandler = Callable[[Exception], None]


class Worker(Enum):
    """The background threads. Each runs its jobs in order, and never waits for another's."""

    DECISIONS = auto()  # Decisions, and the report on screen.
    LISTS = auto()  # The rows of tables.
    COUNTS = auto()  # Totals and estimates.
    LONG = auto()  # Jobs with a progress bar, such as an import.


class BackgroundJobs(QObject):
    """Runs functions on the `Worker` threads. Their callbacks run on the GUI thread.

    `busy` is whether a long job is running, and `pending` counts the jobs of any kind that have yet to call back.
    """

    progressed = Signal(str, float)  # The long job's current step, and the fraction done or -1 if unknown.
    busy_changed = Signal(bool)
    failed = Signal(Exception)  # From a job that has no `on_error`.
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.busy = False
        self.pending = 0
        self._executors = {worker: ThreadPoolExecutor(1, f"regdesk-{worker.name}") for worker in Worker}
        self._latest_tokens: dict[object, object] = {}
        self._cancel_requested = threading.Event()
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(
        self, worker: Worker, work: Callable[[], _T], on_done: Callable[[_T], Any], on_error: ErrorHandler | None = None
    ) -> None:
        """Queues `work`. Its return value goes to `on_done`, and its exception to `on_error` or the `failed` signal."""

        def job() -> None:
            try:
                self._finished.emit(partial(on_done, work()))
            except BaseException as error:  # A panic in the tokenizer is no Exception.
                self._finished.emit(partial(on_error or self.failed.emit, cast(Exception, error)))

        if not self._closed:
            self.pending += 1
            self._executors[worker].submit(job)

    def run_latest(self, worker: Worker, key: object, work: Callable[[], _T], on_done: Callable[[_T], Any]) -> None:
        """Like `run`, but a later call with the same `key` supersedes this one, whose `on_done` is then not called."""
        token = self._latest_tokens[key] = object()

        def run_if_latest() -> list[_T]:
            return [work()] if self._latest_tokens.get(key) is token else []

        def deliver(values: list[_T]) -> None:
            if self._latest_tokens.get(key) is token:
                on_done(values[0])

        self.run(worker, run_if_latest, deliver)

    def discard_result(self, key: object = None) -> None:
        """Drops the pending result of `run_latest` for `key`, or for every key if it is None."""
        tokens = self._latest_tokens.items()
        self._latest_tokens = {} if key is None else {other: token for other, token in tokens if other is not key}

    def run_long(
        self,
        description: str,
        work: Callable[[Progress], _T],
        on_done: Callable[[_T], Any],
        on_error: ErrorHandler | None = None,
    ) -> None:
        """Runs a job that reports progress and can be cancelled. The caller checks first that none is running."""

        def progress(step: str, fraction: float) -> None:
            if self._cancel_requested.is_set():
                raise Cancelled
            self.progressed.emit(step, fraction)

        def finish(callback: Callable[[Any], Any], value: object) -> None:
            self._set_busy(False)
            callback(value)

        self._cancel_requested.clear()
        self._set_busy(True)
        self.progressed.emit(description, -1)
        self.run(
            Worker.LONG, lambda: work(progress), partial(finish, on_done), partial(finish, on_error or self.failed.emit)
        )

    def cancel(self) -> None:
        """Makes the long job raise `Cancelled` when it next reports progress."""
        self._cancel_requested.set()

    def close(self) -> None:
        """Cancels the long job, and waits for the queued ones, so that every decision reaches the disk."""
        self._closed = True
        self.cancel()
        self.discard_result()
        for executor in self._executors.values():
            executor.shutdown()

    def wait_for_short_jobs(self) -> None:
        """Blocks until the other workers have finished their queued jobs. Call it from a long job."""
        for worker in (Worker.DECISIONS, Worker.LISTS, Worker.COUNTS):
            if not self._closed:
                self._executors[worker].submit(int).result()

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        self.busy_changed.emit(busy)

    def _deliver(self, callback: Callable[[], Any]) -> None:
        try:
            if not self._closed:
                callback()
        finally:
            self.pending -= 1
