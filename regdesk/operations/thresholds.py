"""A registry's own threshold: what it would cost in review and in accuracy, and applying it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, func, select

from regdesk.domain.prediction import needed_confidence
from regdesk.domain.progress import Progress, tracked
from regdesk.domain.result import Status
from regdesk.domain.task import Task
from regdesk.operations.auditing import AUDITS_AFTER, checked_answers
from regdesk.store import journal, results, selection
from regdesk.store.schema import answers, decisions
from regdesk.store.workspace import Workspace

THRESHOLDS = "thresholds"  # By model version, then by task: confidence means something else under another model.
CANDIDATES = (0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.96, 0.97, 0.98, 0.99, 0.995, 0.998, 0.999)
_FEWEST_CHECKED = 10


@dataclass(frozen=True)
class Outlook:
    threshold: float
    review_share: float  # Of reports like those held, had none been decided yet.
    accuracy: float | None  # Of what would be auto-coded; None where too little of that has been checked.
    into_review: int  # Reports that applying it would move now,
    out_of_review: int  # one way and the other.


def current_threshold(workspace: Workspace, task: Task) -> float | None:
    with workspace.reading() as db:
        own = journal.setting(db, THRESHOLDS, {}).get(journal.model(db), {}).get(task.name)
        return None if own is None else float(own)


def outlooks(workspace: Workspace, task: Task) -> list[Outlook]:
    """The audit speaks for what is auto-coded today, and reviewers' decisions for what is deferred."""
    with workspace.reading() as db:
        levels = [(_sure(task, each), passed) for passed, each in enumerate(CANDIDATES, 1)]
        level = case(*reversed(levels), else_=0)
        # One that waits with no reason of the model's is held, or differs from what an earlier model coded.
        waits = (answers.c.status == Status.REVIEW.value) & (answers.c.reason != "") & (answers.c.hold == "")
        kinds = (level, answers.c.reason != "", waits | (answers.c.status == Status.AUTO.value))
        groups = db.execute(
            select(*kinds, func.count()).where(*_by_current_model(db, task), ~answers.c.firm).group_by(*kinds)
        ).all()
        total = selection.count(db, select(answers.c.report).where(*_by_current_model(db, task)))
        audited = checked_answers(db, task)
        # Decisions from before this model are no test of it: it may have learned from them.
        decided = db.execute(
            select(level, decisions.c.code == answers.c.suggested, func.count())
            .join_from(
                decisions, answers, (answers.c.report == decisions.c.report) & (answers.c.decision == decisions.c.key)
            )
            .where(*_by_current_model(db, task), ~answers.c.firm, answers.c.reason != "", answers.c.hold == "")
            .where(decisions.c.model.in_(journal.models_alike(db, task)))
            .group_by(level, decisions.c.code == answers.c.suggested)
        ).all()

    found = []
    for position, threshold in enumerate(CANDIDATES):
        sure = [group[1:] for group in groups if group[0] > position]
        unsure = [group[1:] for group in groups if group[0] <= position]
        reviewed = [(right, n) for passed, right, n in decided if passed > position]
        checked = [row for row in audited if row.confidence >= needed_confidence(task, row.suggested, threshold)]
        strata = [
            (
                sum(n for deferred, *_, n in sure if not deferred),
                len(checked),
                sum(row.code == row.suggested for row in checked),
            ),
            (
                sum(n for deferred, *_, n in sure if deferred),
                sum(n for _, n in reviewed),
                sum(n for right, n in reviewed if right),
            ),
        ]
        found.append(
            Outlook(
                threshold,
                review_share=1 - sum(n for *_, n in sure) / max(total, 1),
                accuracy=_weighted_accuracy(strata),
                into_review=sum(n for deferred, can_move, n in unsure if can_move and not deferred),
                out_of_review=sum(n for deferred, can_move, n in sure if can_move and deferred),
            )
        )
    return found


def apply_threshold(workspace: Workspace, task: Task, threshold: float, progress: Progress) -> None:
    """Rejudges the model's predictions, now and in later imports. Decisions stand, since they outrank predictions."""
    with workspace.writing() as db:
        model = journal.model(db)
        deferred, sure = answers.c.reason != "", _sure(task, threshold)
        crossing = select(answers.c.report, deferred).where(
            *_by_current_model(db, task), ~answers.c.firm, deferred == sure
        )
        moved = db.execute(crossing).all()
        entry = journal.record(db, "threshold set", f"{task.name}: {threshold}", model=model)
        own = journal.setting(db, THRESHOLDS, {})
        journal.set_setting(db, THRESHOLDS, own | {model: own.get(model, {}) | {task.name: threshold}})
        if any(was_deferred for _, was_deferred in moved):  # Earlier samples say nothing of what is now let through.
            journal.set_setting(db, AUDITS_AFTER, journal.setting(db, AUDITS_AFTER, {}) | {task.name: entry})
        loaded = tracked(results.stream(db, [key for key, _ in moved]), len(moved), "Applying the threshold", progress)
        while batch := list(islice(loaded, 500)):
            rejudged = []
            for result in batch:
                answer = result.answers[task.name]
                answer = replace(answer, prediction=answer.prediction.judged_by(task, threshold))
                rejudged.append(replace(result, answers={**result.answers, task.name: answer}))
            results.save(db, rejudged, entry)


def _by_current_model(db: Connection, task: Task) -> tuple[ColumnElement[Any], ...]:
    return answers.c.task == task.name, answers.c.model == journal.model(db)


def _sure(task: Task, threshold: float) -> ColumnElement[bool]:
    needed = needed_confidence(task, task.nothing_found or "", threshold)
    return answers.c.confidence >= case((answers.c.suggested == task.nothing_found, needed), else_=threshold)


def _weighted_accuracy(strata: Sequence[tuple[int, int, int]]) -> float | None:
    """Each stratum is its size, how many of it were checked, and how many of those were right."""
    strata = [stratum for stratum in strata if stratum[0]]
    if not strata or any(checked < min(size, _FEWEST_CHECKED) for size, checked, _ in strata):
        return None
    return sum(size * right / checked for size, checked, right in strata) / sum(size for size, *_ in strata)
