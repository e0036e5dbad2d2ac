"""Decides which answers a person must look at, and says why in a registrar's words."""

from collections.abc import Mapping, Sequence

from regdesk.domain.prediction import UNSURE
from regdesk.inference.manifest import Manifest, ScreenSpec, TaskSpec, frozen_head_name

NO_TEXT = "The report has no text"
CONFLICT = "The answers for this report contradict each other"
RARE_CLASS = "The model has seen too few reports like this to code them alone"
_RIVAL_SHARE = 0.15


def reasons(manifest: Manifest, probabilities: Mapping[str, Sequence[float]]) -> dict[str, tuple[str, bool]]:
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
            or (CONFLICT if conflicted else "")
            or (RARE_CLASS if best[name] not in spec.thresholds else "")
        )
        found[name] = (forced_review or _doubt(spec, ranked[name]), bool(forced_review))
    return found


def _ranked(spec: TaskSpec, probabilities: Sequence[float]) -> list[tuple[float, str]]:
    return sorted(zip(probabilities, spec.task.classes, strict=True), reverse=True)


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
