"""A list that may outgrow memory, and may hold patient data."""

import os
import pickle
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Generic, TypeVar

from regdesk.domain.errors import UserError
from regdesk.domain.messages import SystemProblem

HELD_BYTES = 8_000_000
_Item = TypeVar("_Item")


class Spool(Generic[_Item]):
    """Past HELD_BYTES, items go to a temp file. Its key is never saved, and it vanishes even after a crash."""

    def __init__(self, items: Iterable[_Item] = ()) -> None:
        self._held: list[bytes] = []
        self._held_bytes = self._stored = 0
        for item in items:
            self.append(item)

    def __len__(self) -> int:
        return self._stored + len(self._held)

    def __getitem__(self, position: int) -> _Item:
        if position >= self._stored:
            packed = self._held[position - self._stored]
        else:
            (packed,) = self._file.execute("SELECT item FROM items WHERE rowid = ?", (position + 1,)).fetchone()
        item: _Item = pickle.loads(packed)
        return item

    def __iter__(self) -> Iterator[_Item]:
        if self._stored:
            yield from (pickle.loads(packed) for (packed,) in self._file.execute("SELECT item FROM items"))
        yield from map(pickle.loads, self._held)

    def append(self, item: _Item) -> None:
        self._held.append(packed := pickle.dumps(item))
        self._held_bytes += len(packed)
        if self._held_bytes > HELD_BYTES:
            try:
                self._file.executemany("INSERT INTO items VALUES (?)", zip(self._held))
            except self._file.OperationalError:
                raise UserError(SystemProblem.TEMP_FOLDER_FULL()) from None
            self._stored, self._held, self._held_bytes = len(self), [], 0

    @cached_property
    def _file(self) -> Any:
        from sqlcipher3 import dbapi2

        db = dbapi2.connect(":memory:", isolation_level=None, check_same_thread=False)
        # An empty name is SQLite's own temp file. With no journal and no commit, nothing else is ever written.
        db.executescript(f"""
            PRAGMA temp_store = FILE;
            ATTACH '' AS spool KEY "x'{os.urandom(32).hex()}'";
            PRAGMA spool.cipher_use_hmac = OFF;
            PRAGMA spool.journal_mode = OFF;
            PRAGMA spool.cache_size = -2000;
            BEGIN;
            CREATE TABLE spool.items (item);
        """)
        return db
