"""SQLite's side of `storage.dialect.Dialect`, and the parts of its schema that SQLAlchemy cannot describe."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, Insert, Select, Table, UnaryExpression, case, func, select
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.sql.operators import custom_op

from regdesk.storage.dialect import SearchIndex
from regdesk.storage.sqlite.search import Fts5Index, create_search_index

_APPEND_ONLY_LOG = (
    "CREATE TRIGGER log_is_never_changed BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'The log is append-only'); END",
    "CREATE TRIGGER log_is_never_cut BEFORE DELETE ON log BEGIN SELECT RAISE(ABORT, 'The log is append-only'); END",
)
_MAX_VALUES, _MAX_ROWS = 32_766, 512  # In one statement.
_Value = TypeVar("_Value")


def create_extras(db: Connection) -> None:
    """Adds the triggers and the search index to a new workspace's tables."""
    for statement in _APPEND_ONLY_LOG:
        db.exec_driver_sql(statement)
    create_search_index(db)


class SqliteDialect:
    search: SearchIndex = Fts5Index()

    def insert_rows(
        self,
        db: Connection,
        table: Table,
        columns: Sequence[str],
        rows: Sequence[Sequence[Any]],
        replace: bool = False,
        keys_by: str = "",
    ) -> dict[Any, int]:
        # Many rows go in each statement, since a thread waits for Python's lock again after every one.
        names, placeholders = ", ".join(f'"{name}"' for name in columns), f"({','.join('?' * len(columns))})"
        changes = ", ".join(f'"{name}" = excluded."{name}"' for name in columns if not table.c[name].primary_key)
        ending = f" ON CONFLICT DO UPDATE SET {changes}" * replace + f' RETURNING "{keys_by}", "key"' * bool(keys_by)
        keys: dict[Any, int] = {}
        size = min(_MAX_VALUES // len(columns), _MAX_ROWS)
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            statement = f"INSERT INTO {table.name} ({names}) VALUES {','.join([placeholders] * len(batch))}{ending}"
            inserted = db.exec_driver_sql(statement, tuple(chain.from_iterable(batch)))
            if keys_by:
                keys.update(inserted.cursor.fetchall())
        return keys

    def upsert(self, table: Table) -> Insert:
        statement = insert(table)
        changes = {each.name: statement.excluded[each.name] for each in table.columns if not each.primary_key}
        return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)

    def integers(self, db: Connection, query: Select[Any]) -> list[int]:
        # As one value, which is several times faster than row by row.
        return list(json.loads(db.execute(select(func.json_group_array(*query.subquery().c))).scalar_one()))

    def unindexed(self, column: ColumnElement[_Value]) -> ColumnElement[_Value]:
        return UnaryExpression(column, operator=custom_op("+"), type_=column.type)

    def contains(self, text: ColumnElement[str], part: str) -> ColumnElement[bool]:
        return func.instr(text, part) > 0

    def most_days_between(self, start: ColumnElement[str], end: ColumnElement[str]) -> ColumnElement[Any]:
        first, last = (func.julianday(func.substr(each + "-01-01", 1, 10)) for each in (start, end))
        return last - first + case((func.length(end) < 10, 366), else_=0)
