"""From class probabilities to suggestions, and to the reasons that send some of them for review.

Every function takes a batch of reports. Probabilities are float32 with shape (reports, classes), in the order of the
task's classes. They are compared with thresholds as float64, like the `Prediction.confidence` that is stored.
"""

from collections.abc import Collection, Mapping
from itertools import repeat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regdesk.domain.messages import Message, Reason
from regdesk.domain.task import Task
from regdesk.inference.manifest import Manifest, ScreenSpec, TaskSpec, frozen_head_name
from regdesk.inference.runtime import Flags, Floats

Codes = NDArray[np.object_]  # A class code for each report.
Reasons = NDArray[np.object_]  # A Message or None for each report.
# Why a report goes to review, or None if it is auto-coded, and then `Prediction.forced_review`.
ReviewReason = tuple[Message | None, bool]

_NAMED_RUNNER_UP = 0.15  # A reason names the second likeliest class too, if its probability reaches this.
_EXCLUDED = np.float32(-1)  # In place of the probability of a class that must not be picked.
_SCREEN_REASONS = {
    reason.key: reason
    for reason in (
        *(Reason.HEDGED, Reason.BORDERLINE, Reason.TWO_CANCERS, Reason.UNCERTAIN_SPREAD),
        *(Reason.NO_DIAGNOSIS, Reason.NOT_PATHOLOGY, Reason.OTHER_LANGUAGE, Reason.GARBLED),
    )
}


def top_class(task: Task, probabilities: Floats) -> tuple[Codes, Floats]:
    """Each report's likeliest class and its probability, both with shape (reports,).

    A tie goes to the code that comes last in the alphabet.
    """
    codes = np.array(list(task.classes), object)
    best = _likeliest_column(probabilities, codes)
    return codes[best], probabilities[np.arange(len(best)), best]


def class_thresholds(thresholds: Mapping[str, float], suggested: Collection[str] | Codes) -> NDArray[np.float64]:
    """The threshold of each report's suggested class, or NaN where that class has none."""
    return np.fromiter(map(thresholds.get, suggested, repeat(np.nan)), np.float64, len(suggested))


def check_thresholds(
    thresholds: Mapping[str, float], suggested: Collection[str] | Codes, confidence: ArrayLike
) -> tuple[Flags, Flags]:
    """Which suggestions reach their class's threshold, and which are of a rare class, which has none to reach."""
    needed = class_thresholds(thresholds, suggested)
    return np.asarray(confidence, np.float64) >= needed, np.isnan(needed)


def screen_concerns(screen: ScreenSpec, task: str) -> dict[str, Message]:
    """The screen's classes that send this task for review, each with its reason.

    The reason for a class that this release has no code for is the class's description.
    """
    return {
        code: _SCREEN_REASONS[code]() if code in _SCREEN_REASONS else Reason.SCREENED_OUT(concern=description)
        for code, description in screen.task.classes.items()
        if task in screen.defers.get(code, ())
    }


def screen_score(screen: ScreenSpec, task: str, probabilities: Floats) -> NDArray[np.float64]:
    """The total probability of the screen's classes that send this task for review, with shape (reports,)."""
    total = np.zeros(len(probabilities))
    for column in np.flatnonzero(_concern_columns(screen, task)):
        total += probabilities[:, column]
    return total


def screen_reasons(screen: ScreenSpec, task: str, probabilities: Floats) -> Reasons:
    """The reason of the likeliest concern, for each report whose `screen_score` reaches the screen's threshold.

    A tie goes to the concern whose description comes last in the alphabet.
    """
    flagged = screen_score(screen, task, probabilities) >= screen.threshold
    candidates = np.where(_concern_columns(screen, task), probabilities[flagged], _EXCLUDED)
    likeliest = _likeliest_column(candidates, list(screen.task.classes.values()))
    by_column = np.array(list(map(screen_concerns(screen, task).get, screen.task.classes)), object)
    reasons = np.full(len(probabilities), None)
    reasons[flagged] = by_column[likeliest]
    return reasons


