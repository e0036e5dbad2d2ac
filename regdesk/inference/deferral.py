"""Decides which answers a person must look at, and says why in a registrar's words."""

from collections.abc import Mapping, Sequence

import numpy as np

from regdesk.domain.messages import Message, Reason
from regdesk.domain.task import Task
from regdesk.inference.manifest import Manifest, ScreenSpec, TaskSpec, frozen_head_name
from regdesk.inference.runtime import Floats

_RIVAL_SHARE = 0.15
_SCREEN_REASONS = {
    reason.key: reason
    for reason in (
        *(Reason.HEDGED, Reason.BORDERLINE, Reason.TWO_CANCERS, Reason.UNCERTAIN_SPREAD),
        *(Reason.NO_DIAGNOSIS, Reason.NOT_PATHOLOGY, Reason.OTHER_LANGUAGE, Reason.GARBLED),
    )
}


def reasons(manifest: Manifest, probabilities: Mapping[str, Sequence[float]]) -> dict[str, tuple[Message | None, bool]]:
    """For each task, why the report goes to review (empty where it is auto-coded), and whether that is firm."""
    ranked = {spec.task.name: _ranked(spec, probabilities[spec.task.name]) for spec in manifest.tasks}
    best = {name: each[0][1] for name, each in ranked.items()}
    screened = probabilities[manifest.screen.task.name]
    found = {}
    for spec in manifest.tasks:
        name = spec.task.name
        said = best | {
            w.task.name: _ranked(w, probabilities[frozen_head_name(spec, w)])[0][1] for w in spec.frozen_heads
        }
        conflicted = any(name in conflict and conflict.items() <= said.items() for conflict in manifest.conflicts)
        forced_review = (
            _screening(manifest.screen, screened, name)
            or (Reason.CONFLICTING_ANSWERS() if conflicted else None)
            or (Reason.RARE_CLASS() if best[name] not in spec.thresholds else None)
        )
        found[name] = (forced_review or _doubt(spec, ranked[name]), bool(forced_review))
    return found


def suggestions(task: Task, probabilities: Floats) -> tuple[list[str], Floats]:
    """Each report's likeliest code, and its probability. Of equals, the last code in the alphabet is suggested."""
    codes = np.array(list(task.classes), object)
    order = codes.argsort()[::-1]
    return codes[order][probabilities[:, order].argmax(1)].tolist(), probabilities.max(1)


def _ranked(spec: TaskSpec, probabilities: Sequence[float]) -> list[tuple[float, str]]:
    return sorted(zip(probabilities, spec.task.classes, strict=True), reverse=True)


def _screening(screen: ScreenSpec, probabilities: Sequence[float], task: str) -> Message | None:
    concerns = [
        (share, code)
        for share, code in zip(probabilities, screen.task.classes, strict=True)
        if task in screen.defers.get(code, ())
    ]
    return screen_reason(screen, max(concerns)[1]) if sum(share for share, _ in concerns) >= screen.threshold else None


def screen_reason(screen: ScreenSpec, concern: str) -> Message:
    """The reason for one of a screen's classes. A class that this release has no code for gives its description."""
    known = _SCREEN_REASONS.get(concern)
    return known() if known else Reason.SCREENED_OUT(concern=screen.task.classes[concern])


def _doubt(spec: TaskSpec, ranked: Sequence[tuple[float, str]]) -> Message | None:
    (confidence, best), (rival_share, rival) = ranked[:2]
    if confidence >= spec.thresholds[best]:
        return None
    if rival_share >= _RIVAL_SHARE:
        return Reason.COULD_BE(first=spec.task.classes[best], second=spec.task.classes[rival])
    if best == spec.task.nothing_found:
        return Reason.PROBABLY_NOTHING()
    return Reason.UNSURE()
