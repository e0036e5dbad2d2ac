"""Calibrates the exported starter on held-out reports, sets its thresholds and records its results."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import Task
from regdesk.evaluation.metrics import score, score_by_class
from regdesk.inference.manifest import Cascade
from regdesk.inference.model import Model, ModelOutput
from regdesk.training.calibration import STARTER_TARGET, calibrated, thresholds
from regdesk.training.example import Example
from regdesk.training.starter.readers import FIRST, SECOND

_SETTLED_ABOVE = {"tumor_group": 0.995, "metastasis": 0.99, "screen": 0.95}
_SCREEN_THRESHOLD = 0.3
# Most held-out reports have the same writer as the training text, so the targets alone would let too much through.
_FLOORS = {"tumor_group": 0.98, "metastasis": 0.95}


def tune(folder: Path, held_out: Mapping[str, Sequence[Example]]) -> None:
    """Works on the ONNX files, so that what is calibrated is what ships."""
    reports = [report for each in held_out.values() for report in each]
    _calibrate(folder, reports)
    _set_thresholds(folder, reports)
    model = Model(folder)
    results = {name: _results(model, each) for name, each in held_out.items()}
    replace(model.manifest, results=results).save(folder)


def _calibrate(folder: Path, reports: Sequence[Example]) -> None:
    model = Model(folder)
    first = model.encoder(FIRST).read([report.words for report in reports])
    reread = model.encoder(SECOND).reread
    second = [reread(report.words, reading.focus) for report, reading in zip(reports, first, strict=True)]

    def fitted(task: Task, cascade: Cascade) -> Cascade:
        assert cascade.second
        logits = model.run_head(cascade.first, first)[0], model.run_head(cascade.second, second)[0]
        labels = [report.labels.get(task.name) for report in reports]
        return calibrated(replace(cascade, settled_above=_SETTLED_ABOVE[task.name]), task, *logits, labels)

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
    verdicts = model.predict([report.text for report in reports])
    tasks = []
    for spec in model.manifest.tasks:
        unscreened = [pair for pair in _labelled(spec.task, reports, verdicts) if pair[1].answer]
        tasks.append(
            replace(
                spec,
                thresholds=thresholds(spec.task, unscreened, STARTER_TARGET, STARTER_TARGET, _FLOORS[spec.task.name]),
            )
        )
    replace(model.manifest, tasks=tasks).save(folder)


def _results(model: Model, reports: Sequence[Example]) -> dict[str, Any]:
    verdicts = model.predict([report.text for report in reports])
    results = {}
    for task in model.tasks:
        labelled = _labelled(task, reports, verdicts)
        by_class = {code: asdict(scores) for code, scores in score_by_class(task, labelled).items()}
        results[task.name] = asdict(score(task, labelled)) | {"by_class": by_class}
    return results


def _labelled(task: Task, reports: Sequence[Example], verdicts: Sequence[ModelOutput]) -> list[tuple[str, Prediction]]:
    return [
        (report.labels[task.name], verdict.predictions[task.name])
        for report, verdict in zip(reports, verdicts, strict=True)
        if task.name in report.labels
    ]
