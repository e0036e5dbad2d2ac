"""Checks models against reports whose right answers are known."""

from collections.abc import Sequence
from dataclasses import replace

from regdesk.domain.cohort import Case, Cohort
from regdesk.domain.errors import UserError
from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import Progress, silent
from regdesk.domain.report import Report
from regdesk.evaluation.trial import Judged
from regdesk.inference.model import Model
from regdesk.operations.classify import predicted
from regdesk.operations.reading import Arrival


def judge(model: Model, cohort: Cohort, progress: Progress = silent) -> list[Judged]:
    """The model's answer to each case that has a label, in order."""
    return judge_together(model, [cohort], progress)[0]


def judge_together(model: Model, cohorts: Sequence[Cohort], progress: Progress = silent) -> list[list[Judged]]:
    """The same for several tasks, reading each report once."""
    for cohort in cohorts:
        if not has_task(model, cohort.task.name):
            raise UserError(f'The model has no task "{cohort.task.name}".')
    texts = dict.fromkeys(case.text for cohort in cohorts for case in _labelled(cohort))
    arrivals = (Arrival(Report(text), False, done / len(texts)) for done, text in enumerate(texts, start=1))
    said: dict[str, dict[str, Prediction]] = {}
    for chunk in predicted(arrivals, model):
        said.update((arrival.report.text, verdict.predictions) for arrival, verdict in chunk)
        progress("Checking the model's answers", chunk[-1][0].fraction_read)
    return [[_judged(case, said[case.text][cohort.task.name]) for case in _labelled(cohort)] for cohort in cohorts]


def has_task(model: Model, name: str) -> bool:
    return any(task.name == name for task in model.tasks)


def _labelled(cohort: Cohort) -> list[Case]:
    return [case for case in cohort.cases if case.label]


def _judged(case: Case, said: Prediction) -> Judged:
    held = replace(said, reason=case.problem, firm=True) if case.problem else said
    return Judged(case.label, held, case.patient_id, case.cancer_type, case.lab)
