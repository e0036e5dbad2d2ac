"""Tells a registrar what a study found, in sentences and exhibits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from regdesk.domain.progress import Progress
from regdesk.domain.provenance import Provenance, Support
from regdesk.domain.wording import counted
from regdesk.evaluation.labeled_predictions import ModelPredictions
from regdesk.evaluation.model_tables import comparison, figures, result_tables
from regdesk.evaluation.result_table import EvaluationReport, ResultTable
from regdesk.inference.model import Model
from regdesk.training.local.classroom import Classroom
from regdesk.training.local.examining import Answers, Candidate, examine, local_trial, written_trial
from regdesk.training.local.provenance import provenance

_NEW, _CURRENT = "New model", "Current model"
_BY_PATIENT = (
    "Your reports have no labels of their own, so each row is a held-out patient's code beside the report that comes "
    "closest to it. That is fair for comparing models, but flatters them all."
)


def findings_of(
    room: Classroom, best: Candidate, candidates: Sequence[Candidate], progress: Progress
) -> EvaluationReport:
    study, task, taught = room.study, room.task, best.taught
    answers = {_NEW: best.answers}
    current = Model(study.current)
    if any(each.name == task.name for each in current.tasks):
        answers[_CURRENT] = examine(room, current, progress)
    trials = [local_trial(room, each, name) for name, each in answers.items()]
    headline, *details = result_tables(task, trials) if trials[0].predictions else [comparison(task, trials, "Overall")]
    shown = [headline if room.has_report_labels else replace(headline, note=f"{_BY_PATIENT} {headline.note}")]
    if len(candidates) > 1:
        shown.append(_methods_compared(room, best, candidates))
    if room.syllabus.as_the_starter:
        shown.append(_not_forgotten(room, answers))
    traced = provenance(study.cohort, task, room.patients, room.trace, taught.kept)
    held_out = len(room.split.held_out)
    summary = [
        *(_result_in_words(room, trial) for trial in trials),
        best.promised.in_words,
        *_always_reviewed(room, best),
        *_support_in_words(traced),
        *room.syllabus.notes,
        f"{task.title} was learned from {counted(len(room.split.training), 'patient')}, with {held_out:,} more held "
        f"out. The method was {taught.method}.",
        *taught.notes,
        *taught.learner.notes,
        *study.cohort.notes,
    ]
    if taught.learner.local_vocabulary:
        summary.append("This model's vocabulary holds words from your reports, and they may include names.")
    return EvaluationReport(summary, [*shown, *taught.result_tables, *details], traced)


def _methods_compared(room: Classroom, best: Candidate, candidates: Sequence[Candidate]) -> ResultTable:
    table = comparison(
        room.task, [local_trial(room, c.answers, str(c.taught.method)) for c in candidates], "The methods"
    )
    chosen = f"The model that was kept is {best.taught.method}'s. It scored best on {room.yardstick.in_words}."
    return replace(
        table,
        note=" ".join([chosen, *([] if room.has_report_labels else [_BY_PATIENT]), table.note]),
        headers=[*table.headers, "Score, choosing half"],
        rows=[[*row, room.yardstick.score(c.taught.logits)] for row, c in zip(table.rows, candidates, strict=True)],
    )


def _not_forgotten(room: Classroom, answers: dict[str, Answers]) -> ResultTable:
    table = comparison(room.task, [written_trial(room, each, name) for name, each in answers.items()], "Not forgotten")
    note = "The starter's held-out, model-written reports, which cover benign findings and every group."
    return replace(table, note=f"{note} {table.note}")


def _support_in_words(traced: Provenance) -> list[str]:
    found = Counter(each.support for each in traced.codes)
    left_out = Counter(str(each.detail) for each in traced.codes if each.support is Support.LEFT_OUT)
    words = [f"Left out {counted(count, 'patient')}: {why[0].lower()}{why[1:]}." for why, count in left_out.items()]
    if predictions := found.total() - left_out.total():
        words.append(
            f"Of {counted(predictions, 'code')}, reports explain {found[Support.EXPLAINED]:,} and contradict "
            f"{found[Support.CONTRADICTED]:,}. No report supports the other {found[Support.UNSUPPORTED]:,}."
        )
    return words


def _always_reviewed(room: Classroom, best: Candidate) -> list[str]:
    automatic = best.promised.thresholds
    rare = [code for code in room.task.classes if code not in (*automatic, *room.syllabus.never_auto)]
    names = ", ".join(rare[:12]) + (f" and {len(rare) - 12} more" if rare[12:] else "")
    return [f"Too little evidence to auto-code, so always sent for review: {names}."] if rare and automatic else []


def _result_in_words(room: Classroom, trial: ModelPredictions) -> str:
    name, predictions = trial.name, trial.predictions
    measured = figures(room.task, predictions)
    accuracy, auto = measured["Accuracy"] or 0, measured["Auto-coded"] or 0
    if room.has_report_labels:
        return (
            f"{name}: right on {accuracy:.1%} of {counted(len(predictions), 'held-out report')}; auto-codes {auto:.1%}."
        )
    return f"{name}: finds {accuracy:.1%} of {counted(len(predictions), 'held-out code')} in the patient's reports."