def conflicting_tasks(manifest: Manifest, spec: TaskSpec) -> dict[str, Task]:
    """The tasks whose suggestions may conflict with this one's, by their keys in `Manifest.cascades`.

    Where `spec` has a frozen head for one of them, the head stands in for that task.
    """
    name = spec.task.name
    others = {each.task.name: (each.task.name, each.task) for each in manifest.tasks if each.task.name != name}
    others |= {each.task.name: (frozen_head_name(spec, each), each.task) for each in spec.frozen_heads}
    involved = {other for conflict in manifest.conflicts if name in conflict for other in conflict}
    return {key: task for key, task in others.values() if task.name in involved}


def review_reasons(
    manifest: Manifest, spec: TaskSpec, probabilities: Mapping[str, Floats], from_screen: Reasons
) -> list[ReviewReason]:
    """Decides, for one task, which reports go to review and why.

    `probabilities` has the task and its `conflicting_tasks`, by their keys in `Manifest.cascades`. `from_screen` is
    the task's `screen_reasons`. The screen's reason comes first, then a conflict, then a rare class. These three force
    a review. Low confidence comes last, and a registry's own threshold may overrule it.
    """
    own = probabilities[spec.task.name]
    suggested, confidence = top_class(spec.task, own)
    screened = from_screen.astype(bool)
    conflicted = _in_conflict(manifest, spec, suggested, probabilities)
    sure, rare = check_thresholds(spec.thresholds, suggested, confidence)
    forced = screened | conflicted | rare
    unsure = ~forced & ~sure

    reasons = np.full(len(own), None)
    reasons[unsure] = _low_confidence_reasons(spec.task, own[unsure], suggested[unsure])
    reasons[rare] = Reason.RARE_CLASS()
    reasons[conflicted] = Reason.CONFLICTING_ANSWERS()
    reasons[screened] = from_screen[screened]
    return list(zip(reasons.tolist(), forced.tolist(), strict=True))


def _likeliest_column(probabilities: Floats, names: list[str] | Codes) -> NDArray[np.intp]:
    """The index of each row's largest value. Among equals, it is the column whose name comes last in the alphabet."""
    if probabilities.shape[1] != len(names):
        raise ValueError("A head must give one logit for each class.")
    order = np.array(names, object).argsort()[::-1]
    best: NDArray[np.intp] = order[probabilities[:, order].argmax(axis=1)]
    return best


def _concern_columns(screen: ScreenSpec, task: str) -> list[bool]:
    concerns = screen_concerns(screen, task)
    return [code in concerns for code in screen.task.classes]


def _in_conflict(manifest: Manifest, spec: TaskSpec, suggested: Codes, probabilities: Mapping[str, Floats]) -> Flags:
    suggestions = {spec.task.name: suggested}
    for key, task in conflicting_tasks(manifest, spec).items():
        suggestions[task.name], _ = top_class(task, probabilities[key])
    conflicted = np.zeros(len(suggested), bool)
    for conflict in manifest.conflicts:
        if spec.task.name in conflict and conflict.keys() <= suggestions.keys():
            conflicted |= np.all([suggestions[name] == code for name, code in conflict.items()], axis=0)
    return conflicted


def _low_confidence_reasons(task: Task, probabilities: Floats, suggested: Codes) -> Reasons:
    is_suggested = suggested[:, None] == np.array(list(task.classes), object)
    runner_up, runner_up_probability = top_class(task, np.where(is_suggested, _EXCLUDED, probabilities))
    close = runner_up_probability.astype(np.float64) >= _NAMED_RUNNER_UP
    pairs = list(zip(suggested[close], runner_up[close], strict=True))
    could_be = {pair: Reason.COULD_BE(first=task.classes[pair[0]], second=task.classes[pair[1]]) for pair in set(pairs)}

    reasons = np.full(len(suggested), Reason.UNSURE(), object)
    reasons[suggested == task.nothing_found] = Reason.PROBABLY_NOTHING()
    reasons[close] = [could_be[pair] for pair in pairs]
    return reasons
