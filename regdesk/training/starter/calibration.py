"""Calibrates the exported starter on held-out reports, sets its thresholds and records its results."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import Task
from regdesk.evaluation.metrics import score, score_by_class
from regdesk.inference.batch import ReportBatch
from regdesk.inference.manifest import Cascade, Route
from regdesk.inference.model import Model, ModelOutput
from regdesk.inference.runtime import softmax
from regdesk.training.data.example import Example
from regdesk.training.data.kinds import KIND, LONG, SHORT, STRUCTURED
from regdesk.training.data.targets import target_mask
from regdesk.training.networks.calibration import fit_logit_weights
from regdesk.training.validation.thresholds import STARTER_TARGET, thresholds_by_class

# For each task and kind of report, the confidence from which the first stage answers alone. The second stage gains most
# on structured reports, costs little on short ones, and costs most on long prose.
_SETTLED_ABOVE = {
    "tumor_group": {SHORT: 0.995, LONG: 0.97, STRUCTURED: 0.9995},
    "metastasis": {SHORT: 0.995, LONG: 0.935, STRUCTURED: 0.9995},
    "screen": {SHORT: 0.99, LONG: 0.9, STRUCTURED: 0.99},
}
# The detector's logits from which it objects. A false alarm costs a second reading.
_FOUND_ABOVE = {"tumor_group": -2.0, "metastasis": 0.0}
# Factors on the blended logits. The held-out reports of these kinds have the same writer as the training text, so a
# lab's own will be harder than they are.
_CAUTION = {SHORT: 0.8, LONG: 1.0, STRUCTURED: 0.8}
_SCREEN_THRESHOLD = 0.3
_FLOORS = {"tumor_group": 0.95, "metastasis": 0.9}  # The targets alone would let too much through, for that reason too.


def calibrate_starter(folder: Path, held_out: Mapping[str, Sequence[Example]]) -> None:
    """Rewrites the manifest in `folder`. The sets in `held_out` are pooled, but their results are recorded by name.

    It runs the ONNX files, so that what is calibrated is what ships.
    """
    reports = [report for each in held_out.values() for report in each]
    _fit_cascades(folder, reports)
    _set_thresholds(folder, reports)
    model = Model(folder)
    results = {name: _results(model, each) for name, each in held_out.items()}
    replace(model.manifest, results=results).save(folder)


def _fit_cascades(folder: Path, reports: Sequence[Example]) -> None:
    """Fits each first stage's temperature, and the blend of both stages on the reports that get both."""
    model = Model(folder)
    batch = ReportBatch(model.networks, [report.text for report in reports])

    def fitted(task: Task, cascade: Cascade) -> Cascade:
        assert cascade.second and cascade.router
        first, _ = batch.apply_head(cascade.first)
        kinds = batch.apply_head(cascade.router.head)[0].argmax(axis=1)
        targets = target_mask(task, [report.allowed_classes(task.name) for report in reports]).numpy()
        is_labeled = targets.any(axis=1)
        (scale,) = fit_logit_weights([first[is_labeled]], targets[is_labeled])
        confidence = softmax(first * np.float32(scale)).max(axis=1)
        settled_above = [_SETTLED_ABOVE[task.name][kind] for kind in KIND.classes]
        rows = is_labeled & (confidence < np.take(settled_above, kinds))
        second = batch.second_logits(cascade, rows, len(task.classes))
        blend = fit_logit_weights([first[rows], second[rows]], targets[rows])
        routes = [
            Route(settled, [round(weight * _CAUTION[kind], 4) for weight in blend])
            for kind, settled in zip(KIND.classes, settled_above, strict=True)
        ]
        check = replace(cascade.check, found_above=_FOUND_ABOVE[task.name]) if cascade.check else None
        return replace(cascade, scale=scale, router=replace(cascade.router, routes=routes), check=check)

    manifest, screen = model.manifest, model.manifest.screen
    replace(
        manifest,
        tasks=[replace(spec, cascade=fitted(spec.task, spec.cascade)) for spec in manifest.tasks],
        screen=replace(screen, cascade=fitted(screen.task, screen.cascade), threshold=_SCREEN_THRESHOLD),
    ).save(folder)


def _set_thresholds(folder: Path, reports: Sequence[Example]) -> None:
    model = Model(folder)
    outputs = model.predict([report.text for report in reports])
    tasks = []
    for spec in model.manifest.tasks:
        undeferred = [pair for pair in _labeled_pairs(spec.task, reports, outputs) if pair[1].answer]
        thresholds = thresholds_by_class(spec.task, undeferred, STARTER_TARGET, STARTER_TARGET, _FLOORS[spec.task.name])
        tasks.append(replace(spec, thresholds=thresholds))
    replace(model.manifest, tasks=tasks).save(folder)


def _results(model: Model, reports: Sequence[Example]) -> dict[str, Any]:
    outputs = model.predict([report.text for report in reports])
    results = {}
    for task in model.tasks:
        pairs = _labeled_pairs(task, reports, outputs)
        by_class = {code: asdict(scores) for code, scores in score_by_class(task, pairs).items()}
        results[task.name] = asdict(score(task, pairs)) | {"by_class": by_class}
    return results


def _labeled_pairs(
    task: Task, reports: Sequence[Example], outputs: Sequence[ModelOutput]
) -> list[tuple[str, Prediction]]:
    return [
        (report.labels[task.name], output.predictions[task.name])
        for report, output in zip(reports, outputs, strict=True)
        if task.name in report.labels
    ]
