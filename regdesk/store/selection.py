"""Turns a filter into a query for reports' keys."""

import sys
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, select

from regdesk.domain.filter import Filter
from regdesk.domain.result import Status
from regdesk.store import journal, sqlite
from regdesk.store.schema import answers, reports, versions

# The last log entry that an export covered. Two marks, so that one person's export of everything cannot take changes
# away from a nightly export of them.
ALL_EXPORTED, CHANGES_EXPORTED = "all_exported", "changes_exported"


def matching(db: Connection, wanted: Filter) -> Select[Any]:
    key, collected = reports.c.key, reports.c.collected
    conditions = [_answered(answers.c.task == task, answers.c.likely == code) for task, code in wanted.codes.items()]
    if wanted.search.strip():
        conditions.append(reports.c.version.in_(sqlite.versions_matching(wanted.search)))
    if wanted.status is Status.REVIEW:
        conditions.append(reports.c.queue_place >= 0)
    elif wanted.status is Status.AUTO:
        conditions.append(~_answered(answers.c.status.in_([each.value for each in Status if each is not Status.AUTO])))
    elif wanted.status:
        conditions.append(_answered(answers.c.status == wanted.status.value))
    if wanted.reason:
        waiting = answers.c.status == Status.REVIEW.value
        conditions.append(_answered(waiting, answers.c.waiting_for.startswith(wanted.reason, autoescape=True)))
    if wanted.lab:
        conditions.append(reports.c.lab == wanted.lab)
    if wanted.since:  # A partial date counts when the day could fall in the range.
        conditions.append((collected >= wanted.since) | collected.in_([wanted.since[:4], wanted.since[:7]]))
    if wanted.until:
        conditions.append(collected.between("0", wanted.until))
    if wanted.import_key:
        conditions.append(key.in_(select(versions.c.report).where(versions.c.import_key == wanted.import_key)))
    if wanted.changed_only:
        exported = journal.setting(db, CHANGES_EXPORTED, journal.setting(db, ALL_EXPORTED, 0))
        conditions.append(reports.c.changed > exported)
    return select(key).where(*conditions)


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
        after = max(value, kind + chr(sys.maxunicode)) if kind else value
    return values


def _answered(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return reports.c.key.in_(select(answers.c.report).where(*conditions))
