"""What the repositories need from a database beyond standard SQL. sqlite/dialect.py provides it for SQLite."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from sqlalchemy import ColumnElement, Connection, Insert, Select, Table

_Value = TypeVar("_Value")


class SearchIndex(Protocol):
    """Full-text search over every version of every report. Deleting a version removes it from the index."""

    version: ColumnElement[int]  # In a query that uses `matches`: the key of the version that matched.

    def add(self, db: Connection, version_keys: Sequence[int]) -> None:
        """Indexes versions that were just stored."""

    def replace_ids(self, db: Connection, by_version: Mapping[int, str], index_now: bool = True) -> None:
        """Changes `versions.ids`. Without `index_now`, `rebuild` must follow, which is quicker for very many."""

    def rebuild(self, db: Connection) -> None:
        """Indexes every version anew."""

    def matches(self, typed: str) -> ColumnElement[bool]:
        """Every word must begin a word of the text or the ids. Words in quotes stand together. None is an operator."""

    def forget_words(self, db: Connection, erased_text: str, check_cancelled: Callable[[], object]) -> None:
        """Removes any trace of deleted versions' words. It may be slow, and ends with what `check_cancelled` raises."""


class Dialect(Protocol):
    search: SearchIndex

    def insert_rows(
        self,
        db: Connection,
        table: Table,
        columns: Sequence[str],
        rows: Sequence[Sequence[Any]],
        replace: bool = False,
        keys_by: str = "",
    ) -> dict[Any, int]:
        """Inserts many rows quickly. Values go to the driver as they are, so JSON must already be text.

        With `replace`, a row overwrites one that has the same primary key. With `keys_by`, the name of a column whose
        values differ from row to row, it returns the key that the database gave to each row, by that value.
        """

    def upsert(self, table: Table) -> Insert:
        """An insert that overwrites a row with the same primary key."""

    def integers(self, db: Connection, query: Select[Any]) -> list[int]:
        """The values of a query's only column, in any order, fetched as quickly as the database allows."""

    def unindexed(self, column: ColumnElement[_Value]) -> ColumnElement[_Value]:
        """The column, with a hint not to look rows up by it, where another index is the better one."""

    def contains(self, text: ColumnElement[str], part: str) -> ColumnElement[bool]:
        """Whether `part` is in `text`, in the same letter case."""

    def most_days_between(self, start: ColumnElement[str], end: ColumnElement[str]) -> ColumnElement[Any]:
        """An upper bound on the days between two ISO dates, either of which may lack its day or month."""
