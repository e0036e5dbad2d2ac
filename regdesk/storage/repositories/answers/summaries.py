"""The columns of `reports` that summarize a report's answers: its codes, its statuses and its place in the queue."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Integer,
    Update,
    bindparam,
    case,
    cast,
    false,
    func,
    select,
    update,
)

from regdesk.domain.messages import Reason
from regdesk.domain.result import Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.storage.dialect import Dialect
from regdesk.storage.schema import answers, reports

_PLACES_PER_URGENCY = 1 << 40  # More than any report's key.


def update_summaries(db: Connection, tasks: Sequence[str], keys: Sequence[int], entry: int | None) -> None:
    """Call it after changing these reports' answers. With a log `entry`, the next export of changes has them."""
    if keys:
        db.execute(_update(tuple(tasks)), {"keys": keys, "entry": entry})


def code_in_summary(dialect: Dialect, tasks: Sequence[str], task: str, code: str) -> ColumnElement[bool]:
    """The condition that a report's likely answer to `task` is `code`. `tasks` names all of the workspace's tasks."""
    return dialect.contains(reports.c.codes, f"{_labels(tasks)[task]}{code}\n") if task in tasks else false()


def _labels(tasks: Sequence[str]) -> dict[str, str]:
    """What stands before each task's code in `reports.codes`. Numbers are short, and a filter reads every report's."""
    return {task: f"\n{number}=" for number, task in enumerate(sorted(tasks), 1)}


@cache
def _update(tasks: tuple[str, ...]) -> Update:
    code = case(_labels(tasks), value=answers.c.task).concat(answers.c.likely).concat("\n")
    queue_place = cast(_urgency(), BigInteger) * _PLACES_PER_URGENCY + answers.c.report
    values: dict[str, ColumnElement[Any]] = {
        "codes": func.aggregate_strings(code, ""),
        "confirmed": _any(answers.c.status == Status.CONFIRMED.value),
        "corrected": _any(answers.c.status == Status.CORRECTED.value),
        "queue_place": case((_any(answers.c.waiting_for != ""), queue_place)),
    }
    summary = (
        select(answers.c.report, *(value.label(name) for name, value in values.items()))
        .where(answers.c.report.in_(bindparam("keys", expanding=True)))
        .group_by(answers.c.report)
        .subquery()
    )
    changed = func.coalesce(bindparam("entry", type_=Integer), reports.c.changed)
    summarized = {name: summary.c[name] for name in values}
    return update(reports).where(reports.c.key == summary.c.report).values(**summarized, changed=changed)


def _urgency() -> ColumnElement[int]:
    """The queue has likely metastases, likely cancers, audits (whose place must tell nothing), and then the rest."""
    return case(
        (_any(answers.c.waiting_for == Reason.AUDIT_SAMPLE.key), 2),
        (_any(answers.c.may_find & (answers.c.task == METASTASIS.name)), 0),
        (_any(answers.c.may_find & (answers.c.task == TUMOR_GROUP.name)), 1),
        else_=3,
    )


def _any(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    return func.count().filter(condition) > 0
