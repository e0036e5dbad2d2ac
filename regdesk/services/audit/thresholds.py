"""A registry's own threshold: what each one on offer would cost in review and in accuracy, and applying one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from regdesk.domain.prediction import needed_confidence
from regdesk.domain.progress import Progress
from regdesk.domain.task import Task
from regdesk.inference.model import starter_model
from regdesk.services.own_thresholds import own_thresholds
from regdesk.storage.repositories.audits import AnswerGroup, AuditedAnswer, ReviewedGroup
from regdesk.storage.workspace import Workspace

# Estimates are exact only while BAND_EDGES, in storage, has the confidences that each of these asks for.
CANDIDATES = (0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.96, 0.97, 0.98, 0.99, 0.995, 0.998, 0.999)
_MIN_CHECKED = 10


@dataclass(frozen=True)
class ThresholdEstimate:
    threshold: float
    review_share: float  # Of reports like the stored ones, had none been decided yet.
    accuracy: float | None  # Of what would be auto-coded. None where too little of that has been checked.
    into_review: int  # How many reports applying it would send to review now,
    out_of_review: int  # and how many it would auto-code.


class _Stratum(NamedTuple):
    size: int
    checked: int
    right: int


def current_threshold(workspace: Workspace, task: Task) -> float | None:
    """None while the model's own thresholds hold."""
    with workspace.reading() as store:
        return own_thresholds(store).get(store.settings.latest_model(), {}).get(task.name)


def threshold_caveat(workspace: Workspace, task: Task) -> str:
    """A warning, if the registry's threshold was set for another model than the active one, as after an upgrade."""
    with workspace.reading() as store:
        models = {model for model, by_task in own_thresholds(store).items() if task.name in by_task}
        latest, active = store.settings.latest_model(), store.settings.activation().active or starter_model().version
    if not models or active in models:
        return ""
    if latest != active:
        return "Your setting will not hold for new imports. Recode the reports under Models, then set it again."
    return "Your setting was for another model, and no longer holds. Set it again if you want it."


def threshold_estimates(workspace: Workspace, task: Task) -> list[ThresholdEstimate]:
    """One for each of CANDIDATES. Audits speak for what is auto-coded today, and decisions for what is deferred."""
    with workspace.reading() as store:
        known = store.audits.answer_groups(task), store.audits.reviewed_groups(task), store.audits.checked(task)
    return [_estimate(task, threshold, *known) for threshold in CANDIDATES]


def apply_threshold(workspace: Workspace, task: Task, threshold: float, progress: Progress) -> None:
    """Sets the threshold for the latest model's predictions, stored and future. Decisions stand."""
    with workspace.writing() as store:
        model, thresholds = store.settings.latest_model(), own_thresholds(store)
        entry = store.log.record("threshold set", f"{task.name}: {threshold}", model=model)
        store.settings.set_thresholds(thresholds | {model: thresholds.get(model, {}) | {task.name: threshold}})
        for keys, fraction in store.reports.key_ranges():
            progress("Applying the threshold", fraction)
            if store.bulk_answers.apply_threshold(keys, model, task, threshold, entry):
                store.settings.set_audits_valid_after(task, entry)  # They say nothing of what is now let through.


def _estimate(
    task: Task,
    threshold: float,
    groups: Sequence[AnswerGroup],
    reviewed: Sequence[ReviewedGroup],
    audited: Sequence[AuditedAnswer],
) -> ThresholdEstimate:
    def passes(each: AnswerGroup | ReviewedGroup | AuditedAnswer) -> bool:
        return each.confidence >= round(needed_confidence(task, each.suggested, threshold), 4)

    passing, failing = list(filter(passes, groups)), [each for each in groups if not passes(each)]
    reviewed, audited = list(filter(passes, reviewed)), list(filter(passes, audited))
    auto_coded_today = _Stratum(
        sum(each.size for each in passing if not each.deferred),
        len(audited),
        sum(each.decided == each.suggested for each in audited),
    )
    deferred_today = _Stratum(
        sum(each.size for each in passing if each.deferred),
        sum(each.size for each in reviewed),
        sum(each.right for each in reviewed),
    )
    return ThresholdEstimate(
        threshold,
        review_share=1 - sum(each.size for each in passing) / max(sum(each.size for each in groups), 1),
        accuracy=_weighted_accuracy([auto_coded_today, deferred_today]),
        into_review=sum(each.size for each in failing if each.follows_threshold and not each.deferred),
        out_of_review=sum(each.size for each in passing if each.follows_threshold and each.deferred),
    )


def _weighted_accuracy(strata: Sequence[_Stratum]) -> float | None:
    strata = [each for each in strata if each.size]
    if not strata or any(each.checked < min(each.size, _MIN_CHECKED) for each in strata):
        return None
    return sum(each.size * each.right / each.checked for each in strata) / sum(each.size for each in strata)
