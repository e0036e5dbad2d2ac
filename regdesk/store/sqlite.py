"""All that is particular to SQLite and SQLCipher."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Insert,
    QueuePool,
    Select,
    Table,
    case,
    column,
    create_engine,
    event,
    func,
    select,
    table,
)
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DBAPIError
from sqlcipher3 import dbapi2

from regdesk.domain.errors import UserError

DAMAGED = "The workspace is damaged. Restore its latest backup."
_FAILURES = {
    "disk is full": "The disk is full. Free some space and try again: all that was saved before is safe.",
    "disk I/O error": "The disk refused to read or write. Check that it has free space: all that was saved is safe.",
    "unable to open": "The workspace cannot be opened. Check its folder's access rights and free space.",
    "readonly": "The workspace cannot be written to. Ask for write access to its folder.",
    "malformed": DAMAGED,
    "not a database": DAMAGED,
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
    "CREATE VIRTUAL TABLE search USING fts5(ids, text, content='versions', content_rowid='key')",
    "INSERT INTO search(search, rank) VALUES ('secure-delete', 1)",
    """CREATE TRIGGER search_forgets AFTER DELETE ON versions BEGIN
        INSERT INTO search(search, rowid, ids, text) VALUES ('delete', old.key, old.ids, old.text); END""",
    "CREATE TRIGGER log_is_never_changed BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'The log is append-only'); END",
    "CREATE TRIGGER log_is_never_cut BEFORE DELETE ON log BEGIN SELECT RAISE(ABORT, 'The log is append-only'); END",
)
_ACCENTS = r"\u0300-\u036f"
search = table("search", column("rowid"), column("ids"), column("text"), column("search"))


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
    engine = create_engine("sqlite://", module=dbapi2, creator=creator, poolclass=QueuePool, hide_parameters=True)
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


def versions_matching(typed: str) -> Select[Any]:
    """Every word must begin a word of the text or the ids; "quoted words" stand together. Nothing is an operator."""
    parts = re.findall(r'["“„]([^"“”]*)["“”]|([^\s"“”]+)', typed)
    terms = [words for quoted, word in parts if (words := re.findall(rf"[\w{_ACCENTS}]+", quoted or word))]
    # One or two letters begin so many words that looking them all up would take seconds.
    query = " ".join(f'"{" ".join(words)}"{"*" * (len(words[-1]) > 2)}' for words in terms) or '""'
    return select(search.c.rowid).where(search.c.search.match(query))


def forget_words(db: Connection, erased: str) -> None:
    """The search index marks each page with the start of its first word, and keeps the mark when that word is deleted.

    Only a rebuild removes it. That is slow, so it is done only where a mark is left that no remaining word explains.
    """
    folded = re.sub(f"[{_ACCENTS}]", "", unicodedata.normalize("NFD", erased)).lower()
    db.exec_driver_sql("CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab(main, search, instance)")
    marks = {term[1:].decode(errors="ignore") for term in db.exec_driver_sql("SELECT term FROM search_idx").scalars()}
    for mark in (mark for mark in marks if mark in folded):
        following = db.exec_driver_sql("SELECT term FROM temp.words WHERE term >= ? LIMIT 1", (mark,)).scalar()
        if not (following or "").startswith(mark):
            db.exec_driver_sql("INSERT INTO search(search) VALUES ('rebuild')")
            return


def most_days_between(start: ColumnElement[str], end: ColumnElement[str]) -> ColumnElement[Any]:
    """An upper bound, since either date may be partial."""
    first, last = (func.julianday(func.substr(each + "-01-01", 1, 10)) for each in (start, end))
    return last - first + case((func.length(end) < 10, 366), else_=0)


def drop_old_pages(path: Path, key: bytes) -> None:
    """Rewrites the file, whose pages keep stray copies of moved rows, and empties the write-ahead log.

    VACUUM's temp file is as large as the database. It is encrypted like it, so it need not be kept in memory.
    """
    with plain_failures(), closing(_connect(path, key, "temp_store = FILE")) as connection:
        with suppress(dbapi2.OperationalError):  # No room for it. The rows themselves are overwritten already.
            connection.execute("VACUUM")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def copy_database(source: Path, target: Path, key: bytes) -> None:
    with plain_failures(), closing(_connect(source, key)) as original, closing(_connect(target, key)) as copy:
        original.backup(copy)


def is_intact(path: Path, key: bytes) -> bool:
    try:
        with closing(_connect(path, key)) as connection:
            tampered = connection.execute("PRAGMA cipher_integrity_check").fetchall()
            (stored,) = connection.execute("PRAGMA user_version").fetchone()  # An empty file passes both checks.
            return bool(stored) and not tampered and connection.execute("PRAGMA quick_check").fetchall() == [("ok",)]
    except dbapi2.DatabaseError:
        return False
