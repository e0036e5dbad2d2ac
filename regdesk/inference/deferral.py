"""Decides which answers a person must look at, and says why in a registrar's words."""

from collections.abc import Mapping, Sequence

from regdesk.domain.prediction import UNSURE
from regdesk.inference.manifest import Manifest, ScreenSpec, TaskSpec

NO_TEXT = "The report has no text"
CONFLICT = "The answers for this report contradict each other"
RARE_CLASS = "The model has seen too few reports like this to code them alone"
_RIVAL_SHARE = 0.15


def reasons(manifest: Manifest, probabilities: Mapping[str, Sequence[float]]) -> dict[str, tuple[str, bool]]:
    """For each task, why the report goes to review (empty where it is auto-coded), and whether that is firm."""
    ranked = {
        spec.task.name: sorted(zip(probabilities[spec.task.name], spec.task.classes, strict=True), reverse=True)
        for spec in manifest.tasks
    }
    conflicted = {
        name
        for conflict in manifest.conflicts
        if all(ranked[name][0][1] == code for name, code in conflict.items())
        for name in conflict
    }
    screened = probabilities[manifest.screen.task.name]
    found = {}
    for spec in manifest.tasks:
        name = spec.task.name
        firm = (
            _screening(manifest.screen, screened, name)
            or (CONFLICT if name in conflicted else "")
            or (RARE_CLASS if ranked[name][0][1] not in spec.thresholds else "")
        )
        found[name] = (firm or _doubt(spec, ranked[name]), bool(firm))
    return found


def _screening(screen: ScreenSpec, probabilities: Sequence[float], task: str) -> str:
    concerns = [
        (share, reason)
        for share, (code, reason) in zip(probabilities, screen.task.classes.items(), strict=True)
        if task in screen.defers.get(code, ())
    ]
    return max(concerns)[1] if sum(share for share, _ in concerns) >= screen.threshold else ""


def _doubt(spec: TaskSpec, ranked: Sequence[tuple[float, str]]) -> str:
    (confidence, best), (rival_share, rival) = ranked[:2]
    if confidence >= spec.thresholds[best]:
        return ""
    if rival_share >= _RIVAL_SHARE:
        return f'Could be "{spec.task.classes[best]}" or "{spec.task.classes[rival]}"'
    if best == spec.task.nothing_found:
        return "Probably nothing found, but not sure enough to rule it out"
    return UNSURE
