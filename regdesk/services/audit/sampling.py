"""Blind random samples of auto-coded answers, and what they show."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, and_, select

from regdesk.domain.messages import Reason
from regdesk.domain.result import Status
from regdesk.domain.task import Task
from regdesk.evaluation.audit import UNMEASURED, Audit
from regdesk.storage import journal, results, selection
from regdesk.storage.footing import MOVABLE
from regdesk.storage.schema import answers, audits, decisions, reports
from regdesk.storage.sqlite import database
from regdesk.storage.workspace import Workspace

AUDITS_AFTER = "audits_after"  # By task: samples drawn before this log entry were of a stricter threshold.


@dataclass(frozen=True)
class Quality:
    overall: Audit
    nothing_found: Audit
    by_month: dict[str, Audit]
    by_lab: dict[str, Audit]
    waiting: int


def draw_sample(workspace: Workspace, size: int) -> int:
    """Sends up to `size` reports that the current model auto-coded into review, each as likely as any other."""
    with workspace.writing() as db:
        tasks = [task.name for task in journal.tasks(db)]
        auto = answers.c.task.in_(tasks), answers.c.model == journal.model(db), answers.c.footing % 4 == MOVABLE
        pool = list(set(database.numbers(db, select(answers.c.report).where(*auto))))
        drawn = list(results.stream(db, random.SystemRandom().sample(pool, min(size, len(pool)))))
        if not drawn:
            return 0
        entry = journal.record(
            db, "audit drawn", f"{len(drawn):,} of {len(pool):,} auto-coded reports", model=drawn[0].model
        )
        held = []
        for result in drawn:
            version = db.scalar(select(reports.c.version).where(reports.c.key == result.key))
            audited = {task: answer for task, answer in result.answers.items() if answer.status is Status.AUTO}
            for task, answer in audited.items():
                said = {"suggested": answer.likely, "confidence": answer.prediction.confidence, "model": result.model}
                db.execute(
                    database.upsert(audits),
                    {"report": result.key, "task": task, "version": version, "drawn": entry, **said},
                )
            holds = {task: replace(answer, hold=Reason.AUDIT_SAMPLE()) for task, answer in audited.items()}
            held.append(replace(result, answers={**result.answers, **holds}))
        results.save(db, held, entry)
        return len(drawn)


def quality(workspace: Workspace, task: Task) -> Quality:
    with workspace.reading() as db:
        checked = checked_answers(db, task)
        return Quality(
            overall=_audit(checked),
            nothing_found=_audit([row for row in checked if row.suggested == task.nothing_found]),
            by_month=_grouped(checked, lambda row: row.collected[:7] if len(row.collected) > 4 else "No month"),
            by_lab=_grouped(checked, lambda row: row.lab or "No lab given"),
            waiting=_unchecked(db, task),
        )


def accuracy_in_words(db: Connection, tasks: Sequence[Task]) -> dict[str, str]:
    lines = {}
    for task in tasks:
        audit, unchecked = _audit(checked_answers(db, task)), _unchecked(db, task)
        # The hard ones may be those that were skipped, so a figure from part of a sample must say so.
        caveat = f" Drawn, but not checked yet: {unchecked:,}." if unchecked else ""
        measured = f"{audit.in_words()} This is of model {journal.model(db)}.{caveat}"
        lines[f"Accuracy: {task.title.lower()}"] = measured if audit.checked else UNMEASURED
    return {"Accuracy": UNMEASURED} if set(lines.values()) == {UNMEASURED} else lines


def checked_answers(db: Connection, task: Task) -> list[Any]:
    """The current model's audited answers, each with the first decision on the very version that was drawn.

    Only that one was blind: counting second thoughts would favor the model, whose answer shows by then.
    """
    on_that_version = and_(
        *(decisions.c[name] == database.unindexed(audits.c[name]) for name in ("report", "task", "version"))
    )
    query = (
        select(
            *audits.c["report", "suggested", "confidence"], *decisions.c["key", "code"], *reports.c["collected", "lab"]
        )
        .join_from(audits, decisions, on_that_version & ~decisions.c.undone)
        .join(reports, reports.c.key == audits.c.report)
        .where(audits.c.task == task.name, audits.c.model.in_(journal.models_alike(db, task)))
        .where(audits.c.drawn > journal.setting(db, AUDITS_AFTER, {}).get(task.name, 0))
    )
    latest_first = sorted(db.execute(query), key=lambda row: -row.key)
    return list({row.report: row for row in latest_first}.values())


def _unchecked(db: Connection, task: Task) -> int:
    blind = selection.ANSWER_WAITS & (answers.c.waiting_for == "audit_sample")
    drawn_by = select(audits.c.model).where(audits.c.report == answers.c.report, audits.c.task == answers.c.task)
    ours = drawn_by.scalar_subquery().in_(journal.models_alike(db, task))
    return db.scalars(select(answers.c.task).where(blind, ours)).all().count(task.name)


def _audit(checked: Sequence[Any]) -> Audit:
    return Audit(len(checked), sum(row.code != row.suggested for row in checked))


def _grouped(checked: Sequence[Any], name: Callable[[Any], str]) -> dict[str, Audit]:
    groups = defaultdict(list)
    for row in checked:
        groups[name(row)].append(row)
    return {group: _audit(rows) for group, rows in sorted(groups.items())}
