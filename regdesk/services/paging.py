"""Long lists are read a page at a time."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

PAGE_ROWS = 100
_Row = TypeVar("_Row")


@dataclass(frozen=True)
class PagedRows(Generic[_Row]):
    rows: list[_Row]
    after: Any = None  # Pass it back to get the next page. It is None on the last page.
