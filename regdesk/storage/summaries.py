"""What a report's row repeats of its answers: its codes, its statuses and its place in the queue."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    Update,
    bindparam,
    case,
    false,
    func,
    select,
    update,
)

from regdesk.domain.result import Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.storage.schema import answers, decisions, reports

_COLUMNS = ("codes", "confirmed", "corrected", "queue_place")


def has_code(tasks: Sequence[str], task: str, code: str) -> ColumnElement[bool]:
    return func.instr(reports.c.codes, f"{_labels(tasks)[task]}{code}\n") > 0 if task in tasks else false()


def renew(db: Connection, tasks: Sequence[str], keys: Sequence[int], entry: int | None) -> None:
    """Marks the reports as changed by log entry `entry`, if there is one."""
    db.execute(_renewal(tuple(tasks)), {"keys": keys, "entry": entry})


@cache
def _renewal(tasks: tuple[str, ...]) -> Update:
    summary = _summary(tasks).where(answers.c.report.in_(bindparam("keys", expanding=True))).subquery()
    values = {name: summary.c[name] for name in _COLUMNS}
    changed = func.coalesce(bindparam("entry", type_=Integer), reports.c.changed)
    return update(reports).where(reports.c.key == summary.c.report).values(**values, changed=changed)


def _labels(tasks: Sequence[str]) -> dict[str, str]:
    """Numbers are shorter than names, and a filter reads every report's."""
    return {task: f"\n{number}=" for number, task in enumerate(sorted(tasks), 1)}


def _summary(tasks: Sequence[str]) -> Any:
    """The queue has likely metastases, likely cancers, audits (whose place must tell nothing), and then the rest."""
    report = answers.c.report
    code = case(_labels(tasks), value=answers.c.task).concat(answers.c.likely).concat("\n")
    urgency = case(
        (_any(answers.c.waiting_for == "audit_sample"), 2),
        (_any(_may_find(METASTASIS)), 0),
        (_any(_may_find(TUMOR_GROUP)), 1),
        else_=3,
    )
    return select(
        report,
        func.group_concat(code, "").label("codes"),
        *(_any(answers.c.status == each.value).label(each.value) for each in (Status.CONFIRMED, Status.CORRECTED)),
        case((_any(answers.c.waiting_for != ""), urgency * (1 << 40) + report)).label("queue_place"),
    ).group_by(report)


def _any(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    return func.max(condition)


def _may_find(task: Task) -> ColumnElement[bool]:
    """Whether Answer.possible has a finding of this task."""
    hold, decided = answers.c.hold, answers.c.decision.is_not(None)
    earlier = case(
        (decided & (hold == ""), ""),
        (decided, select(decisions.c.code).where(decisions.c.key == answers.c.decision).scalar_subquery()),
        (answers.c.waiting_for == "amended_answer_differs", func.json_extract(hold, "$.earlier")),
        else_=answers.c.coded_as,
    )
    found = (answers.c.likely != task.nothing_found) | (func.nullif(earlier, "") != task.nothing_found)
    return case((answers.c.task != task.name, False), (found, True), else_=False)
