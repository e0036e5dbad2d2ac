"""Carries out a training run: trains one model, compares the methods, or cross-validates."""

import shutil
from dataclasses import replace
from pathlib import Path

from regdesk.domain.progress import Monitor, part
from regdesk.domain.registry.labels import task_named
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.inference.model import Model
from regdesk.services.training import checkpoints
from regdesk.services.training.config import STARTER, Method
from regdesk.services.training.run import TrainingGoal, TrainingRun
from regdesk.services.training.splits import held_out_share, method_for, possible_methods
from regdesk.training.cross_validation import cross_validate
from regdesk.training.distillation import distil
from regdesk.training.validation.candidate import build_candidate
from regdesk.training.validation.report import build_evaluation_report
from regdesk.training.weak_supervision.context import prepare_context
from regdesk.training.weak_supervision.methods import train_with_method

# Rough times, as shares of one fine-tuning, so that the time left can be told from the progress.
_HEAD_ONLY_COST, _PACKAGING_COST, _DISTILLATION_COST = 0.15, 0.14, 0.4
_REPORT_STARTS_AT = 0.95  # Of the progress.


def run_training(run: TrainingRun, monitor: Monitor) -> EvaluationReport:
    """Returns the results, and leaves the new model in `run.folder` if the goal gives one.

    Fine-tuning a Hugging Face encoder resumes from any checkpoints of the same run, and deletes them once it is done.
    Raises UserError if the cohort or the encoder will not do, and whatever `monitor` raises to cancel.
    """
    current, task_name = Model(run.current).manifest, run.cohort.task.name
    # Only here is every task known that the new one's columns could clash with.
    task_named(task_name, [spec.task for spec in current.tasks])
    run = replace(run, held_out_share=held_out_share(current, task_name))
    if run.config.fine_tunes:
        run = replace(run, checkpoints=checkpoints.folder_for(run.folder, run.config, run.cohort))
    report = _train_model(run, monitor) if run.goal.gives_a_model else cross_validate(run, monitor)
    if run.config.fine_tunes:
        checkpoints.discard(run.folder)
    return report


def _train_model(run: TrainingRun, monitor: Monitor) -> EvaluationReport:
    """Makes a candidate by each method, and keeps the one that scores best on the validation set."""
    config = run.config
    methods = possible_methods(run.cohort) if run.goal is TrainingGoal.COMPARE else [method_for(run.cohort, config)]
    distils = config.fine_tunes and config.tuning.distil
    preparation_cost = (0.25 if config.encoder == STARTER else 0.5) + len(run.cohort.reports) / 200_000
    method_costs = [_HEAD_ONLY_COST if method is Method.ABMIL_WS else 1.0 for method in methods]
    unit = _REPORT_STARTS_AT / (preparation_cost + sum(method_costs) + _DISTILLATION_COST * distils)
    scratch_folders: list[Path] = []

    def scratch_folder(name: str) -> Path:
        scratch_folders.append(run.folder / f".{name}")
        scratch_folders[-1].mkdir(exist_ok=True)
        return scratch_folders[-1]

    done = preparation_cost * unit
    context = prepare_context(run, methods[0], part(monitor.progress, 0, done))
    candidates = []
    for method, cost in zip(methods, method_costs, strict=True):
        progress, training_share = part(monitor.progress, done, done + cost * unit), 1 - _PACKAGING_COST / cost
        trained = train_with_method(context, method, replace(monitor, progress=part(progress, 0, training_share)))
        candidates.append(build_candidate(context, trained, scratch_folder(method), part(progress, training_share, 1)))
        done += cost * unit
    kept = max(candidates, key=lambda candidate: context.validation_set.score(candidate.trained.validation_logits))
    if distils:
        kept = distil(context, kept, scratch_folder("compact"), part(monitor.progress, done, _REPORT_STARTS_AT))

    report = build_evaluation_report(context, kept, candidates, part(monitor.progress, _REPORT_STARTS_AT, 1))
    for file in kept.folder.iterdir():
        file.replace(run.folder / file.name)
    for folder in scratch_folders:
        shutil.rmtree(folder)
    return report
