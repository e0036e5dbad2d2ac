"""Runs models on reports whose right answers are known, and reports how well they did."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import EvaluationProblem
from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import Progress, silent
from regdesk.domain.registry.cohort import Cohort, LabeledReport
from regdesk.domain.registry.labels import task_named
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
from regdesk.intake.column_names import squeeze
from regdesk.intake.opening import Source
from regdesk.services.pipeline.predicting import predict_reports
from regdesk.services.pipeline.reading import IncomingReport, latest_reports
from regdesk.services.training.cohorts import cohort_of


@dataclass(frozen=True)
class TaskEvaluation:
    """Every model's predictions for one task. Each model's are in the order of `cohort.labelled`."""

    cohort: Cohort
    models: Sequence[ModelPredictions]
    extra_tables: Sequence[ResultTable] = ()

    def result_tables(self) -> list[ResultTable]:
        """The overall figures, then `extra_tables`, then the details."""
        overall, *details = result_tables(self.cohort.task, self.models)
        return [overall, *self.extra_tables, *details]


def label_headers(models: Iterable[Model], type_column: str | None) -> tuple[str, ...]:
    """The headers of the columns that may hold answers, which must never be read as part of a report's text."""
    headers = [header for model in models for task in model.tasks for header in (task.name, task.title)]
    return (*headers, *filter(None, [type_column]))


def read_cohorts(
    sources: Sequence[Source],
    account: ReadAccount,
    known_tasks: Sequence[Task],
    requested_tasks: Sequence[str],
    type_column: str | None,
    progress: Progress,
) -> list[Cohort]:
    """Reads the reports, and returns a cohort for each requested task, or with none for each known task with labels.

    Raises UserError for an unknown task, for missing labels, and for a file of regdesk's own results.
    """
    known = [task.name for task in known_tasks]
    requested = list(dict.fromkeys(task_named(typed, known_tasks).name for typed in requested_tasks))
    if unknown := [name for name in requested if name not in known]:
        raise UserError(EvaluationProblem.NO_SUCH_TASK(task=unknown[0], tasks=tuple(known)))
    headers = {squeeze(header) for source in sources for header in source.extra_headers}
    for name in requested or known:
        if {squeeze(f"{name}_suggested"), squeeze(f"{name}_status")} <= headers:
            raise UserError(EvaluationProblem.OWN_RESULTS(task=name))
    reports = latest_reports(sources, account, progress)
    cohorts = [cohort_of(reports, name, known_tasks, type_column) for name in requested or known]
    without_labels = [cohort.task.name for cohort in cohorts if not cohort.labelled]
    if len(without_labels) == len(cohorts) or (without_labels and requested):
        raise UserError(EvaluationProblem.NO_LABELS(columns=" or ".join(without_labels)))
    return [cohort for cohort in cohorts if cohort.labelled]


def evaluate_models(models: Mapping[str, Model], cohorts: Sequence[Cohort], progress: Progress) -> list[TaskEvaluation]:
    """An evaluation for each cohort, by every model that has its task. `models` is keyed by the names to show."""
    by_task: dict[str, list[ModelPredictions]] = {cohort.task.name: [] for cohort in cohorts}
    for name, model in models.items():
        model_tasks = {task.name: task for task in model.tasks}
        its_cohorts = [cohort for cohort in cohorts if cohort.task.name in model_tasks]
        for cohort, predictions in zip(its_cohorts, _predict_cohorts(model, its_cohorts, progress), strict=True):
            note = f"Its version is {model.version}."
            if unknown := sum(each.label not in model_tasks[cohort.task.name].choices for each in predictions):
                note += f" It lacks the class of {counted(unknown, 'report')}, counted as wrong."
            by_task[cohort.task.name].append(ModelPredictions(name, predictions, note))
    return [TaskEvaluation(cohort, by_task[cohort.task.name]) for cohort in cohorts]


def predict_labeled(model: Model, cohort: Cohort, progress: Progress = silent) -> list[LabeledPrediction]:
    """The model's prediction for each report that has a label, in order. The model must have the cohort's task."""
    return _predict_cohorts(model, [cohort], progress)[0]


