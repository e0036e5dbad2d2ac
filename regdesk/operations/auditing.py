"""Blind random samples of auto-coded answers, and what they show."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, and_, select

from regdesk.domain.result import AUDIT, Status
from regdesk.domain.task import Task
from regdesk.evaluation.audit import UNMEASURED, Audit
from regdesk.store import journal, results, sqlite
from regdesk.store.schema import answers, audits, decisions, reports
from regdesk.store.workspace import Workspace

AUDITS_AFTER = "audits_after"  # By task: samples drawn before this log entry were of a stricter threshold.


@dataclass(frozen=True)
class Quality:
    overall: Audit
    nothing_found: Audit
    by_month: dict[str, Audit]
    by_lab: dict[str, Audit]
    waiting: int


def draw_sample(workspace: Workspace, size: int) -> int:
    """Sends up to `size` reports with an auto-coded answer into review, each as likely as any other."""
    with workspace.writing() as db:
        auto = select(answers.c.report).where(answers.c.status == Status.AUTO.value).distinct()
        pool = db.scalars(auto).all()
        drawn = list(results.stream(db, random.SystemRandom().sample(pool, min(size, len(pool)))))
        if not drawn:
            return 0
        entry = journal.record(db, "audit drawn", f"{len(drawn):,} of {len(pool):,} auto-coded reports")
        held = []
        for result in drawn:
            version = db.scalar(select(reports.c.version).where(reports.c.key == result.key))
            audited = {task: answer for task, answer in result.answers.items() if answer.status is Status.AUTO}
            for task, answer in audited.items():
                said = {"suggested": answer.likely, "confidence": answer.prediction.confidence, "model": result.model}
                db.execute(
                    sqlite.upsert(audits),
                    {"report": result.key, "task": task, "version": version, "drawn": entry, **said},
                )
            holds = {task: replace(answer, hold=AUDIT) for task, answer in audited.items()}
            held.append(replace(result, answers={**result.answers, **holds}))
        results.save(db, held, entry)
        return len(drawn)


def quality(workspace: Workspace, task: Task) -> Quality:
    with workspace.reading() as db:
        checked = checked_answers(db, task)
        waiting = db.scalars(
            select(answers.c.task).where(answers.c.status == Status.REVIEW.value, answers.c.waiting_for == AUDIT)
        )
        return Quality(
            overall=_audit(checked),
            nothing_found=_audit([row for row in checked if row.suggested == task.nothing_found]),
            by_month=_grouped(checked, lambda row: row.collected[:7] if len(row.collected) > 4 else "No month"),
            by_lab=_grouped(checked, lambda row: row.lab or "No lab given"),
            waiting=sum(name == task.name for name in waiting),
        )


def accuracy_in_words(db: Connection, tasks: Sequence[Task]) -> dict[str, str]:
    found = {task.title: _audit(checked_answers(db, task)) for task in tasks}
    if not any(audit.checked for audit in found.values()):
        return {"Accuracy": UNMEASURED}
    return {f"Accuracy: {title.lower()}": audit.in_words() for title, audit in found.items()}


def checked_answers(db: Connection, task: Task) -> list[Any]:
    """The current model's audited answers, each with the latest decision on the very version that was drawn."""
    on_that_version = and_(*(decisions.c[name] == audits.c[name] for name in ("report", "task", "version")))
    query = (
        select(*audits.c["report", "suggested", "confidence"], decisions.c.code, *reports.c["collected", "lab"])
        .join_from(audits, decisions, on_that_version & ~decisions.c.undone)
        .join(reports, reports.c.key == audits.c.report)
        .where(audits.c.task == task.name, audits.c.model == journal.setting(db, "model", ""))
        .where(audits.c.drawn > journal.setting(db, AUDITS_AFTER, {}).get(task.name, 0))
    )
    return list({row.report: row for row in db.execute(query.order_by(decisions.c.key))}.values())


def _audit(checked: Sequence[Any]) -> Audit:
    return Audit(len(checked), sum(row.code != row.suggested for row in checked))


def _grouped(checked: Sequence[Any], name: Callable[[Any], str]) -> dict[str, Audit]:
    groups = defaultdict(list)
    for row in checked:
        groups[name(row)].append(row)
    return {group: _audit(rows) for group, rows in sorted(groups.items())}
