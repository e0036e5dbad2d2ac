"""Cross-validation by patient, of one pooled model and, if asked, of one model for each cancer type."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Monitor, Progress, part
from regdesk.domain.registry.cohort import LabeledReport
from regdesk.evaluation.labeled_predictions import LabeledPrediction, ModelPredictions
from regdesk.evaluation.model_tables import figures_in_words, result_tables
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.inference.model import Model
from regdesk.services.evaluation.labeled_reports import predict_labeled
from regdesk.services.training.run import TrainingGoal, TrainingRun
from regdesk.services.training.splits import FEWEST_PATIENTS, FOLDS, method_for, seeded_fraction
from regdesk.training.networks.starter_weights import STORED_EMBEDDING_TYPE, embed_with_starter
from regdesk.training.validation.candidate import build_candidate
from regdesk.training.weak_supervision.context import prepare_context
from regdesk.training.weak_supervision.methods import train_with_method

_MAX_CANCER_TYPES = 8
_EMBEDDING_SHARE = 0.05  # Of the time.


def cross_validate(run: TrainingRun, monitor: Monitor) -> EvaluationReport:
    """Scores each labelled report with a model that never saw its patient, and keeps no model.

    Each fold runs the whole of training, with held-out patients of its own for the thresholds. Raises UserError if a
    fold would have too little to learn from.
    """
    reports, task = run.cohort.reports, run.cohort.task
    if sum(bool(report.label) for report in reports) < FEWEST_PATIENTS:
        raise UserError(TrainingProblem.TOO_FEW_TO_CROSS_VALIDATE(needed=FEWEST_PATIENTS))
    _check_folds(run, reports)
    reports = _with_embeddings(reports, part(monitor.progress, 0, _EMBEDDING_SHARE))
    by_type = _largest_types(run, reports) if run.goal is TrainingGoal.PER_TYPE else {}

    pooled_share = len(reports) / (len(reports) + sum(map(len, by_type.values())))
    training_progress = part(monitor.progress, _EMBEDDING_SHARE, 1)
    pooled = _predict_out_of_fold(run, reports, part(training_progress, 0, pooled_share))
    results = [ModelPredictions("One model for all", pooled)]
    summary = [
        *run.cohort.notes,
        f"{FOLDS} folds by patient. Each report is judged by a model that never saw its patient.",
    ]
    if by_type:
        per_type: list[LabeledPrediction] = []
        for number, type_reports in enumerate(by_type.values()):
            progress = part(
                part(training_progress, pooled_share, 1), number / len(by_type), (number + 1) / len(by_type)
            )
            per_type += _predict_out_of_fold(run, type_reports, progress)
        same_reports = [each for name in by_type for each in pooled if each.cancer_type == name]
        results = [replace(results[0], predictions=same_reports), ModelPredictions("One model for each type", per_type)]
        summary.append(f"Compared on the largest types that have enough labels for a model each: {', '.join(by_type)}.")
    summary += [f"{each.name}: {figures_in_words(task, each)}" for each in results]
    return EvaluationReport(summary, result_tables(task, results))


def _with_embeddings(reports: Sequence[LabeledReport], progress: Progress) -> list[LabeledReport]:
    """Gives each report the starter's embedding, so that it is computed once, and not once in every fold."""
    rows = embed_with_starter(reports, progress).numpy().astype(STORED_EMBEDDING_TYPE)
    return [replace(report, embedding=row.tobytes()) for report, row in zip(reports, rows, strict=True)]


def _largest_types(run: TrainingRun, reports: Sequence[LabeledReport]) -> dict[str, list[LabeledReport]]:
    """The reports of the cancer types with the most labels, among those that have enough to train every fold."""
    by_type, largest = defaultdict(list), {}
    for report in reports:
        by_type[report.cancer_type].append(report)
    label_counts = Counter(report.cancer_type for report in reports if report.cancer_type and report.label)
    for name, _ in label_counts.most_common():
        with suppress(UserError):
            _check_folds(run, by_type[name])
            largest[name] = by_type[name]
        if len(largest) == _MAX_CANCER_TYPES:
            break
    if not largest:
        raise UserError(TrainingProblem.NO_TYPE_LARGE_ENOUGH(task=run.cohort.task.name))
    return largest


def _predict_out_of_fold(
    run: TrainingRun, reports: Sequence[LabeledReport], progress: Progress
) -> list[LabeledPrediction]:
    predictions = []
    folder = run.folder / ".fold"
    for fold in range(FOLDS):
        fold_progress = part(progress, fold / FOLDS, (fold + 1) / FOLDS)
        fold_run = _run_without_fold(run, reports, fold)
        method = method_for(fold_run.cohort, run.config)
        folder.mkdir()
        context = prepare_context(fold_run, method, part(fold_progress, 0, 0.2))
        trained = train_with_method(context, method, Monitor(part(fold_progress, 0.2, 0.85)))
        build_candidate(context, trained, folder, part(fold_progress, 0.85, 0.95))
        unseen = replace(run.cohort, reports=[report for report in reports if _fold_of(report) == fold])
        fold_predictions = predict_labeled(Model(folder), unseen, part(fold_progress, 0.95, 1))
        predictions += [replace(each, fold=fold) for each in fold_predictions]
        shutil.rmtree(folder)
    return predictions


def _check_folds(run: TrainingRun, reports: Sequence[LabeledReport]) -> None:
    """Raises UserError if any fold's model would have too little to learn from."""
    for fold in range(FOLDS):
        method_for(_run_without_fold(run, reports, fold).cohort, run.config)


def _run_without_fold(run: TrainingRun, reports: Sequence[LabeledReport], fold: int) -> TrainingRun:
    others = [report for report in reports if _fold_of(report) != fold]
    return replace(run, cohort=replace(run.cohort, reports=others))


def _fold_of(report: LabeledReport) -> int:
    return int(seeded_fraction(report, "fold") * FOLDS)
