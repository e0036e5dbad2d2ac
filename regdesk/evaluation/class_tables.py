"""Exhibits of one trial, class by class."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from regdesk.domain.task import UNDETERMINED, Task
from regdesk.evaluation.class_metrics import RESAMPLES, ranged_figures
from regdesk.evaluation.labeled_predictions import LabeledPrediction, class_title
from regdesk.evaluation.result_table import Plot, ResultTable, Series, Value

MOST_BARS = 16
_MOST_IN_GRID, _MOST_MIX_UPS = 20, 30
_NO_CLASS = "Another answer"


def each_class(task: Task, predictions: Sequence[LabeledPrediction]) -> ResultTable | None:
    decidable = [each for each in predictions if each.label != UNDETERMINED]
    if not decidable:
        return None
    reports = Counter(each.label for each in decidable)
    suggested = {each.prediction.suggested for each in decidable}
    codes = _in_order(task, {*reports, *suggested.intersection(task.classes)})
    ranged = ranged_figures(codes, decidable)
    middle = [[None if math.isnan(value) else value for value in row] for row in ranged.middle.tolist()]
    names = [*(class_title(task, code) for code in codes), "Average of classes (macro)", "Average by size (weighted)"]
    counts = [*(reports[code] for code in codes), len(decidable), len(decidable)]
    rows: list[list[Value]] = []
    for name, count, values, lows, highs in zip(names, counts, middle, ranged.low, ranged.high, strict=True):
        rows.append([name, count])
        for value, low, high in zip(values, lows, highs, strict=True):
            rows[-1] += [value, None if math.isnan(low) else f"{low * 100:.1f}–{high:.1%}"]
    ranges = (
        f"Each figure is the mean of {ranged.folds} folds, and its range runs from the lowest fold to the highest."
        if ranged.folds > 1
        else f"A range holds 95% of the figures from {RESAMPLES} random redraws of the patients. "
        "It is too narrow for a class with few reports, or with no error."
    )
    note = (
        "Precision: of the reports suggested as this class, the share that truly are. Recall: of the reports that "
        f"truly are, the share suggested as it. F1 balances the two. Reports sent for review count too. {ranges}"
    )
    shown = sorted(sorted(range(len(codes)), key=lambda at: -counts[at])[:MOST_BARS])
    series = [
        Series(name, [names[at] for at in shown], [middle[at][column] for at in shown])
        for column, name in enumerate(("Precision", "Recall"))
    ]
    headers = ["Class", "Reports", "Precision", "Precision range", "Recall", "Recall range", "F1", "F1 range"]
    return ResultTable("Each class", note, headers, rows, Plot(bars_title("Class", len(codes)), "Share right", series))


def confusion_grid(task: Task, predictions: Sequence[LabeledPrediction]) -> ResultTable | None:
    counts = Counter(_pairs(task, predictions))
    labels = _in_order(task, {label for label, _ in counts})
    codes = _in_order(task, {code for pair in counts for code in pair})
    if len(codes) > _MOST_IN_GRID:
        return None
    note = (
        "The confusion matrix. Each row is a true class, and each column counts the reports that were suggested as "
        "that class, whether or not they were sent for review."
    )
    rows: list[list[Value]] = [
        [class_title(task, label), *(counts[label, code] or None for code in codes)] for label in labels
    ]
    return ResultTable("True and suggested", note, ["True class", *codes], rows)


def mix_ups(task: Task, predictions: Sequence[LabeledPrediction]) -> ResultTable | None:
    unseen: defaultdict[tuple[str, str], list[bool]] = defaultdict(list)
    for (label, said), each in zip(_pairs(task, predictions), predictions, strict=True):
        if label != said and (label != UNDETERMINED or each.prediction.answer):
            unseen[label, said].append(bool(each.prediction.answer))
    if not unseen:
        return None
    counted = [(label, said, len(each), sum(each)) for (label, said), each in unseen.items()]
    commonest = sorted(counted, key=lambda row: (-row[2], -row[3], row[:2]))[:_MOST_MIX_UPS]
    note = "Wrong suggestions, commonest first. Those that were auto-coded matter most, since nobody would see them."
    if rest := len(counted) - len(commonest):
        note += f" Rarer mix-ups not shown: {rest:,}."
    rows: list[list[Value]] = [
        [class_title(task, label), class_title(task, said), wrong, auto] for label, said, wrong, auto in commonest
    ]
    shown = commonest[:MOST_BARS]
    names = [f"{label} taken for {said}" for label, said, _, _ in shown]
    series = [
        Series("Wrong suggestions", names, [row[2] for row in shown]),
        Series("Auto-coded", names, [row[3] for row in shown]),
    ]
    headers = ["True class", "Suggested", "Reports", "Auto-coded"]
    return ResultTable("Mix-ups", note, headers, rows, Plot("Mix-up", "Reports", series))


def review_by_class(task: Task, predictions: Sequence[LabeledPrediction]) -> ResultTable:
    reports = Counter(each.label for each in predictions)
    deferred = Counter(each.label for each in predictions if not each.prediction.answer)
    wrong = Counter(each.label for each in predictions if each.prediction.answer not in ("", each.label))
    codes = _in_order(task, set(reports))
    rows: list[list[Value]] = [
        [class_title(task, code), reports[code], deferred[code], deferred[code] / reports[code], wrong[code]]
        for code in codes
    ]
    shown = _in_order(task, {code for code, _ in reports.most_common(MOST_BARS)})
    names, shares = [class_title(task, code) for code in shown], [deferred[code] / reports[code] for code in shown]
    plot = Plot(bars_title("True class", len(codes)), "Sent for review", [Series("Sent for review", names, shares)])
    headers = ["True class", "Reports", "Sent for review", "Share sent", "Auto-coded wrongly"]
    note = "Which reports a person would see, by their true class. Every undetermined report should be among them."
    return ResultTable("Review by class", note, headers, rows, plot)


def bars_title(title: str, bars: int) -> str:
    return f"{title} (the {MOST_BARS} largest)" if bars > MOST_BARS else title


def _pairs(task: Task, predictions: Sequence[LabeledPrediction]) -> list[tuple[str, str]]:
    """A language model's stray answer could quote the report, so it is not repeated."""
    known = {*task.choices, *(each.label for each in predictions)}
    return [(each.label, said if (said := each.prediction.suggested) in known else _NO_CLASS) for each in predictions]


def _in_order(task: Task, codes: set[str]) -> list[str]:
    return [code for code in task.classes if code in codes] + sorted(codes.difference(task.classes))
