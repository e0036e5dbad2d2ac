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
    """Yields the items, and reports now and then what share of `total` has gone by."""
    for done, item in enumerate(items):
        if done % 256 == 0:
            progress(doing, done / max(total, 1))
        yield item


def part(progress: Progress, start: float, end: float) -> Progress:
    """A callback for one step, whose 0 to 1 is `start` to `end` of the whole."""
    return lambda doing, fraction: progress(doing, start + (end - start) * fraction)


@dataclass(frozen=True)
class Monitor:
    """How a training run reports back."""

    progress: Progress = silent  # Over the whole run.
    measured: Callable[[str, float, float], None] = lambda series, epoch, value: None  # For live plots.
