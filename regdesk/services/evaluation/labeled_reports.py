"""Checks models against reports whose right answers are known."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from regdesk.domain.cohort import Cohort, LabeledReport
from regdesk.domain.errors import UserError
from regdesk.domain.labels import task_named
from regdesk.domain.messages import EvaluationProblem
from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import Progress, silent
from regdesk.domain.report import Report
from regdesk.domain.task import Task
from regdesk.domain.wording import counted
from regdesk.evaluation.labeled_predictions import LabeledPrediction, ModelPredictions
from regdesk.evaluation.model_tables import figures_in_words, result_tables
from regdesk.evaluation.result_table import EvaluationReport, ResultTable
from regdesk.export.evaluation_report import write_evaluation_report
from regdesk.export.rows import reject_table
from regdesk.export.tables import Cell, OutputTable
from regdesk.inference.model import Model
from regdesk.intake.account import ReadAccount
from regdesk.intake.columns.names import squeeze
from regdesk.intake.opening import Source
from regdesk.services.pipeline.classify import predicted
from regdesk.services.pipeline.reading import IncomingReport, latest_reports
from regdesk.services.training.cohorts import cohort_of


@dataclass(frozen=True)
class TaskEvaluation:
    """One task. Each trial follows the order of the cohort's labelled cases."""

    cohort: Cohort
    trials: Sequence[ModelPredictions]
    extras: Sequence[ResultTable] = ()

    def result_tables(self) -> list[ResultTable]:
        headline, *details = result_tables(self.cohort.task, self.trials)
        return [headline, *self.extras, *details]


def label_headers(models: Iterable[Model], type_column: str | None) -> tuple[str, ...]:
    headers = [header for model in models for task in model.tasks for header in (task.name, task.title)]
    return (*headers, *filter(None, [type_column]))


def read_cohorts(
    sources: Sequence[Source],
    account: ReadAccount,
    known: Sequence[Task],
    asked: Sequence[str],
    type_column: str | None,
    progress: Progress,
) -> list[Cohort]:
    """For each task that is asked for, or else each known task that has labels."""
    names = [task.name for task in known]
    wanted = list(dict.fromkeys(task_named(typed, known).name for typed in asked))
    if unknown := [name for name in wanted if name not in names]:
        raise UserError(EvaluationProblem.NO_SUCH_TASK(task=unknown[0], tasks=tuple(names)))
    headers = {squeeze(header) for source in sources for header in source.extra_headers}
    for name in wanted or names:
        if {squeeze(f"{name}_suggested"), squeeze(f"{name}_status")} <= headers:
            raise UserError(EvaluationProblem.OWN_RESULTS(task=name))
    reports = latest_reports(sources, account, progress)
    cohorts = [cohort_of(reports, name, known, type_column) for name in wanted or names]
    lacking = [cohort.task.name for cohort in cohorts if not cohort.labelled]
    if len(lacking) == len(cohorts) or (lacking and wanted):
        raise UserError(EvaluationProblem.NO_LABELS(columns=" or ".join(lacking)))
    return [cohort for cohort in cohorts if cohort.labelled]


def evaluate_models(models: Mapping[str, Model], cohorts: Sequence[Cohort], progress: Progress) -> list[TaskEvaluation]:
    """A model is left out of a task that it lacks."""
    trials: dict[str, list[ModelPredictions]] = {cohort.task.name: [] for cohort in cohorts}
    for name, model in models.items():
        own = {task.name: task for task in model.tasks}
        shared = [cohort for cohort in cohorts if cohort.task.name in own]
        for cohort, predictions in zip(shared, _judge_together(model, shared, progress), strict=True):
            note = f"Its version is {model.version}."
            if unknown := sum(each.label not in own[cohort.task.name].choices for each in predictions):
                note += f" It lacks the class of {counted(unknown, 'report')}, counted as wrong."
            trials[cohort.task.name].append(ModelPredictions(name, predictions, note))
    return [TaskEvaluation(cohort, trials[cohort.task.name]) for cohort in cohorts]


