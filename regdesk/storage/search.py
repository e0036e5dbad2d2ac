"""The search index, in SQLite's FTS5. It holds every version of every report."""

import re
import unicodedata

from sqlalchemy import ColumnElement, Connection, Integer, column, insert, select, table

from regdesk.storage.schema import versions

_ACCENTS = r"\u0300-\u036f"
_index = table("search", column("rowid", Integer), column("ids"), column("text"), column("search"))
VERSION = _index.c.rowid


def create(db: Connection) -> None:
    for statement in (
        "CREATE VIRTUAL TABLE search USING fts5(ids, text, content='versions', content_rowid='key')",
        "INSERT INTO search(search, rank) VALUES ('secure-delete', 1)",
        """CREATE TRIGGER search_forgets AFTER DELETE ON versions BEGIN
            INSERT INTO search(search, rowid, ids, text) VALUES ('delete', old.key, old.ids, old.text); END""",
    ):
        db.exec_driver_sql(statement)


def add(db: Connection, first_version: int) -> None:
    added = select(*versions.c["key", "ids", "text"]).where(versions.c.key >= first_version)
    db.execute(insert(_index).from_select(["rowid", "ids", "text"], added))


def finds(typed: str) -> ColumnElement[bool]:
    """Every word must begin a word of the text or the ids; "quoted words" stand together. Nothing is an operator."""
    parts = re.findall(r'["“„]([^"“”]*)["“”]|([^\s"“”]+)', typed)
    terms = [words for quoted, word in parts if (words := re.findall(rf"[\w{_ACCENTS}]+", quoted or word))]
    # One or two letters begin so many words that looking them all up would take seconds.
    query = " ".join(f'"{" ".join(words)}"{"*" * (len(words[-1]) > 2)}' for words in terms) or '""'
    return _index.c.search.match(query)


def forget_words(db: Connection, erased: str) -> None:
    """The index marks each page with the start of its first word, and keeps the mark when that word is deleted.

    Merging its segments writes new marks. Where it has only one segment, it must be rebuilt, which is far slower.
    """
    folded = re.sub(f"[{_ACCENTS}]", "", unicodedata.normalize("NFD", erased)).lower()
    db.exec_driver_sql("CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab(main, search, instance)")
    for command in ("optimize", "rebuild"):
        if _keeps_a_mark(db, folded):
            db.exec_driver_sql("INSERT INTO search(search) VALUES (?)", (command,))
        else:
            return


def _keeps_a_mark(db: Connection, erased: str) -> bool:
    """One that no remaining word explains."""
    marks = {term[1:].decode(errors="ignore") for term in db.exec_driver_sql("SELECT term FROM search_idx").scalars()}
    following = "SELECT term FROM temp.words WHERE term >= ? LIMIT 1"
    return any(
        not (db.exec_driver_sql(following, (mark,)).scalar() or "").startswith(mark) for mark in marks if mark in erased
    )
