"""Runs work away from the interface's thread, and hands its outcome back on it."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from functools import partial
from typing import Any, TypeVar, cast

from PySide6.QtCore import QObject, Qt, Signal

from regdesk.domain.errors import Cancelled
from regdesk.domain.progress import Progress

_Outcome = TypeVar("_Outcome")
Failed = Callable[[Exception], None]


class Lane(Enum):
    """Each lane is one thread, so its jobs keep their order and never wait for another lane's."""

    DECISIONS = auto()  # Decisions, and the report on screen.
    LISTS = auto()
    COUNTS = auto()
    LONG = auto()


class Jobs(QObject):
    progressed = Signal(str, float)
    busy_changed = Signal(bool)
    failed = Signal(Exception)
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.busy = False
        self.unfinished = 0
        self._lanes = {lane: ThreadPoolExecutor(1, f"regdesk-{lane.name}") for lane in Lane}
        self._latest: dict[object, object] = {}
        self._cancelling = threading.Event()
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(
        self, lane: Lane, work: Callable[[], _Outcome], done: Callable[[_Outcome], Any], failed: Failed | None = None
    ) -> None:
        def job() -> None:
            try:
                self._finished.emit(partial(done, work()))
            except BaseException as error:  # A panic in the tokenizer is no Exception.
                self._finished.emit(partial(failed or self.failed.emit, cast(Exception, error)))

        if not self._closed:
            self.unfinished += 1
            self._lanes[lane].submit(job)

    def ask(self, lane: Lane, topic: object, work: Callable[[], _Outcome], done: Callable[[_Outcome], Any]) -> None:
        """A read that a later one on the same `topic` makes needless."""
        ticket = self._latest[topic] = object()

        def answer() -> list[_Outcome]:
            return [work()] if self._latest.get(topic) is ticket else []

        def deliver(answers: list[_Outcome]) -> None:
            if self._latest.get(topic) is ticket:
                done(answers[0])

        self.run(lane, answer, deliver)

    def forget(self, topic: object = None) -> None:
        """Drops the pending answer on `topic`, or on all."""
        self._latest = {} if topic is None else {key: each for key, each in self._latest.items() if key is not topic}

    def run_long(
        self,
        doing: str,
        work: Callable[[Progress], _Outcome],
        done: Callable[[_Outcome], Any],
        failed: Failed | None = None,
    ) -> None:
        """With progress and cancel. One runs at a time."""

        def progress(step: str, fraction: float) -> None:
            if self._cancelling.is_set():
                raise Cancelled
            self.progressed.emit(step, fraction)

        def finish(then: Callable[[Any], Any], outcome: object) -> None:
            self._set_busy(False)
            then(outcome)

        self._cancelling.clear()
        self._set_busy(True)
        self.progressed.emit(doing, -1)
        self.run(Lane.LONG, lambda: work(progress), partial(finish, done), partial(finish, failed or self.failed.emit))

    def cancel(self) -> None:
        self._cancelling.set()

    def close(self) -> None:
        """Cancels what is long, but lets every decision that was made reach the disk."""
        self._closed = True
        self.cancel()
        self.forget()
        for lane in self._lanes.values():
            lane.shutdown()

    def drain(self) -> None:
        """Waits, on the long lane, until the other lanes have finished what they hold."""
        for lane in (Lane.DECISIONS, Lane.LISTS, Lane.COUNTS):
            if not self._closed:
                self._lanes[lane].submit(int).result()

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        self.busy_changed.emit(busy)

    def _deliver(self, callback: Callable[[], Any]) -> None:
        try:
            if not self._closed:
                callback()
        finally:
            self.unfinished -= 1