def predict_labeled(model: Model, cohort: Cohort, progress: Progress = silent) -> list[LabeledPrediction]:
    """The model's answer to each case that has a label, in order. The model must have the task."""
    return _judge_together(model, [cohort], progress)[0]


def write_evaluations(output: Path, checks: Sequence[TaskEvaluation], account: ReadAccount) -> list[str]:
    """Returns the headline figures, in sentences."""
    found = evaluation_report(checks)
    write_evaluation_report(output, [account.summary(), *found.summary], found.result_tables, listings(checks, account))
    return list(found.summary)


def listings(checks: Sequence[TaskEvaluation], account: ReadAccount) -> list[OutputTable]:
    return [_wrongly_coded(checks), *([reject_table(account.rejects)] if account.rejects else [])]


def evaluation_report(checks: Sequence[TaskEvaluation]) -> EvaluationReport:
    summary = list(dict.fromkeys(note for check in checks for note in check.cohort.notes))
    for check in checks:
        task = check.cohort.task
        if unlabelled := sum(not case.label for case in check.cohort.reports):
            summary.append(f"{task.title}: left out {counted(unlabelled, 'report')} with no label.")
        summary += [f"{task.title}, {trial.name}: {figures_in_words(task, trial)}" for trial in check.trials]
    return EvaluationReport(summary, _exhibits(checks))


def _exhibits(checks: Sequence[TaskEvaluation]) -> list[ResultTable]:
    """With several tasks, the first holds the headlines of all."""
    by_task = [(check.cohort.task.title, check.result_tables()) for check in checks]
    if len(by_task) == 1:
        return by_task[0][1]
    headers = ["Task", *by_task[0][1][0].headers]
    rows = [[title, *row] for title, shown in by_task for row in shown[0].rows]
    overall = ResultTable("Overall", "Each task's own sheets explain these figures.", headers, rows)
    return [overall, *(replace(each, title=f"{title}: {each.title}") for title, shown in by_task for each in shown)]


def _wrongly_coded(checks: Sequence[TaskEvaluation]) -> OutputTable:
    headers = ["report_id", "patient_id", "task", "model", "label", "auto-coded as", "confidence", "evidence"]
    rows: list[list[Cell]] = []
    for check in checks:
        for trial in check.trials:
            for case, each in zip(check.cohort.labelled, trial.predictions, strict=True):
                if (said := each.prediction).answer not in ("", case.label):
                    whose = [case.report_id, case.patient_id, check.cohort.task.name, trial.name]
                    confidence = said.confidence if said.scores else None
                    rows.append([*whose, case.label, said.answer, confidence, said.evidence])
    return OutputTable("Auto-coded wrongly", headers, rows)


def answers_to(
    model: Model, asked: Mapping[str, Sequence[LabeledReport]], progress: Progress
) -> list[list[Prediction]]:
    """For each task's name, the answers to its cases. Each report is read once, however many tasks ask about it."""
    texts = dict.fromkeys(case.text for cases in asked.values() for case in cases)
    arrivals = (IncomingReport(Report(text), False, done / len(texts)) for done, text in enumerate(texts, start=1))
    said: dict[str, dict[str, Prediction]] = {}
    for chunk in predicted(arrivals, model):
        said.update((arrival.report.text, verdict.predictions) for arrival, verdict in chunk)
        progress("Checking the model's answers", chunk[-1][0].fraction_read)
    return [[case.answered(said[case.text][name]) for case in cases] for name, cases in asked.items()]


def _judge_together(model: Model, cohorts: Sequence[Cohort], progress: Progress) -> list[list[LabeledPrediction]]:
    asked = {cohort.task.name: cohort.labelled for cohort in cohorts}
    answers = answers_to(model, asked, progress)
    return [list(map(LabeledPrediction.of, cases, said)) for cases, said in zip(asked.values(), answers, strict=True)]
