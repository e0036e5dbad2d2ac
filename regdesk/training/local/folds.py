"""Cross-validation by patient, with one pooled model or with one for each cancer type too."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from regdesk.domain.cohort import LabeledReport
from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Monitor, Progress, part
from regdesk.evaluation.labeled_predictions import LabeledPrediction, ModelPredictions
from regdesk.evaluation.model_tables import figures_in_words, result_tables
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.inference.model import Model
from regdesk.services.evaluation.labeled_reports import predict_labeled
from regdesk.services.training.run import TrainingGoal, TrainingRun
from regdesk.services.training.splits import FEWEST_PATIENTS, FOLDS, lot, method_for
from regdesk.training.local.classroom import Classroom
from regdesk.training.local.examining import finish
from regdesk.training.local.methods import teach
from regdesk.training.local.starter_reader import Starter

_MOST_TYPES = 8
_READING = 0.05  # Of the time.


def cross_validate(study: TrainingRun, monitor: Monitor) -> EvaluationReport:
    """Each fold runs the whole of training, with a held-out part of its own for the thresholds."""
    cases, task = study.cohort.reports, study.cohort.task
    if sum(bool(case.label) for case in cases) < FEWEST_PATIENTS:
        raise UserError(TrainingProblem.TOO_FEW_TO_CROSS_VALIDATE(needed=FEWEST_PATIENTS))
    _check_folds(study, cases)
    cases = _embedded(cases, part(monitor.progress, 0, _READING))
    types = _types(study, cases) if study.goal is TrainingGoal.PER_TYPE else {}
    share = _READING + (1 - _READING) * len(cases) / (len(cases) + sum(map(len, types.values())))
    trials = [
        ModelPredictions("One model for all", _out_of_fold(study, cases, part(monitor.progress, _READING, share)))
    ]
    summary = [
        *study.cohort.notes,
        f"{FOLDS} folds by patient. Each report is judged by a model that never saw its patient.",
    ]
    if types:
        own: list[LabeledPrediction] = []
        for number, each in enumerate(types.values()):
            progress = part(part(monitor.progress, share, 1), number / len(types), (number + 1) / len(types))
            own += _out_of_fold(study, each, progress)
        pooled = [each for name in types for each in trials[0].predictions if each.cancer_type == name]
        trials = [replace(trials[0], predictions=pooled), ModelPredictions("One model for each type", own)]
        summary.append(f"Compared on the largest types that have enough labels for a model each: {', '.join(types)}.")
    summary += [f"{trial.name}: {figures_in_words(task, trial)}" for trial in trials]
    return EvaluationReport(summary, result_tables(task, trials))


def _embedded(cases: Sequence[LabeledReport], progress: Progress) -> list[LabeledReport]:
    """So that the starter reads each report once, and not once in every fold."""
    rows = Starter().embed(cases, progress).numpy()
    return [replace(case, embedding=row.astype("<f2").tobytes()) for case, row in zip(cases, rows, strict=True)]


def _types(study: TrainingRun, cases: Sequence[LabeledReport]) -> dict[str, list[LabeledReport]]:
    by_type, found = defaultdict(list), {}
    for case in cases:
        by_type[case.cancer_type].append(case)
    for name, _ in Counter(case.cancer_type for case in cases if case.cancer_type and case.label).most_common():
        with suppress(UserError):
            _check_folds(study, by_type[name])
            found[name] = by_type[name]
        if len(found) == _MOST_TYPES:
            break
    if not found:
        raise UserError(TrainingProblem.NO_TYPE_LARGE_ENOUGH(task=study.cohort.task.name))
    return found


def _without(study: TrainingRun, cases: Sequence[LabeledReport], fold: int) -> TrainingRun:
    rest = [case for case in cases if _fold(case) != fold]
    return replace(study, cohort=replace(study.cohort, reports=rest))


def _check_folds(study: TrainingRun, cases: Sequence[LabeledReport]) -> None:
    for fold in range(FOLDS):
        method_for(_without(study, cases, fold).cohort, study.config)


def _fold(case: LabeledReport) -> int:
    return int(lot(case, "fold") * FOLDS)


def _out_of_fold(study: TrainingRun, cases: Sequence[LabeledReport], progress: Progress) -> list[LabeledPrediction]:
    predictions = []
    for fold in range(FOLDS):
        step, rest = part(progress, fold / FOLDS, (fold + 1) / FOLDS), _without(study, cases, fold)
        method, folder = method_for(rest.cohort, study.config), study.folder / ".fold"
        folder.mkdir()
        room = Classroom(rest, method, part(step, 0, 0.2))
        finish(room, teach(room, method, Monitor(part(step, 0.2, 0.85))), folder, part(step, 0.85, 0.95))
        unseen = replace(study.cohort, reports=[case for case in cases if _fold(case) == fold])
        predictions += [
            replace(each, fold=fold) for each in predict_labeled(Model(folder), unseen, part(step, 0.95, 1))
        ]
        shutil.rmtree(folder)
    return predictions
