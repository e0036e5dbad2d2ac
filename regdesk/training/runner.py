"""Carries out a study: teaches one model, or compares the methods."""

import shutil
from dataclasses import replace

from regdesk.domain.labels import task_named
from regdesk.domain.progress import Monitor, part
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.inference.model import Model
from regdesk.services.training import checkpoints
from regdesk.services.training.config import STARTER, Method
from regdesk.services.training.run import TrainingGoal, TrainingRun
from regdesk.services.training.splits import method_for, possible_methods
from regdesk.training.local.classroom import Classroom
from regdesk.training.local.distilling import distil
from regdesk.training.local.examining import finish
from regdesk.training.local.findings import findings_of
from regdesk.training.local.folds import cross_validate
from regdesk.training.local.methods import teach


def run_training(study: TrainingRun, monitor: Monitor) -> EvaluationReport:
    # Only here is every task known that the new one's columns could clash with.
    task_named(study.cohort.task.name, Model(study.current).tasks)
    if not study.config.fine_tunes:
        return _conduct(study, monitor)
    place = checkpoints.place_for(study.folder, study.config, study.cohort)
    findings = _conduct(replace(study, checkpoints=place), monitor)
    checkpoints.discard(study.folder)
    return findings


def _conduct(study: TrainingRun, monitor: Monitor) -> EvaluationReport:
    if not study.goal.gives_a_model:
        return cross_validate(study, monitor)
    methods = (
        possible_methods(study.cohort)
        if study.goal is TrainingGoal.COMPARE
        else [method_for(study.cohort, study.config)]
    )
    # Rough shares of the time, so that the time left can be told from the progress.
    preparing = (0.25 if study.config.encoder == STARTER else 0.5) + len(study.cohort.reports) / 200_000
    efforts = [0.15 if method is Method.ABMIL_WS else 1.0 for method in methods]
    distils = study.config.fine_tunes and study.config.tuning.distil
    unit = 0.95 / (preparing + sum(efforts) + 0.4 * distils)
    room, done = Classroom(study, methods[0], part(monitor.progress, 0, preparing * unit)), preparing * unit
    candidates = []
    for method, effort in zip(methods, efforts, strict=True):
        progress, folder = part(monitor.progress, done, done + effort * unit), study.folder / f".{method}"
        folder.mkdir(exist_ok=True)
        taught = teach(room, method, replace(monitor, progress=part(progress, 0, 1 - 0.14 / effort)))
        candidates.append(finish(room, taught, folder, part(progress, 1 - 0.14 / effort, 1)))
        done += effort * unit
    best = max(candidates, key=lambda each: room.yardstick.score(each.taught.logits))
    kept, folders = best, [candidate.folder for candidate in candidates]
    if distils:
        compact, notes, side_by_side = distil(room, best, part(monitor.progress, done, 0.95))
        kept, done = best if study.config.tuning.keep_large else compact, 0.95
        taught = replace(
            kept.taught, notes=[*best.taught.notes, *notes], result_tables=[side_by_side, *best.taught.result_tables]
        )
        kept = replace(kept, taught=taught)
        folders.append(compact.folder)
    findings = findings_of(room, kept, candidates, part(monitor.progress, done, 1))
    for path in kept.folder.iterdir():
        path.replace(study.folder / path.name)
    for folder in folders:
        shutil.rmtree(folder)
    return findings
