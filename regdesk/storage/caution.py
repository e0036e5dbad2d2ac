"""An upgrade brings a new starter unasked, which must not auto-code more freely than the registry allowed the last."""

from collections.abc import Mapping
from functools import cache

from regdesk.domain.prediction import needed_confidence
from regdesk.inference.manifest import MANIFEST_FILE, Manifest
from regdesk.paths import STARTER_MODEL


def handed_down(thresholds: Mapping[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    """By version, for today's starter: the last starter's thresholds, where they are no looser than its own."""
    if not thresholds:
        return {}
    starter, version = _starter()
    earlier = [own for each, own in thresholds.items() if each.startswith(f"{starter.name}-")]
    if version in thresholds or not earlier:
        return {}
    strict = {
        spec.task.name: threshold
        for spec in starter.tasks
        if (threshold := earlier[-1].get(spec.task.name))
        and all(needed_confidence(spec.task, code, threshold) >= own for code, own in spec.thresholds.items())
    }
    return {version: strict} if strict else {}


@cache
def _starter() -> tuple[Manifest, str]:
    manifest = Manifest.parse((STARTER_MODEL / MANIFEST_FILE).read_bytes())
    return manifest, manifest.version
