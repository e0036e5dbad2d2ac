"""Calibrates the exported starter on held-out reports, sets its thresholds and records its results."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import Task
from regdesk.evaluation.metrics import score, score_by_class
from regdesk.inference.manifest import Cascade
from regdesk.inference.model import Model, ModelOutput
from regdesk.inference.runtime import softmax
from regdesk.training.data.example import Example
from regdesk.training.data.targets import target_mask
from regdesk.training.networks.calibration import fit_logit_weights
from regdesk.training.starter.stages import FIRST_ENCODER, SECOND_ENCODER
from regdesk.training.validation.thresholds import STARTER_TARGET, thresholds_by_class

_SETTLED_ABOVE = {"tumor_group": 0.995, "metastasis": 0.99, "screen": 0.95}
_SCREEN_THRESHOLD = 0.3
# Most held-out reports have the same writer as the training text, so the targets alone would let too much through.
_FLOORS = {"tumor_group": 0.98, "metastasis": 0.95}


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
    """Fits each first stage's temperature, and the blend of both stages on the reports that the first is unsure of."""
    model = Model(folder)
    first_outputs = model.encoder(FIRST_ENCODER).read([report.words for report in reports])
    reread = model.encoder(SECOND_ENCODER).reread
    second_outputs = [reread(report.words, first.focus) for report, first in zip(reports, first_outputs, strict=True)]

    def fitted(task: Task, cascade: Cascade) -> Cascade:
        assert cascade.second
        first, _ = model.run_head(cascade.first, first_outputs)
        second, _ = model.run_head(cascade.second, second_outputs)
        targets = target_mask(task, [report.allowed_classes(task.name) for report in reports]).numpy()
        is_labeled, settled_above = targets.any(axis=1), _SETTLED_ABOVE[task.name]
        (scale,) = fit_logit_weights([first[is_labeled]], targets[is_labeled])
        unsure = is_labeled & (softmax(first * np.float32(scale)).max(axis=1) < settled_above)
        blend = fit_logit_weights([first[unsure], second[unsure]], targets[unsure])
        return replace(cascade, scale=scale, settled_above=settled_above, blend=blend)

    manifest, screen = model.manifest, model.manifest.screen
    replace(
        manifest,
        # For now every class is auto-coded, so that only the screen and the conflicts defer a report.
        tasks=[
            replace(spec, cascade=fitted(spec.task, spec.cascade), thresholds=dict.fromkeys(spec.task.classes, 0.0))
            for spec in manifest.tasks
        ],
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
