"""The tables that look closely at one model: its errors class by class, and how much its confidence is worth.

Each `..._table` function takes a task and at least one prediction, and returns None if it has nothing to show.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from regdesk.domain.task import UNDETERMINED, Task
from regdesk.evaluation.labeled_predictions import LabeledPrediction, labeled_pairs, to_frame
from regdesk.evaluation.metrics import BOOTSTRAP_RESAMPLES, class_scores
from regdesk.evaluation.result_table import Plot, ResultTable, Series, Value
from regdesk.evaluation.thresholds import deferral_curve

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_BARS = 16
_MOST_CLASSES_IN_MATRIX, _MOST_MIX_UPS = 20, 30
_NOT_A_CLASS = "Another answer"
_BIN_EDGES = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)  # Of confidence. Closer near the top, where most answers are.


def detail_tables(task: Task, predictions: Sequence[LabeledPrediction]) -> list[ResultTable]:
    """Every table here that has something to show, in the order of a workbook's sheets."""
    if not predictions:
        return []
    tables = [
        _class_scores_table(task, predictions),
        _confusion_matrix_table(task, predictions),
        _mix_ups_table(task, predictions),
        _calibration_table(predictions),
        _deferral_table(task, predictions),
        _review_by_class_table(task, predictions),
    ]
    return [table for table in tables if table]


def largest_groups(frame: "DataFrame", column: str) -> list[str]:
    """The column's values, commonest first. Equally common ones are in the order of their first rows."""
    return frame.groupby(column, sort=False).size().sort_values(ascending=False, kind="stable").index.tolist()


def bars_axis_title(title: str, bars: int) -> str:
    """The title, which says so if a plot leaves out some of its `bars`."""
    return f"{title} (the {MOST_BARS} largest)" if bars > MOST_BARS else title


def _class_scores_table(task: Task, predictions: Sequence[LabeledPrediction]) -> ResultTable | None:
    decidable = [each for each in predictions if each.label != UNDETERMINED]
    if not decidable:
        return None
    frame = to_frame(decidable)
    codes = _in_task_order(task, {*frame["label"], *set(frame["suggested"]).intersection(task.classes)})
    scores = class_scores(codes, decidable)
    estimates = [[None if math.isnan(value) else value for value in row] for row in scores.estimate.tolist()]
    names = [*(_class_title(task, code) for code in codes), "Average of classes (macro)", "Average by size (weighted)"]
    sizes = [*frame["label"].value_counts().reindex(codes, fill_value=0), len(frame), len(frame)]
    rows: list[list[Value]] = []
    for index, name in enumerate(names):
        row: list[Value] = [name, sizes[index]]
        for estimate, low, high in zip(estimates[index], scores.low[index], scores.high[index], strict=True):
            row += [estimate, None if math.isnan(low) else f"{low * 100:.1f}–{high:.1%}"]
        rows.append(row)
    about_ranges = (
        f"Each figure is the mean of {scores.folds} folds, and its range runs from the lowest fold to the highest."
        if scores.folds > 1
        else f"A range holds 95% of the figures from {BOOTSTRAP_RESAMPLES} random redraws of the patients. "
        "It is too narrow for a class with few reports, or with no error."
    )
    note = (
        "Precision: of the reports suggested as this class, the share that truly are. Recall: of the reports that "
        "truly are, the share suggested as it. F1 balances the two. Reports sent for review count too. "
        f"{about_ranges}"
    )
    largest_first = sorted(range(len(codes)), key=lambda index: -sizes[index])
    plotted = sorted(largest_first[:MOST_BARS])
    series = [
        Series(metric, [names[index] for index in plotted], [estimates[index][column] for index in plotted])
        for column, metric in enumerate(("Precision", "Recall"))
    ]
    headers = ["Class", "Reports", "Precision", "Precision range", "Recall", "Recall range", "F1", "F1 range"]
    plot = Plot(bars_axis_title("Class", len(codes)), "Share right", series)
    return ResultTable("Each class", note, headers, rows, plot)


def _confusion_matrix_table(task: Task, predictions: Sequence[LabeledPrediction]) -> ResultTable | None:
    frame = _frame_of_known_classes(task, predictions)
    labels = _in_task_order(task, frame["label"])
    codes = _in_task_order(task, [*labels, *frame["suggested"]])
    if len(codes) > _MOST_CLASSES_IN_MATRIX:
        return None
    matrix = frame.groupby(["label", "suggested"]).size().unstack(fill_value=0)
    counts = matrix.reindex(index=labels, columns=codes, fill_value=0).to_numpy().tolist()
    rows: list[list[Value]] = [
        [_class_title(task, label), *(count or None for count in row)]
        for label, row in zip(labels, counts, strict=True)
    ]
    note = (
        "The confusion matrix. Each row is a true class, and each column counts the reports that were suggested as "
        "that class, whether or not they were sent for review."
    )
    return ResultTable("True and suggested", note, ["True class", *codes], rows)


