"""The tables that compare models on labelled reports: overall, by cancer type and by lab."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from regdesk.domain.task import UNDETERMINED, Task
from regdesk.domain.wording import counted
from regdesk.evaluation.audit import Audit
from regdesk.evaluation.detail_tables import MOST_BARS, bars_axis_title, detail_tables, largest_groups
from regdesk.evaluation.labeled_predictions import LabeledPrediction, ModelPredictions, labeled_pairs, to_frame
from regdesk.evaluation.metrics import macro_f1, score
from regdesk.evaluation.result_table import Plot, ResultTable, Series, Value

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_GROUPS = 40
_UNNAMED_GROUP, _OTHER_GROUPS = "(not given)", "(all others)"
_PHRASES = {
    "Accuracy": ", accuracy {:.2%}",
    "Macro-F1": ", macro-F1 {:.2%}",
    "Auto-coded": ", auto-coded {:.2%}",
    "Right of those": ", right of those {:.2%}",
    "At least": " (at least {:.1%})",
    "Missed": ", missed {:.2%}",
}
_OVERALL_FIGURES = ("Reports", *_PHRASES)
_PLOTTED_FIGURES = ("Accuracy", "Macro-F1", "Auto-coded", "Right of those")
_GROUP_FIGURES = ("Reports", "Accuracy", "Recall of findings", "Auto-coded", "Right of those", "Missed")


def result_tables(task: Task, models: Sequence[ModelPredictions]) -> list[ResultTable]:
    """All the tables of an evaluation: "Overall", the first model's details, and every model's figures by group.

    A table with nothing to show is left out.
    """
    details = detail_tables(task, models[0].predictions)
    if len(models) > 1:
        details = [replace(table, note=f"{table.note} These figures are for: {models[0].name}.") for table in details]
    by_group = [_group_table(task, models, "cancer_type", "Cancer type"), _group_table(task, models, "lab", "Lab")]
    return [comparison(task, models, "Overall"), *details, *filter(None, by_group)]


def comparison(task: Task, models: Sequence[ModelPredictions], title: str) -> ResultTable:
    """A table with a row of overall figures for each model, in order."""
    notes = [
        "Accuracy is the share of suggestions that are right. Macro-F1 weighs rare classes as much as common ones.",
        '"Right of those" is among the auto-coded reports, and "At least" is its lower bound, with 95% confidence.',
    ]
    if task.nothing_found:
        notes.append(f'Missed is the share of true findings auto-coded as "{task.classes[task.nothing_found]}".')
    if any(each.label == UNDETERMINED for model in models for each in model.predictions):
        notes.append("An undetermined report is left out of accuracy and macro-F1, and is an error if auto-coded.")
    notes += [f"{model.name}: {model.note}" for model in models if model.note]
    rows: list[list[Value]] = []
    series = []
    for model in models:
        measured = figures(task, model.predictions)
        rows.append([model.name, *(measured[header] for header in _OVERALL_FIGURES)])
        series.append(Series(model.name, list(_PLOTTED_FIGURES), [measured[header] for header in _PLOTTED_FIGURES]))
    return ResultTable(title, " ".join(notes), ["Model", *_OVERALL_FIGURES], rows, Plot("", "Share", series))


def figures(task: Task, predictions: Sequence[LabeledPrediction]) -> dict[str, float | None]:
    """A model's overall figures, by column header. All but "Reports" are shares, or None where they do not apply."""
    scores = score(task, labeled_pairs(predictions))
    suggestions = [(each.label, each.prediction.suggested) for each in predictions]
    auto_coded_wrongly = [each.label != each.prediction.answer for each in predictions if each.prediction.answer]
    audit = Audit(checked=len(auto_coded_wrongly), errors=sum(auto_coded_wrongly))
    found = [label == suggested for label, suggested in suggestions if task.is_finding(label)]
    return {
        "Reports": scores.reports,
        "Accuracy": scores.accuracy,
        "Macro-F1": None if scores.accuracy is None else round(macro_f1(suggestions), 4),
        "Recall of findings": sum(found) / len(found) if found else None,
        "Auto-coded": scores.auto,
        "Right of those": scores.auto_accuracy,
        "At least": audit.lower_bound if audit.checked else None,
        "Missed": scores.missed if task.nothing_found else None,
    }


def figures_in_words(task: Task, model: ModelPredictions) -> str:
    """The overall figures and the model's note, as in "200 reports, accuracy 98.50%, macro-F1 97.10%, ..."."""
    measured = figures(task, model.predictions)
    shares = "".join(phrase.format(measured[name]) for name, phrase in _PHRASES.items() if measured[name] is not None)
    return f"{counted(len(model.predictions), 'report')}{shares}. {model.note}".strip()


def _group_table(task: Task, models: Sequence[ModelPredictions], column: str, title: str) -> ResultTable | None:
    """Each model's figures for each value of `column`, a column of `to_frame`. None if there is only one value."""
    frames = [to_frame(model.predictions).replace({column: {"": _UNNAMED_GROUP}}) for model in models]
    groups = largest_groups(frames[0], column)
    if len(groups) < 2:
        return None
    listed, plotted = groups[:_MOST_GROUPS], groups[:MOST_BARS]
    by_model = [
        (model.name, _figures_by_group(task, model, frame, column, listed))
        for model, frame in zip(models, frames, strict=True)
    ]
    several_models = len(models) > 1
    rows: list[list[Value]] = []
    for group in (*listed, _OTHER_GROUPS):
        for name, by_group in by_model:
            if group in by_group:
                names = [group, name] if several_models else [group]
                rows.append([*names, *(by_group[group][header] for header in _GROUP_FIGURES)])
    series = [
        Series(name, plotted, [by_group[group]["Accuracy"] if group in by_group else None for group in plotted])
        for name, by_group in by_model
    ]
    note = (
        f"The figures for each {title.lower()}, largest first. A good overall figure can hide a weak one here, but a "
        "row with few reports says little. Recall of findings is the share of true findings suggested rightly."
    )
    headers = [title, "Model", *_GROUP_FIGURES] if several_models else [title, *_GROUP_FIGURES]
    plot = Plot(bars_axis_title(title, len(groups)), "Accuracy", series)
    return ResultTable(f"By {title.lower()}", note, headers, rows, plot)


def _figures_by_group(
    task: Task, model: ModelPredictions, frame: "DataFrame", column: str, listed: Sequence[str]
) -> dict[str, dict[str, float | None]]:
    """`figures` for each of the `listed` values of the frame's `column`, and for all its other values together."""
    groups = frame[column].astype(object).where(frame[column].isin(listed), _OTHER_GROUPS)
    return {
        str(group): figures(task, [model.predictions[index] for index in members.index])
        for group, members in frame.groupby(groups)
    }
