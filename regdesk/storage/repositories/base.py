"""What all repositories share."""

import getpass
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, Select, Table, func, insert, select

from regdesk.storage.dialect import Dialect

KeyRange = tuple[int, int]  # The lowest and the highest key of some reports. Large changes go a range at a time.
_KEYS_PER_QUERY = 500
_Key = TypeVar("_Key", int, bytes)
_Other = TypeVar("_Other", bound="Repository")


def key_batches(keys: Iterable[_Key]) -> Iterator[list[_Key]]:
    """The keys, in lists that are short enough for one query."""
    remaining = iter(keys)
    while batch := list(islice(remaining, _KEYS_PER_QUERY)):
        yield batch


def current_user() -> str:
    """The name under which this process's work is recorded."""
    return getpass.getuser()


def user_and_time() -> dict[str, Any]:
    """The columns `user` and `at`, for a row that is written now."""
    return {"user": current_user(), "at": datetime.now().astimezone()}


class Repository:
    def __init__(self, db: Connection, dialect: Dialect) -> None:
        self._db, self._dialect = db, dialect

    def _use(self, other: type[_Other]) -> _Other:
        """Another repository, on the same transaction."""
        return other(self._db, self._dialect)

    def _insert(self, table: Table, row: dict[str, Any]) -> int:
        """Inserts one row, and returns its key."""
        return int(self._db.execute(insert(table).returning(table.c.key), row).scalar_one())

    def _count(self, query: Select[Any]) -> int:
        return int(self._db.execute(select(func.count()).select_from(query.subquery())).scalar_one())

    def _tuples(self, query: Executable) -> list[Any]:
        """The driver's own rows, with no column converted, which saves a third of the time on many rows."""
        with self._db.execute(query) as result:
            return list(result.cursor.fetchall())
