"""Writes a training run's evaluation report: a summary in sentences, tables of results, and the provenance."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from regdesk.domain.progress import Progress
from regdesk.domain.registry.provenance import Provenance, Support
from regdesk.domain.wording import counted
from regdesk.evaluation.labeled_predictions import ModelPredictions
from regdesk.evaluation.model_tables import comparison, figures, result_tables
from regdesk.evaluation.result_table import EvaluationReport, ResultTable
from regdesk.inference.model import Model
from regdesk.training.validation.candidate import CandidateModel
from regdesk.training.validation.held_out import HeldOutPredictions, local_results, predict_held_out, written_results
from regdesk.training.weak_supervision.context import TrainingContext
from regdesk.training.weak_supervision.provenance import build_provenance

_MAX_CLASSES_LISTED = 12
_BY_PATIENT = (
    "Your reports have no labels of their own, so each row is a held-out patient's code beside the report that comes "
    "closest to it. That is fair for comparing models, but flatters them all."
)


def build_evaluation_report(
    context: TrainingContext, kept: CandidateModel, candidates: Sequence[CandidateModel], progress: Progress
) -> EvaluationReport:
    """Sets the `kept` model beside the current one, which it runs, and compares `candidates` if there are several."""
    run, task, trained = context.run, context.task, kept.trained
    predictions = {"New model": kept.predictions}
    current = Model(run.current)
    if any(each.name == task.name for each in current.tasks):
        predictions["Current model"] = predict_held_out(context, current, progress)
    results = [local_results(context, each, name) for name, each in predictions.items()]

    overall, *details = (
        result_tables(task, results) if results[0].predictions else [comparison(task, results, "Overall")]
    )
    tables = [overall if context.has_report_labels else replace(overall, note=f"{_BY_PATIENT} {overall.note}")]
    if len(candidates) > 1:
        tables.append(_methods_table(context, kept, candidates))
    if context.label_space.matches_starter:
        tables.append(_written_reports_table(context, predictions))

    provenance = build_provenance(run.cohort, task, context.patients, context.attribution, trained.kept)
    summary = [
        *(_describe_results(context, each) for each in results),
        kept.threshold_choice.explanation,
        *_describe_rare_classes(context, kept.threshold_choice.thresholds),
        *_describe_provenance(provenance),
        *context.label_space.notes,
        f"{task.title} was learned from {counted(len(context.split.training), 'patient')}, with "
        f"{len(context.split.held_out):,} more held out. The method was {trained.method}.",
        *trained.notes,
        *trained.trainer.export_notes,
        *run.cohort.notes,
    ]
    if trained.trainer.has_local_vocabulary:
        summary.append("This model's vocabulary holds words from your reports, and they may include names.")
    return EvaluationReport(summary, [*tables, *trained.tables, *details], provenance)


def _methods_table(context: TrainingContext, kept: CandidateModel, candidates: Sequence[CandidateModel]) -> ResultTable:
    validation_set = context.validation_set
    results = [local_results(context, each.predictions, str(each.trained.method)) for each in candidates]
    scores = [validation_set.score(each.trained.validation_logits) for each in candidates]
    table = comparison(context.task, results, "The methods")
    chosen = f"The model that was kept is {kept.trained.method}'s. It scored best on {validation_set.description}."
    return replace(
        table,
        note=" ".join([chosen, *([] if context.has_report_labels else [_BY_PATIENT]), table.note]),
        headers=[*table.headers, "Score, choosing half"],
        rows=[[*row, score] for row, score in zip(table.rows, scores, strict=True)],
    )


def _written_reports_table(context: TrainingContext, predictions: Mapping[str, HeldOutPredictions]) -> ResultTable:
    """Shows whether the new model has forgotten what the starter knew."""
    results = [ModelPredictions(name, written_results(context, each)) for name, each in predictions.items()]
    table = comparison(context.task, results, "Not forgotten")
    note = "The starter's held-out, model-written reports, which cover benign findings and every group."
    return replace(table, note=f"{note} {table.note}")


def _describe_results(context: TrainingContext, results: ModelPredictions) -> str:
    measured, count = figures(context.task, results.predictions), len(results.predictions)
    accuracy, auto_coded = measured["Accuracy"] or 0, measured["Auto-coded"] or 0
    if context.has_report_labels:
        reports = counted(count, "held-out report")
        return f"{results.name}: right on {accuracy:.1%} of {reports}; auto-codes {auto_coded:.1%}."
    return f"{results.name}: finds {accuracy:.1%} of {counted(count, 'held-out code')} in the patient's reports."


def _describe_rare_classes(context: TrainingContext, thresholds: Mapping[str, float]) -> list[str]:
    """A sentence on the classes that got no threshold, unless none got one, which the thresholds' own note says."""
    rare = [code for code in context.task.classes if code not in (*thresholds, *context.label_space.never_auto_coded)]
    if not (rare and thresholds):
        return []
    names = ", ".join(rare[:_MAX_CLASSES_LISTED])
    if len(rare) > _MAX_CLASSES_LISTED:
        names += f" and {len(rare) - _MAX_CLASSES_LISTED} more"
    return [f"Too little evidence to auto-code, so always sent for review: {names}."]


def _describe_provenance(provenance: Provenance) -> list[str]:
    support = Counter(row.support for row in provenance.codes)
    left_out = Counter(str(row.detail) for row in provenance.codes if row.support is Support.LEFT_OUT)
    sentences = [
        f"Left out {counted(count, 'patient')}: {reason[0].lower()}{reason[1:]}." for reason, count in left_out.items()
    ]
    if checked := support.total() - left_out.total():
        sentences.append(
            f"Of {counted(checked, 'code')}, reports explain {support[Support.EXPLAINED]:,} and contradict "
            f"{support[Support.CONTRADICTED]:,}. No report supports the other {support[Support.UNSUPPORTED]:,}."
        )
    return sentences
