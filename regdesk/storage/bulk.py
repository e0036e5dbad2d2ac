"""The rules of domain/result.py in SQL, for changing a whole workspace's answers. A test holds the two together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, case, func, insert, literal, select, update

from regdesk.domain.messages import Reason
from regdesk.domain.prediction import needed_confidence
from regdesk.domain.progress import Progress
from regdesk.domain.result import Status
from regdesk.domain.task import Task
from regdesk.storage import footing, journal, summaries
from regdesk.storage.message_json import encode
from regdesk.storage.schema import answers, shelved
from regdesk.storage.shelves import Shelf
from regdesk.storage.sqlite.database import unindexed

Span = tuple[int, int]  # The first and the last of some reports' keys.
_SPAN = 10_000
_PREDICTED = ("suggested", "confidence", "forced_review", "attention", "model", "evidence_start", "evidence", "scores")
_FREE = (answers.c.hold == "") & answers.c.decision.is_(None)  # Either outranks whatever the model says.
_IS_NEXT = shelved.c.shelf == Shelf.NEXT


def spans(db: Connection, doing: str, progress: Progress) -> Iterator[Span]:
    last = journal.last_report(db)
    for first in range(1, last + 1, _SPAN):
        progress(doing, first / last)
        yield first, first + _SPAN - 1


def rejudge(db: Connection, span: Span, model: str, task: Task, threshold: float, entry: int) -> bool:
    """Applies a threshold to one model's predictions. Gives whether it let any through."""
    reason = _judged(answers, task, threshold)
    theirs = unindexed(answers.c.task) == task.name, answers.c.model == model, answers.c.report.between(*span)
    crossing = update(answers).where(*theirs, reason != answers.c.reason)
    values = {"reason": reason, **_for_filtering(answers, reason, answers.c.coded_as, _FREE)}
    moved = db.execute(crossing.values(values).returning(*answers.c["report", "reason"])).all()
    summaries.renew(db, [each.name for each in journal.tasks(db)], [key for key, _ in moved], entry)
    return not all(reason for _, reason in moved)


def bring_in_next(
    db: Connection,
    span: Span,
    but: Sequence[int],
    model: str,
    tasks: Sequence[Task],
    thresholds: Mapping[str, Mapping[str, float]],
    entry: int,
) -> None:
    """Puts the next shelf's answers in force, `but` for the reports that have a hold or a history that matters.

    A task with no answer on the shelf keeps the one that it has, under the name that the others have. That is
    `model`, unless they are an earlier release's answers.
    """
    reason = _next_reason(tasks, thresholds)
    was_auto = (answers.c.reason == "") & (answers.c.coded_as == "")
    coded_as = case((was_auto, answers.c.suggested), else_=answers.c.coded_as)
    ours = _IS_NEXT, shelved.c.report.between(*span), unindexed(shelved.c.report).not_in(but)
    same = answers.c.report == shelved.c.report, answers.c.task == shelved.c.task
    after = _for_filtering(shelved, reason, coded_as, _FREE)

    # A code can only come or go, since one that would become another waits for review.
    code_changes = (answers.c.waiting_for == "") != (after["waiting_for"] == "")
    differs = code_changes | (answers.c.suggested != shelved.c.suggested)
    moved = db.execute(select(shelved.c.report, code_changes).where(*ours, *same, differs)).all()
    predicted = {name: shelved.c[name] for name in _PREDICTED} | {"reason": reason}
    db.execute(update(answers).where(*ours, *same).values(**predicted, coded_as=coded_as, **after))

    named = select(shelved.c.model).where(_IS_NEXT, shelved.c.report == answers.c.report).limit(1).scalar_subquery()
    staying = answers.c.report.between(*span), unindexed(answers.c.report).not_in(but), answers.c.model != model
    db.execute(update(answers).where(*staying).values(model=named))
    names = [task.name for task in tasks]
    summaries.renew(db, names, [key for key, on_export in moved if on_export], entry)
    summaries.renew(db, names, [key for key, on_export in moved if not on_export], None)


def add_next(
    db: Connection, span: Span, but: Sequence[int], task: Task, thresholds: Mapping[str, Mapping[str, float]]
) -> None:
    """As `bring_in_next`, for a task that the reports lack."""
    reason = _next_reason([task], thresholds)
    values = {name: shelved.c[name] for name in ("report", "task", *_PREDICTED)} | {
        "reason": reason,
        "hold": literal(""),
    }
    values |= _for_filtering(shelved, reason, literal(""), None)
    ours = _IS_NEXT, shelved.c.report.between(*span), unindexed(shelved.c.report).not_in(but)
    db.execute(
        insert(answers).from_select(list(values), select(*values.values()).where(*ours, shelved.c.task == task.name))
    )


def _next_reason(tasks: Sequence[Task], thresholds: Mapping[str, Mapping[str, float]]) -> ColumnElement[str]:
    own = [
        ((shelved.c.model == model) & (shelved.c.task == task.name), _judged(shelved, task, by_task[task.name]))
        for model, by_task in thresholds.items()
        for task in tasks
        if task.name in by_task
    ]
    return case(*own, else_=shelved.c.reason) if own else shelved.c.reason


def _judged(said: Table, task: Task, threshold: float) -> ColumnElement[str]:
    """Prediction.judged_by."""
    nothing = needed_confidence(task, task.nothing_found or "", threshold)
    sure = said.c.confidence >= case((said.c.suggested == task.nothing_found, nothing), else_=threshold)
    return case(
        (said.c.forced_review, said.c.reason),
        (sure, ""),
        (said.c.reason == "", encode(Reason.UNSURE())),
        else_=said.c.reason,
    )


def _for_filtering(
    said: Table, reason: ColumnElement[str], coded_as: ColumnElement[str], free: ColumnElement[bool] | None
) -> dict[str, ColumnElement[Any]]:
    """An answer that is not `free` keeps what it has. With None, there is no answer yet."""
    overruled = (coded_as != "") & (coded_as != said.c.suggested)
    waiting_for = case(
        (reason != "", func.json_extract(reason, "$.code")), (overruled, "earlier_model_differs"), else_=""
    )
    status = case((waiting_for == "", Status.AUTO.value), else_=Status.REVIEW.value)
    values = {"likely": said.c.suggested, "status": status, "waiting_for": waiting_for}
    movable = (reason != "") | ~overruled
    if free is None:
        return values | {"footing": footing.in_sql(said.c, reason, movable)}
    kept = {name: case((free, value), else_=answers.c[name]) for name, value in values.items()}
    return kept | {"footing": footing.in_sql(said.c, reason, free & movable)}
