"""Keeps every core busy: the model runs on a pool of threads, while another thread writes to the workspace."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol, TypeVar

from regdesk.domain.progress import Progress
from regdesk.domain.report import Report

_CHUNK_REPORTS, _CHUNK_CHARACTERS = 192, 800_000


class _HasReport(Protocol):
    @property
    def report(self) -> Report: ...


_Item = TypeVar("_Item", bound=_HasReport)
_Output = TypeVar("_Output")
_Batch = TypeVar("_Batch")


def predict_in_threads(
    items: Iterable[_Item], predict: Callable[[list[_Item]], list[_Output]]
) -> Iterator[list[tuple[_Item, _Output]]]:
    """Yields chunks of the items, in order, each item with its output. It reads only a few chunks ahead."""

    def run(chunk: list[_Item]) -> list[tuple[_Item, _Output]]:
        return list(zip(chunk, predict(chunk), strict=True))

    cores = os.cpu_count() or 1
    pool = ThreadPoolExecutor(cores)
    running: deque[Future[list[tuple[_Item, _Output]]]] = deque()
    try:
        for chunk in chunks(items):
            running.append(pool.submit(run, chunk))
            if len(running) > cores:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def chunks(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    """The items in lists of a few hundred reports, or fewer if they are long."""
    chunk, characters = [], 0
    for item in items:
        chunk.append(item)
        characters += len(item.report.text)
        if len(chunk) == _CHUNK_REPORTS or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def save_in_background(
    batches: Iterable[_Batch], save: Callable[[_Batch], float], doing: str, progress: Progress
) -> None:
    """Saves each batch, in order, on another thread while the next one is made. `save` returns the fraction done."""
    with ThreadPoolExecutor(1, "regdesk-store") as saver:
        last = None
        for batch in batches:
            if last:
                progress(doing, last.result())
            last = saver.submit(save, batch)
        if last:
            progress(doing, last.result())
