"""Turns a filter into a query for reports' keys."""

import json
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, literal_column, select

from regdesk.domain.filter import Filter
from regdesk.domain.result import Status
from regdesk.storage import journal, search, summaries
from regdesk.storage.schema import answers, reports, versions
from regdesk.storage.sqlite import database

# The last log entry that an export covered. Two marks, so that one person's export of everything cannot take changes
# away from a nightly export of them.
ALL_EXPORTED, CHANGES_EXPORTED = "all_exported", "changes_exported"
# SQLite takes a partial index only where the query repeats its condition, with no parameter in it.
WAITING = reports.c.queue_place.is_not(None)
ANSWER_WAITS = answers.c.waiting_for != literal_column("''")
_amended = reports.alias("amended")
_SUPERSEDED = (
    select(*versions.c["key", "report"])
    .where(versions.c.report.in_(select(_amended.c.key).where(_amended.c.versions > literal_column("1"))))
    .where(versions.c.key.not_in(select(_amended.c.version).where(_amended.c.versions > literal_column("1"))))
    .subquery()
)
_LAST = chr(sys.maxunicode)


def matching(db: Connection, wanted: Filter) -> Select[Any]:
    """All but a search, a reason and the changes is answered from `reports_to_filter` or `reports_in_queue` alone."""
    key, collected = reports.c.key, reports.c.collected
    tasks = [task.name for task in journal.tasks(db)] if wanted.codes else []
    conditions = [summaries.has_code(tasks, task, code) for task, code in wanted.codes.items()]
    if wanted.status is Status.REVIEW or wanted.reason:
        conditions.append(WAITING)
    if wanted.status is Status.AUTO:
        conditions += [~WAITING, ~reports.c.confirmed, ~reports.c.corrected]
    elif wanted.status in (Status.CONFIRMED, Status.CORRECTED):
        conditions.append(reports.c[wanted.status.value])
    if wanted.reason:
        begins = answers.c.waiting_for.in_([wanted.reason.key])
        conditions.append(database.unindexed(key).in_(select(answers.c.report).where(ANSWER_WAITS, begins)))
    if wanted.lab:
        conditions.append(database.unindexed(reports.c.lab) == wanted.lab)
    if wanted.since:  # A partial date counts when the day could fall in the range.
        conditions.append((collected >= wanted.since) | collected.in_([wanted.since[:4], wanted.since[:7]]))
    if wanted.until:
        conditions.append(collected.between("0", wanted.until))
    if wanted.import_key:
        first, last = versions_of_import(db, wanted.import_key)
        amended_since = select(_SUPERSEDED.c.report).where(database.unindexed(_SUPERSEDED.c.key).between(first, last))
        current = database.unindexed(reports.c.version) <= last
        conditions += [reports.c.version >= first, current | database.unindexed(key).in_(amended_since)]
    if wanted.changed_only:
        exported = journal.setting(db, CHANGES_EXPORTED, journal.setting(db, ALL_EXPORTED, 0))
        conditions.append(reports.c.changed > exported)
    if wanted.search.strip():
        conditions += [reports.c.version == search.VERSION, search.finds(wanted.search)]
    return select(key).where(*conditions)


def place(wanted: Filter) -> ColumnElement[Any]:
    """What a list is sorted by: the most urgent first in the queue, and elsewhere the latest to arrive."""
    if wanted.status is Status.REVIEW:
        return reports.c.queue_place
    return search.VERSION if wanted.search.strip() else reports.c.version


def count_matching(db: Connection, wanted: Filter) -> int:
    if wanted.search.strip() and wanted == Filter(wanted.search):  # The search index can count these by itself.
        current = database.unindexed(search.VERSION).not_in(select(_SUPERSEDED.c.key))
        return count(db, select(search.VERSION).where(search.finds(wanted.search), current))
    return count(db, matching(db, wanted))


def versions_of_import(db: Connection, import_key: int) -> tuple[int, int]:
    """The first and the last. One import runs at a time, so all between are its own."""
    theirs = versions.c.import_key == import_key
    first, last = (db.scalar(select(end(versions.c.key)).where(theirs)) for end in (func.min, func.max))
    return first or 0, last or 0


def waiting_by_import(db: Connection, imports: Sequence[int]) -> dict[int, int]:
    """How many of each one's reports wait for review, in one pass over the queue."""
    queue = select(func.json_group_array(reports.c.version), func.json_group_array(reports.c.key)).where(WAITING)
    superseded = select(*map(func.json_group_array, _SUPERSEDED.c["key", "report"]))
    current, earlier = (
        np.array([json.loads(each) for each in db.execute(query).one()]) for query in (queue, superseded)
    )
    held, keys = np.hstack([current, earlier[:, np.isin(earlier[1], current[1])]])
    spans = {key: versions_of_import(db, key) for key in imports}
    return {key: len(set(keys[(first <= held) & (held <= last)].tolist())) for key, (first, last) in spans.items()}


def count(db: Connection, query: Select[Any]) -> int:
    return int(db.execute(select(func.count()).select_from(query.subquery())).scalar_one())


def distinct(
    db: Connection, column: ColumnElement[str], *conditions: ColumnElement[bool], kinds: Sequence[str] = ()
) -> list[str]:
    """The values that are not empty, in order. It hops along the column's index, where DISTINCT would read it all.

    Each of `kinds` stands for all the values that begin with it.
    """
    following = select(func.min(column)).where(*conditions, column > bindparam("after"))
    values, after = [], ""
    while value := db.scalar(following, {"after": after}):
        kind = next(filter(value.startswith, kinds), "")
        values.append(kind or value)
        after = max(value, kind + _LAST) if kind else value
    return values
