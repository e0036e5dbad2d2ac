"""Lets the workspace be written to while the next batch is made."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from regdesk.domain.progress import Progress

_Batch = TypeVar("_Batch")


def store_meanwhile(
    batches: Iterable[_Batch], store: Callable[[_Batch], float], doing: str, progress: Progress
) -> None:
    """Stores one batch at a time, in order, on another thread. `store` gives the fraction done."""
    with ThreadPoolExecutor(1, "regdesk-store") as storing:
        last = None
        for batch in batches:
            if last:
                progress(doing, last.result())
            last = storing.submit(store, batch)
        if last:
            progress(doing, last.result())
