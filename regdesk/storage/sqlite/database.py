"""An encrypted SQLite file: connecting to it, explaining its failures, and copying, checking and rewriting it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

from sqlalchemy import Connection, Engine, QueuePool, create_engine, event
from sqlalchemy.exc import DBAPIError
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
_PRAGMAS = (
    "synchronous = FULL",  # A decision is on the disk before it is acknowledged.
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",  # SQLite's temp files are not encrypted.
    "cache_size = -65536",
    "journal_size_limit = 67108864",
)
_STEPS_PER_CHECK, _SECONDS_PER_CHECK = 20_000, 0.1  # At least, between two checks of whether the user has cancelled.
_PAGES_PER_STEP = 4096


def _connect(path: Path, key: bytes, *more: str) -> Any:
    connection = dbapi2.connect(str(path), isolation_level=None, check_same_thread=False, timeout=30)
    try:
        for setting in ("cipher_log_level = NONE", f"key = \"x'{key.hex()}'\"", *_PRAGMAS, *more):
            connection.execute(f"PRAGMA {setting}")
    except BaseException:
        connection.close()
        raise
    return connection


def open_engine(path: Path, key: bytes, begin: str = "BEGIN") -> Engine:
    """`begin` is the statement that starts each transaction."""
    creator = partial(_connect, path, key, "journal_mode = WAL")
    # The connection that was used last has the warmest cache.
    options = {"poolclass": QueuePool, "pool_use_lifo": True, "hide_parameters": True}
    engine = create_engine("sqlite://", module=dbapi2, creator=creator, **options)
    # The driver would otherwise begin no transaction before a read or a change of schema.
    event.listen(engine, "begin", lambda db: db.exec_driver_sql(begin))
    return engine


@contextmanager
def user_errors() -> Iterator[None]:
    """Turns the failures that a user can mend, such as a full disk, into UserError."""
    try:
        yield
    except (DBAPIError, dbapi2.Error) as error:
        description = str(getattr(error, "orig", error))
        for sign, message in _FAILURES.items():
            if sign in description:
                raise UserError(message) from None
        raise


def cipher_version() -> str:
    """SQLCipher's own version."""
    with closing(dbapi2.connect(":memory:")) as connection:
        return str(connection.execute("PRAGMA cipher_version").fetchone()[0]).split()[0]


def stored_format(db: Connection) -> int:
    """The format's number is in the file's header, where every release looks for it. It is 0 in an empty file."""
    return int(db.exec_driver_sql("PRAGMA user_version").scalar_one())


def store_format(db: Connection, number: int) -> None:
    db.exec_driver_sql(f"PRAGMA user_version = {number:d}")


@contextmanager
def cancellable(connection: Any, check_cancelled: Callable[[], object]) -> Iterator[None]:
    """Calls `check_cancelled` now and then during long statements, which end with whatever it raises."""
    raised: list[BaseException] = []
    due = 0.0

    def interrupts() -> bool:
        nonlocal due
        try:
            if monotonic() >= due:
                due = monotonic() + _SECONDS_PER_CHECK
                check_cancelled()
        except BaseException as error:  # The driver would swallow it.
            raised.append(error)
        return bool(raised)

    connection.set_progress_handler(interrupts, _STEPS_PER_CHECK)
    try:
        yield
    except (DBAPIError, dbapi2.Error):
        if raised:
            raise raised[0] from None
        raise
    finally:
        connection.set_progress_handler(None, 0)


def overwrite_deleted_data(path: Path, key: bytes, check_cancelled: Callable[[], object]) -> bool:
    """Rewrites the file, whose pages keep stray copies of moved rows, and empties the write-ahead log.

    VACUUM's temp file is as large as the database. It is encrypted like it, so it need not be kept in memory.
    Gives False if there was no room for it, the user would not wait, or a long read kept the old pages in use.
    """
    with user_errors(), closing(_connect(path, key, "temp_store = FILE")) as connection:
        rewritten = False
        with suppress(dbapi2.OperationalError, Cancelled), cancellable(connection, check_cancelled):
            connection.execute("VACUUM")
            rewritten = True
        still_read, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return rewritten and not still_read


def copy_database(source: Path, target: Path, key: bytes, progress: Progress) -> None:
    """The copy is not flushed to the disk."""

    def copied(status: int, left: int, pages: int) -> None:
        progress("Copying the workspace", 1 - left / max(pages, 1))

    unjournalled = partial(_connect, target, key, "journal_mode = OFF", "synchronous = OFF")
    with user_errors(), closing(_connect(source, key)) as original, closing(unjournalled()) as copy:
        original.execute("BEGIN")  # Outside a transaction, each decision made meanwhile would start the copy again.
        original.execute("PRAGMA schema_version")
        original.backup(copy, pages=_PAGES_PER_STEP, progress=copied)


def is_intact(path: Path, key: bytes, check_cancelled: Callable[[], object] = bool) -> bool:
    """Whether the key opens the file, and every page passes both SQLite's check and SQLCipher's."""

    def tampered() -> bool:  # This reads the free pages too, which the other check leaves out.
        with closing(_connect(path, key)) as connection:
            return bool(connection.execute("PRAGMA cipher_integrity_check").fetchall())

    try:
        with (
            closing(_connect(path, key)) as connection,
            cancellable(connection, check_cancelled),
            ThreadPoolExecutor(1) as pool,
        ):
            (stored,) = connection.execute("PRAGMA user_version").fetchone()  # An empty file passes both checks.
            meanwhile = pool.submit(tampered)
            sound = connection.execute("PRAGMA quick_check").fetchall() == [("ok",)]
            return bool(stored) and sound and not meanwhile.result()
    except dbapi2.DatabaseError:
        return False
