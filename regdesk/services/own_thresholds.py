"""The confidence thresholds that a registry has set in place of a model's own."""

from collections.abc import Mapping, Sequence
from functools import cache

from regdesk.domain.prediction import Prediction, needed_confidence
from regdesk.domain.task import Task
from regdesk.inference.manifest import MANIFEST_FILE, Manifest
from regdesk.paths import STARTER_MODEL
from regdesk.storage.repositories import Repositories


def own_thresholds(store: Repositories) -> dict[str, dict[str, float]]:
    """By model version, then by task. Each model has its own, since confidence means something else under another."""
    saved = store.settings.saved_thresholds()
    return saved | _inherited_by_starter(saved)


def _inherited_by_starter(saved: Mapping[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    """An upgrade brings a new starter unasked, which must not auto-code more freely than the registry allowed the last.

    So it takes over each of the last starter's thresholds that is at least as strict as its own.
    """
    if not saved:
        return {}
    starter, version = _starter()
    earlier = [by_task for each, by_task in saved.items() if each.startswith(f"{starter.name}-")]
    if version in saved or not earlier:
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


def with_own_thresholds(
    predictions: Mapping[str, Prediction], tasks: Sequence[Task], thresholds: Mapping[str, float]
) -> dict[str, Prediction]:
    """`thresholds` are one model's, by task."""
    return {task.name: predictions[task.name].with_threshold(task, thresholds.get(task.name)) for task in tasks}
