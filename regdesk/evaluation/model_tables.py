"""The tables and plots that show how well models did on labelled reports."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from regdesk.domain.task import UNDETERMINED, Task
from regdesk.domain.wording import counted
from regdesk.evaluation.audit import Audit
from regdesk.evaluation.class_tables import MOST_BARS, bars_title, confusion_grid, each_class, mix_ups, review_by_class
from regdesk.evaluation.confidence_tables import calibration, more_review
from regdesk.evaluation.labeled_predictions import LabeledPrediction, ModelPredictions, labelled_pairs
from regdesk.evaluation.metrics import macro_f1, score
from regdesk.evaluation.result_table import Plot, ResultTable, Series, Value

_MOST_GROUPS = 40
_UNNAMED, _OTHERS = "(not given)", "(all others)"
_WORDS = {
    "Accuracy": ", accuracy {:.2%}",
    "Macro-F1": ", macro-F1 {:.2%}",
    "Auto-coded": ", auto-coded {:.2%}",
    "Right of those": ", right of those {:.2%}",
    "At least": " (at least {:.1%})",
    "Missed": ", missed {:.2%}",
}
_HEADLINE = ("Reports", *_WORDS)
_PLOTTED = ("Accuracy", "Macro-F1", "Auto-coded", "Right of those")
_BY_GROUP = ("Reports", "Accuracy", "Recall of findings", "Auto-coded", "Right of those", "Missed")


def result_tables(task: Task, trials: Sequence[ModelPredictions]) -> list[ResultTable]:
    """The first trial is the subject, and the rest are compared with it. What has nothing to show is left out."""
    subject = trials[0]
    details = (each_class, confusion_grid, mix_ups, calibration, more_review, review_by_class)
    whose = f" These figures are for: {subject.name}." * (len(trials) > 1)
    made = [detail(task, subject.predictions) for detail in details if subject.predictions]
    groups = [
        _by_group(task, trials, "Cancer type", lambda each: each.cancer_type),
        _by_group(task, trials, "Lab", lambda each: each.lab),
    ]
    return [
        comparison(task, trials, "Overall"),
        *(replace(each, note=each.note + whose) for each in made if each),
        *filter(None, groups),
    ]


def comparison(task: Task, trials: Sequence[ModelPredictions], title: str) -> ResultTable:
    """The trials side by side."""
    measured = [(trial.name, figures(task, trial.predictions)) for trial in trials]
    notes = [
        "Accuracy is the share of suggestions that are right. Macro-F1 weighs rare classes as much as common ones.",
        '"Right of those" is among the auto-coded reports, and "At least" is its lower bound, with 95% confidence.',
    ]
    if task.nothing_found:
        notes.append(f'Missed is the share of true findings auto-coded as "{task.classes[task.nothing_found]}".')
    if any(each.label == UNDETERMINED for trial in trials for each in trial.predictions):
        notes.append("An undetermined report is left out of accuracy and macro-F1, and is an error if auto-coded.")
    notes += [f"{trial.name}: {trial.note}" for trial in trials if trial.note]
    rows: list[list[Value]] = [[name, *(each[header] for header in _HEADLINE)] for name, each in measured]
    series = [Series(name, list(_PLOTTED), [each[header] for header in _PLOTTED]) for name, each in measured]
    return ResultTable(title, " ".join(notes), ["Model", *_HEADLINE], rows, Plot("", "Share", series))


def figures(task: Task, predictions: Sequence[LabeledPrediction]) -> dict[str, float | None]:
    """By column header."""
    scores = score(task, labelled_pairs(predictions))
    pairs = [(each.label, each.prediction.suggested) for each in predictions]
    wrong = [each.label != each.prediction.answer for each in predictions if each.prediction.answer]
    found = [label == said for label, said in pairs if task.is_finding(label)]
    return {
        "Reports": scores.reports,
        "Accuracy": scores.accuracy,
        "Macro-F1": None if scores.accuracy is None else round(macro_f1(pairs), 4),
        "Recall of findings": sum(found) / len(found) if found else None,
        "Auto-coded": scores.auto,
        "Right of those": scores.auto_accuracy,
        "At least": Audit(len(wrong), sum(wrong)).lower_bound if wrong else None,
        "Missed": scores.missed if task.nothing_found else None,
    }


def figures_in_words(task: Task, trial: ModelPredictions) -> str:
    measured = figures(task, trial.predictions)
    shares = "".join(words.format(measured[name]) for name, words in _WORDS.items() if measured[name] is not None)
    return f"{counted(len(trial.predictions), 'report')}{shares}. {trial.note}".strip()


def _by_group(
    task: Task, trials: Sequence[ModelPredictions], kind: str, group_of: Callable[[LabeledPrediction], str]
) -> ResultTable | None:
    sizes = Counter(group_of(each) or _UNNAMED for each in trials[0].predictions)
    if len(sizes) < 2:
        return None
    named = [group for group, _ in sizes.most_common(_MOST_GROUPS)]
    rows_of = {group: group for group in named}
    measured = []
    for trial in trials:
        members = defaultdict(list)
        for each in trial.predictions:
            members[rows_of.get(group_of(each) or _UNNAMED, _OTHERS)].append(each)
        measured.append((trial.name, {group: figures(task, predictions) for group, predictions in members.items()}))
    rows: list[list[Value]] = [
        [group, *[name] * (len(trials) > 1), *(groups[group][header] for header in _BY_GROUP)]
        for group in (*named, _OTHERS)
        for name, groups in measured
        if group in groups
    ]
    shown = named[:MOST_BARS]
    series = [
        Series(name, shown, [groups[group]["Accuracy"] if group in groups else None for group in shown])
        for name, groups in measured
    ]
    note = (
        f"The figures for each {kind.lower()}, largest first. A good overall figure can hide a weak one here, but a "
        "row with few reports says little. Recall of findings is the share of true findings suggested rightly."
    )
    headers = [kind, *["Model"] * (len(trials) > 1), *_BY_GROUP]
    return ResultTable(
        f"By {kind.lower()}", note, headers, rows, Plot(bars_title(kind, len(sizes)), "Accuracy", series)
    )