def _mix_ups_table(task: Task, predictions: Sequence[LabeledPrediction]) -> ResultTable | None:
    frame = _frame_of_known_classes(task, predictions)
    # Whatever is suggested for an undetermined report, sending it for review is right.
    wrong = frame[(frame["label"] != frame["suggested"]) & ((frame["label"] != UNDETERMINED) | frame["auto_coded"])]
    if wrong.empty:
        return None
    mix_ups = (
        wrong.groupby(["label", "suggested"], as_index=False)
        .agg(reports=("auto_coded", "size"), auto_coded=("auto_coded", "sum"))
        .sort_values(["reports", "auto_coded", "label", "suggested"], ascending=[False, False, True, True])
    )
    note = "Wrong suggestions, commonest first. Those that were auto-coded matter most, since nobody would see them."
    if len(mix_ups) > _MOST_MIX_UPS:
        note += f" Rarer mix-ups not shown: {len(mix_ups) - _MOST_MIX_UPS:,}."
    rows: list[list[Value]] = [
        [_class_title(task, label), _class_title(task, suggested), reports, auto_coded]
        for label, suggested, reports, auto_coded in mix_ups.head(_MOST_MIX_UPS).itertuples(index=False)
    ]
    plotted = mix_ups.head(MOST_BARS)
    names = (plotted["label"] + " taken for " + plotted["suggested"]).tolist()
    series = [
        Series("Wrong suggestions", names, plotted["reports"].tolist()),
        Series("Auto-coded", names, plotted["auto_coded"].tolist()),
    ]
    headers = ["True class", "Suggested", "Reports", "Auto-coded"]
    return ResultTable("Mix-ups", note, headers, rows, Plot("Mix-up", "Reports", series))


def _calibration_table(predictions: Sequence[LabeledPrediction]) -> ResultTable | None:
    frame = to_frame(predictions)
    frame["right"] = frame["label"] == frame["suggested"]
    frame["bin"] = np.digitize(frame["confidence"], _BIN_EDGES[1:-1])
    decidable = frame[frame["label"] != UNDETERMINED]
    if decidable.empty:
        return None
    bins = decidable.groupby("bin").agg(
        reports=("right", "size"), confidence=("confidence", fmean), right=("right", "mean")
    )
    gap = fmean((bins["confidence"] - bins["right"]).abs(), bins["reports"].tolist())
    note = (
        "Calibration: a model that says it is 90% sure should be right 90% of the time. Where it is right less often "
        f"than it claims, it is too sure of itself. The average gap is {gap * 100:.1f} points. "
        "A row with few reports says little."
    )
    rows: list[list[Value]] = [
        [f"{_BIN_EDGES[number] * 100:.0f}–{_BIN_EDGES[number + 1]:.0%}", *values]
        for number, *values in bins.itertuples()
    ]
    confidences = bins["confidence"].tolist()
    diagonal = [confidences[0], 1.0]
    series = [Series("Measured", confidences, bins["right"].tolist()), Series("As claimed", diagonal, diagonal)]
    headers = ["Confidence", "Reports", "Average confidence", "Right"]
    return ResultTable("Confidence", note, headers, rows, Plot("Confidence", "Share right", series))


def _deferral_table(task: Task, predictions: Sequence[LabeledPrediction]) -> ResultTable | None:
    points = deferral_curve(task, labeled_pairs(predictions))
    if len(points) < 2:
        return None
    findings = f'Findings are all classes but "{task.classes[task.nothing_found]}". ' if task.nothing_found else ""
    note = (
        "What would be gained by sending the least sure reports for review. The figures are of the reports that "
        f"remain. {findings}Recall is the share of true findings coded rightly; precision is the share of coded "
        "findings that are right. The model's own rules for review look at more than confidence."
    )
    deferred = [point.deferred for point in points]
    series = [
        Series("Recall of findings", deferred, [point.recall for point in points]),
        Series("Precision of findings", deferred, [point.precision for point in points]),
    ]
    headers = ["Sent for review", "Confidence needed", "Right", "Recall", "Precision"]
    rows = [[point.deferred, point.threshold, point.accuracy, point.recall, point.precision] for point in points]
    plot = Plot("Sent for review", "Of the reports that remain", series)
    return ResultTable("More review", note, headers, rows, plot)


def _review_by_class_table(task: Task, predictions: Sequence[LabeledPrediction]) -> ResultTable:
    frame = to_frame(predictions)
    frame["deferred"] = ~frame["auto_coded"]
    frame["wrong"] = frame["auto_coded"] & (frame["label"] != frame["suggested"])
    by_class = frame.groupby("label").agg(
        reports=("deferred", "size"), deferred=("deferred", "sum"), share=("deferred", "mean"), wrong=("wrong", "sum")
    )
    codes = _in_task_order(task, by_class.index)
    rows: list[list[Value]] = [
        [_class_title(task, code), *values] for code, *values in by_class.loc[codes].itertuples()
    ]
    plotted = _in_task_order(task, largest_groups(frame, "label")[:MOST_BARS])
    names = [_class_title(task, code) for code in plotted]
    series = Series("Sent for review", names, by_class.loc[plotted, "share"].tolist())
    plot = Plot(bars_axis_title("True class", len(codes)), "Sent for review", [series])
    headers = ["True class", "Reports", "Sent for review", "Share sent", "Auto-coded wrongly"]
    note = "Which reports a person would see, by their true class. Every undetermined report should be among them."
    return ResultTable("Review by class", note, headers, rows, plot)


def _frame_of_known_classes(task: Task, predictions: Sequence[LabeledPrediction]) -> "DataFrame":
    """As `to_frame`, but a suggestion that is no class is hidden: a language model's could quote the report."""
    frame = to_frame(predictions)
    is_class = frame["suggested"].isin({*task.choices, *frame["label"]})
    return frame.assign(suggested=frame["suggested"].where(is_class, _NOT_A_CLASS))


def _in_task_order(task: Task, codes: Iterable[str]) -> list[str]:
    """Each code once: first the task's classes in its own order, then any others, sorted."""
    distinct = set(codes)
    return [code for code in task.classes if code in distinct] + sorted(distinct.difference(task.classes))


def _class_title(task: Task, code: str) -> str:
    title = task.classes.get(code, code)
    return code if title.casefold() == code.casefold() else f"{title} ({code})"
