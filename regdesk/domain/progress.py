"""How a long operation says how far it is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

# Takes what is being done, and the fraction done. It stops the operation by raising Cancelled.
Progress = Callable[[str, float], None]
_Item = TypeVar("_Item")


def silent(doing: str, fraction: float) -> None:
    pass


def tracked(items: Iterable[_Item], total: int, doing: str, progress: Progress) -> Iterator[_Item]:
    for done, item in enumerate(items):
        if done % 256 == 0:
            progress(doing, done / max(total, 1))
        yield item


def part(progress: Progress, start: float, end: float) -> Progress:
    """For a step that takes from `start` to `end` of the whole."""
    return lambda doing, fraction: progress(doing, start + (end - start) * fraction)


@dataclass(frozen=True)
class Monitor:
    progress: Progress = silent  # Over the whole study.
    measured: Callable[[str, float, float], None] = lambda series, epoch, value: None  # For live plots.