def predict_by_task(
    model: Model, reports_by_task: Mapping[str, Sequence[LabeledReport]], progress: Progress
) -> list[list[Prediction]]:
    """For each task name in order, the model's predictions for its reports. Each distinct text is read only once."""
    texts = dict.fromkeys(report.text for reports in reports_by_task.values() for report in reports)
    incoming = (IncomingReport(Report(text), done / len(texts)) for done, text in enumerate(texts, start=1))
    by_text: dict[str, dict[str, Prediction]] = {}
    for chunk in predict_reports(incoming, model):
        by_text.update((each.report.text, output.predictions) for each, output in chunk)
        progress("Checking the model's answers", chunk[-1][0].fraction_read)
    return [
        [report.with_problem(by_text[report.text][task_name]) for report in reports]
        for task_name, reports in reports_by_task.items()
    ]


def write_evaluations(output: Path, evaluations: Sequence[TaskEvaluation], account: ReadAccount) -> list[str]:
    """Saves the evaluations as a workbook or a CSV file, and returns the overall figures as sentences."""
    report = evaluation_report(evaluations)
    summary = [account.summary(), *report.summary]
    write_evaluation_report(output, summary, report.result_tables, listings(evaluations, account))
    return list(report.summary)


def listings(evaluations: Sequence[TaskEvaluation], account: ReadAccount) -> list[OutputTable]:
    """The tables that name single reports: those that were auto-coded wrongly, and any rejected rows."""
    return [_wrongly_coded_table(evaluations), *([reject_table(account.rejects)] if account.rejects else [])]


def evaluation_report(evaluations: Sequence[TaskEvaluation]) -> EvaluationReport:
    """The summary sentences and result tables of all the tasks. It holds no ids."""
    summary = list(dict.fromkeys(note for evaluation in evaluations for note in evaluation.cohort.notes))
    for evaluation in evaluations:
        task = evaluation.cohort.task
        if unlabeled := sum(not report.label for report in evaluation.cohort.reports):
            summary.append(f"{task.title}: left out {counted(unlabeled, 'report')} with no label.")
        summary += [f"{task.title}, {model.name}: {figures_in_words(task, model)}" for model in evaluation.models]
    return EvaluationReport(summary, _tables_of_all_tasks(evaluations))


def _predict_cohorts(model: Model, cohorts: Sequence[Cohort], progress: Progress) -> list[list[LabeledPrediction]]:
    """As `predict_labeled` for each cohort, in one pass over their reports."""
    reports_by_task = {cohort.task.name: cohort.labelled for cohort in cohorts}
    pairs = zip(reports_by_task.values(), predict_by_task(model, reports_by_task, progress), strict=True)
    return [list(map(LabeledPrediction.of, reports, predictions)) for reports, predictions in pairs]


def _tables_of_all_tasks(evaluations: Sequence[TaskEvaluation]) -> list[ResultTable]:
    """With several tasks, a table of all their overall figures comes first, and the other titles name their task."""
    if len(evaluations) == 1:
        return evaluations[0].result_tables()
    by_task = [(evaluation.cohort.task.title, evaluation.result_tables()) for evaluation in evaluations]
    _, first_tables = by_task[0]
    headers = ["Task", *first_tables[0].headers]
    rows = [[title, *row] for title, tables in by_task for row in tables[0].rows]
    overall = ResultTable("Overall", "Each task's own sheets explain these figures.", headers, rows)
    return [overall, *(replace(each, title=f"{title}: {each.title}") for title, tables in by_task for each in tables)]


def _wrongly_coded_table(evaluations: Sequence[TaskEvaluation]) -> OutputTable:
    headers = ["report_id", "patient_id", "task", "model", "label", "auto-coded as", "confidence", "evidence"]
    rows: list[list[Cell]] = []
    for evaluation in evaluations:
        for model in evaluation.models:
            for report, labeled in zip(evaluation.cohort.labelled, model.predictions, strict=True):
                prediction = labeled.prediction
                if prediction.answer not in ("", report.label):
                    ids = [report.report_id, report.patient_id, evaluation.cohort.task.name, model.name]
                    confidence = prediction.confidence if prediction.scores else None  # A language model has none.
                    rows.append([*ids, report.label, prediction.answer, confidence, prediction.evidence])
    return OutputTable("Auto-coded wrongly", headers, rows)
