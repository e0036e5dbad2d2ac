"""What is particular to SQLite and SQLCipher, but for the search index."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Insert,
    QueuePool,
    Select,
    Table,
    UnaryExpression,
    case,
    create_engine,
    event,
    func,
    select,
)
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.operators import custom_op
from sqlcipher3 import dbapi2

from regdesk.domain.errors import Cancelled, UserError
from regdesk.domain.messages import WorkspaceProblem
from regdesk.domain.progress import Progress

_FAILURES = {
    "disk is full": WorkspaceProblem.DISK_FULL(),
    "disk I/O error": WorkspaceProblem.DISK_FAILED(),
    "unable to open": WorkspaceProblem.CANNOT_OPEN(),
    "readonly": WorkspaceProblem.READ_ONLY(),
    "malformed": WorkspaceProblem.DAMAGED_WORKSPACE(),
    "not a database": WorkspaceProblem.DAMAGED_WORKSPACE(),
}
_SETTINGS = (
    "synchronous = FULL",  # A decision is on the disk before it is acknowledged.
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",  # SQLite's temp files are not encrypted.
    "cache_size = -65536",
    "journal_size_limit = 67108864",
)
_EXTRAS = (
    "CREATE TRIGGER log_is_never_changed BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'The log is append-only'); END",
    "CREATE TRIGGER log_is_never_cut BEFORE DELETE ON log BEGIN SELECT RAISE(ABORT, 'The log is append-only'); END",
)
_MOST_VALUES = 32_766  # In one statement.
_STEPS_PER_LOOK, _SECONDS_PER_LOOK = 20_000, 0.1  # At least, between two looks at whether the user has cancelled.
_PAGES_PER_LOOK = 4096
_Value = TypeVar("_Value")


def _connect(path: Path, key: bytes, *more: str) -> Any:
    connection = dbapi2.connect(str(path), isolation_level=None, check_same_thread=False, timeout=30)
    try:
        for setting in ("cipher_log_level = NONE", f"key = \"x'{key.hex()}'\"", *_SETTINGS, *more):
            connection.execute(f"PRAGMA {setting}")
    except BaseException:
        connection.close()
        raise
    return connection


def open_engine(path: Path, key: bytes) -> Engine:
    creator = partial(_connect, path, key, "journal_mode = WAL")
    # The connection that was used last has the warmest cache.
    options = {"poolclass": QueuePool, "pool_use_lifo": True, "hide_parameters": True}
    engine = create_engine("sqlite://", module=dbapi2, creator=creator, **options)
    # The driver would otherwise begin no transaction before a read or a change of schema.
    event.listen(engine, "begin", lambda db: db.exec_driver_sql("BEGIN"))
    return engine


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except (DBAPIError, dbapi2.Error) as error:
        said = str(getattr(error, "orig", error))
        for sign, message in _FAILURES.items():
            if sign in said:
                raise UserError(message) from None
        raise


def create_extras(db: Connection) -> None:
    for statement in _EXTRAS:
        db.exec_driver_sql(statement)


def stored_format(db: Connection) -> int:
    return int(db.exec_driver_sql("PRAGMA user_version").scalar_one())


def store_format(db: Connection, number: int) -> None:
    db.exec_driver_sql(f"PRAGMA user_version = {number:d}")


def upsert(into: Table) -> Insert:
    statement = insert(into)
    changing = {each.name: statement.excluded[each.name] for each in into.columns if not each.primary_key}
    return statement.on_conflict_do_update(index_elements=list(into.primary_key), set_=changing)


def put(
    db: Connection, into: Table, columns: Sequence[str], rows: Sequence[Sequence[Any]], replacing: bool = False
) -> None:
    """Inserts plain values, many rows to a statement: a thread waits for Python's lock again after each statement."""
    names, each_row = ", ".join(f'"{name}"' for name in columns), f"({','.join('?' * len(columns))})"
    changing = ", ".join(f'"{name}" = excluded."{name}"' for name in columns if not into.c[name].primary_key)
    ending, most = f" ON CONFLICT DO UPDATE SET {changing}" * replacing, min(_MOST_VALUES // len(columns), 512)
    for start in range(0, len(rows), most):
        some = rows[start : start + most]
        statement = f"INSERT INTO {into.name} ({names}) VALUES {','.join([each_row] * len(some))}{ending}"
        db.exec_driver_sql(statement, tuple(chain.from_iterable(some)))


def plain_rows(db: Connection, query: Any) -> list[Any]:
    """The driver's own tuples, with no column converted, which saves a third of the time."""
    with db.execute(query) as result:
        return list(result.cursor.fetchall())


def numbers(db: Connection, query: Select[Any]) -> list[int]:
    """A query's one column, fetched as one value, which is several times faster than row by row."""
    return list(json.loads(db.execute(select(func.json_group_array(*query.subquery().c))).scalar_one()))


def next_key(db: Connection, of: Table) -> int:
    return int(db.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = ?", (of.name,)).scalar() or 0) + 1


def unindexed(column: ColumnElement[_Value]) -> ColumnElement[_Value]:
    """Keeps SQLite from looking rows up by this column, where another index is the better one."""
    return UnaryExpression(column, operator=custom_op("+"), type_=column.type)


@contextmanager
def cancellable(connection: Any, look: Callable[[], object]) -> Iterator[None]:
    """Calls `look` now and then during long statements, which end with whatever it raises."""
    raised: list[BaseException] = []
    due = 0.0

    def interrupts() -> bool:
        nonlocal due
        try:
            if monotonic() >= due:
                due = monotonic() + _SECONDS_PER_LOOK
                look()
        except BaseException as error:  # The driver would swallow it.
            raised.append(error)
        return bool(raised)

    connection.set_progress_handler(interrupts, _STEPS_PER_LOOK)
    try:
        yield
    except (DBAPIError, dbapi2.Error):
        if raised:
            raise raised[0] from None
        raise
    finally:
        connection.set_progress_handler(None, 0)


def most_days_between(start: ColumnElement[str], end: ColumnElement[str]) -> ColumnElement[Any]:
    """An upper bound, since either date may be partial."""
    first, last = (func.julianday(func.substr(each + "-01-01", 1, 10)) for each in (start, end))
    return last - first + case((func.length(end) < 10, 366), else_=0)


def drop_old_pages(path: Path, key: bytes, look: Callable[[], object]) -> bool:
    """Rewrites the file, whose pages keep stray copies of moved rows, and empties the write-ahead log.

    VACUUM's temp file is as large as the database. It is encrypted like it, so it need not be kept in memory.
    Gives False if there was no room for it, the user would not wait, or a long read kept the old pages in use.
    """
    with plain_failures(), closing(_connect(path, key, "temp_store = FILE")) as connection:
        rewritten = False
        with suppress(dbapi2.OperationalError, Cancelled), cancellable(connection, look):
            connection.execute("VACUUM")
            rewritten = True
        still_read, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return rewritten and not still_read


def copy_database(source: Path, target: Path, key: bytes, progress: Progress) -> None:
    """The copy is not flushed to the disk."""

    def copied(status: int, left: int, pages: int) -> None:
        progress("Copying the workspace", 1 - left / max(pages, 1))

    unjournalled = partial(_connect, target, key, "journal_mode = OFF", "synchronous = OFF")
    with plain_failures(), closing(_connect(source, key)) as original, closing(unjournalled()) as copy:
        original.execute("BEGIN")  # Outside a transaction, each decision made meanwhile would start the copy again.
        original.execute("PRAGMA schema_version")
        original.backup(copy, pages=_PAGES_PER_LOOK, progress=copied)


def is_intact(path: Path, key: bytes, look: Callable[[], object] = bool) -> bool:
    def tampered() -> bool:  # This reads the free pages too, which the other check leaves out.
        with closing(_connect(path, key)) as connection:
            return bool(connection.execute("PRAGMA cipher_integrity_check").fetchall())

    try:
        with closing(_connect(path, key)) as connection, cancellable(connection, look), ThreadPoolExecutor(1) as pool:
            (stored,) = connection.execute("PRAGMA user_version").fetchone()  # An empty file passes both checks.
            meanwhile = pool.submit(tampered)
            sound = connection.execute("PRAGMA quick_check").fetchall() == [("ok",)]
            return bool(stored) and sound and not meanwhile.result()
    except dbapi2.DatabaseError:
        return False
