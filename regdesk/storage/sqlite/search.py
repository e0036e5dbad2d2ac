"""`storage.dialect.SearchIndex`, in SQLite's FTS5."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, Integer, bindparam, column, insert, literal, select, table, update

from regdesk.storage.schema import versions
from regdesk.storage.sqlite.database import cancellable

_ACCENTS = r"\u0300-\u036f"
_index = table("search", column("rowid", Integer), column("ids"), column("text"), column("search"))


def create_search_index(db: Connection) -> None:
    for statement in (
        "CREATE VIRTUAL TABLE search USING fts5(ids, text, content='versions', content_rowid='key')",
        "INSERT INTO search(search, rank) VALUES ('secure-delete', 1)",
        """CREATE TRIGGER search_forgets AFTER DELETE ON versions BEGIN
            INSERT INTO search(search, rowid, ids, text) VALUES ('delete', old.key, old.ids, old.text); END""",
    ):
        db.exec_driver_sql(statement)


class Fts5Index:
    version: ColumnElement[int] = _index.c.rowid

    def add(self, db: Connection, version_keys: Sequence[int]) -> None:
        added = select(*versions.c["key", "ids", "text"]).where(versions.c.key.in_(version_keys))
        db.execute(insert(_index).from_select(["rowid", "ids", "text"], added))

    def replace_ids(self, db: Connection, by_version: Mapping[int, str], index_now: bool = True) -> None:
        for key, ids in by_version.items() if index_now else ():
            old = select(literal("delete"), *versions.c["key", "ids", "text"]).where(versions.c.key == key)
            db.execute(insert(_index).from_select(["search", "rowid", "ids", "text"], old))
            db.execute(update(versions).where(versions.c.key == key).values(ids=ids))
            self.add(db, [key])
        if by_version and not index_now:
            rows = [{"version": key, "ids": ids} for key, ids in by_version.items()]
            db.execute(update(versions).where(versions.c.key == bindparam("version")), rows)

    def rebuild(self, db: Connection) -> None:
        db.exec_driver_sql("INSERT INTO search(search) VALUES ('rebuild')")

    def matches(self, typed: str) -> ColumnElement[bool]:
        parts = re.findall(r'["“„]([^"“”]*)["“”]|([^\s"“”]+)', typed)
        terms = [words for quoted, word in parts if (words := re.findall(rf"[\w{_ACCENTS}]+", quoted or word))]
        # One or two letters begin so many words that looking them all up would take seconds.
        query = " ".join(f'"{" ".join(words)}"{"*" * (len(words[-1]) > 2)}' for words in terms) or '""'
        return _index.c.search.match(query)

    def forget_words(self, db: Connection, erased_text: str, check_cancelled: Callable[[], object]) -> None:
        """FTS5 labels each page with the start of its first word, and keeps the label when that word is deleted.

        Merging the index's segments writes new labels. An index of one segment must be rebuilt, which is far slower.
        """
        folded = re.sub(f"[{_ACCENTS}]", "", unicodedata.normalize("NFD", erased_text)).lower()
        with cancellable(db.connection.driver_connection, check_cancelled):
            db.exec_driver_sql("CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab(main, search, instance)")
            for command in ("optimize", "rebuild"):
                if not _has_label_from(db, folded):
                    break
                db.exec_driver_sql("INSERT INTO search(search) VALUES (?)", (command,))


def _has_label_from(db: Connection, erased_text: str) -> bool:
    """Whether a page's label is part of the erased text, and begins no word that is still in the index."""
    labels = {term[1:].decode(errors="ignore") for term in db.exec_driver_sql("SELECT term FROM search_idx").scalars()}
    next_word = "SELECT term FROM temp.words WHERE term >= ? LIMIT 1"
    return any(
        not (db.exec_driver_sql(next_word, (label,)).scalar() or "").startswith(label)
        for label in labels
        if label in erased_text
    )
