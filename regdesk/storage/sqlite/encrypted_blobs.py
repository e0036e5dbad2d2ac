"""A cache of bytes by name, in a SQLCipher file of its own. Fine-tuning keeps its embeddings in one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from regdesk.storage.sqlite.database import open_engine

_TABLE = "embeddings"  # The files of runs that earlier releases stopped have this table.


class EncryptedBlobs:
    """The cache in `file`, which the first `put` creates, under a `key` of 32 bytes.

    It holds only what can be computed again, so a database failure loses entries and raises nothing.
    """

    def __init__(self, file: Path, key: bytes) -> None:
        self._file, self._key = file, key

    def get(self, name: str) -> bytes | None:
        """What was put under `name`, or None. A damaged file is deleted, so that `put` can start a new one."""
        if not self._file.is_file():
            return None
        try:
            with self._transaction() as db:
                return db.exec_driver_sql(f"SELECT content FROM {_TABLE} WHERE name = ?", (name,)).scalar()
        except DBAPIError:
            self._file.unlink()
            return None

    def put(self, name: str, content: bytes) -> None:
        """Does nothing if `name` is taken, or if the file cannot be written, as on a cluster's disk with no locks."""
        with suppress(DBAPIError), self._transaction() as db:
            db.exec_driver_sql(f"CREATE TABLE IF NOT EXISTS {_TABLE} (name TEXT PRIMARY KEY, content BLOB)")
            db.exec_driver_sql(f"INSERT INTO {_TABLE} VALUES (?, ?)", (name, content))

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        engine = open_engine(self._file, self._key)
        try:
            with engine.begin() as db:
                yield db
        finally:
            engine.dispose()  # Windows cannot delete a file that is open.
