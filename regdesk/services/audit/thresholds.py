"""A registry's own threshold: what it would cost in review and in accuracy, and applying it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select

from regdesk.domain.prediction import needed_confidence
from regdesk.domain.progress import Progress
from regdesk.domain.task import Task
from regdesk.inference.model import starter_model
from regdesk.services.audit.sampling import AUDITS_AFTER, checked_answers
from regdesk.storage import bulk, journal
from regdesk.storage.adoption import Adoption
from regdesk.storage.footing import DEFERRED, MOVABLE, reaches
from regdesk.storage.schema import answers, decisions
from regdesk.storage.sqlite.database import unindexed
from regdesk.storage.workspace import Workspace

# Each needs its cuts in store/footing.py.
CANDIDATES = (0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.96, 0.97, 0.98, 0.99, 0.995, 0.998, 0.999)
_FEWEST_CHECKED, _MOST_CHECKED = 10, 5000


@dataclass(frozen=True)
class ThresholdEstimate:
    threshold: float
    review_share: float  # Of reports like those held, had none been decided yet.
    accuracy: float | None  # Of what would be auto-coded; None where too little of that has been checked.
    into_review: int  # Reports that applying it would move now,
    out_of_review: int  # one way and the other.


def current_threshold(workspace: Workspace, task: Task) -> float | None:
    with workspace.reading() as db:
        return journal.thresholds(db).get(journal.model(db), {}).get(task.name)


def threshold_caveat(workspace: Workspace, task: Task) -> str:
    """A threshold belongs to one model, and an upgrade brings another without anyone asking for it."""
    with workspace.reading() as db:
        owners = {model for model, own in journal.thresholds(db).items() if task.name in own}
        latest, active = journal.model(db), Adoption.load(db).active or starter_model().version
    if not owners or active in owners:
        return ""
    if latest != active:
        return "Your setting will not hold for new imports. Recode the reports under Models, then set it again."
    return "Your setting was for another model, and no longer holds. Set it again if you want it."


def threshold_estimates(workspace: Workspace, task: Task) -> list[ThresholdEstimate]:
    """The audit speaks for what is auto-coded today, and reviewers' latest decisions for what is deferred."""
    with workspace.reading() as db:
        theirs = answers.c.task == task.name, answers.c.model == journal.model(db)
        kind = answers.c["footing", "suggested"]
        groups = db.execute(select(*kind, func.count()).where(*theirs).group_by(*kind)).all()
        audited = checked_answers(db, task)
        # Decisions from before this model are no test of it: it may have learned from them.
        alike = decisions.c.task == task.name, decisions.c.model.in_(journal.models_alike(db, task))
        latest = select(decisions).where(*alike).order_by(decisions.c.key.desc()).limit(_MOST_CHECKED).subquery()
        right = latest.c.code == answers.c.suggested
        decided = db.execute(
            select(*kind, func.count(), func.count().filter(right))
            .join_from(latest, answers, (answers.c.report == latest.c.report) & (answers.c.decision == latest.c.key))
            .where(
                unindexed(answers.c.task) == task.name,
                answers.c.model == journal.model(db),
                answers.c.reason != "",
                answers.c.hold == "",
            )
            .group_by(*kind)
        ).all()
    return [_outlook(task, threshold, groups, decided, audited) for threshold in CANDIDATES]


def _outlook(
    task: Task, threshold: float, groups: Sequence[Any], decided: Sequence[Any], audited: Sequence[Any]
) -> ThresholdEstimate:
    def passes(footing: int, suggested: str) -> bool:
        return reaches(footing, needed_confidence(task, suggested, threshold))

    sure, unsure = Counter[int](), Counter[int]()  # By the footing's two bits.
    for footing, suggested, count in groups:
        (sure if passes(footing, suggested) else unsure)[footing % 4] += count
    reviewed = [counts for footing, suggested, *counts in decided if passes(footing, suggested)]
    checked = [row for row in audited if row.confidence >= needed_confidence(task, row.suggested, threshold)]
    deferred = sure[DEFERRED] + sure[DEFERRED | MOVABLE]
    strata = [
        (sure.total() - deferred, len(checked), sum(row.code == row.suggested for row in checked)),
        (deferred, sum(count for count, _ in reviewed), sum(right for _, right in reviewed)),
    ]
    return ThresholdEstimate(
        threshold,
        review_share=1 - sure.total() / max(sure.total() + unsure.total(), 1),
        accuracy=_weighted_accuracy(strata),
        into_review=unsure[MOVABLE],
        out_of_review=sure[DEFERRED | MOVABLE],
    )


def apply_threshold(workspace: Workspace, task: Task, threshold: float, progress: Progress) -> None:
    """Rejudges the model's predictions, now and in later imports. Decisions stand, since they outrank predictions."""
    with workspace.writing() as db:
        model, own = journal.model(db), journal.thresholds(db)
        entry = journal.record(db, "threshold set", f"{task.name}: {threshold}", model=model)
        journal.set_setting(db, journal.THRESHOLDS, own | {model: own.get(model, {}) | {task.name: threshold}})
        for span in bulk.spans(db, "Applying the threshold", progress):
            if bulk.rejudge(db, span, model, task, threshold, entry):
                # Earlier samples say nothing of what is now let through.
                journal.set_setting(db, AUDITS_AFTER, journal.setting(db, AUDITS_AFTER, {}) | {task.name: entry})


def _weighted_accuracy(strata: Sequence[tuple[int, int, int]]) -> float | None:
    """Each stratum is its size, how many of it were checked, and how many of those were right."""
    strata = [stratum for stratum in strata if stratum[0]]
    if not strata or any(checked < min(size, _FEWEST_CHECKED) for size, checked, _ in strata):
        return None
    return sum(size * right / checked for size, checked, right in strata) / sum(size for size, *_ in strata)
