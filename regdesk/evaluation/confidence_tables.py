"""Exhibits of how much one trial's confidence is worth."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from regdesk.domain.task import UNDETERMINED, Task
from regdesk.evaluation.deferral_curve import deferral_curve
from regdesk.evaluation.labeled_predictions import LabeledPrediction, labelled_pairs
from regdesk.evaluation.result_table import Plot, ResultTable, Series, Value

_EDGES = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)  # Closer near the top, where most answers are.


def calibration(task: Task, predictions: Sequence[LabeledPrediction]) -> ResultTable | None:
    bands: defaultdict[int, list[LabeledPrediction]] = defaultdict(list)
    for each in predictions:
        if each.label != UNDETERMINED:
            bands[bisect_right(_EDGES[1:-1], each.prediction.confidence)].append(each)
    if not bands:
        return None
    ordered = sorted(bands.items())
    names = [f"{_EDGES[band] * 100:.0f}–{_EDGES[band + 1]:.0%}" for band, _ in ordered]
    counts = [len(members) for _, members in ordered]
    claimed = [fmean(each.prediction.confidence for each in members) for _, members in ordered]
    right = [fmean(each.label == each.prediction.suggested for each in members) for _, members in ordered]
    gap = fmean([abs(said - was) for said, was in zip(claimed, right, strict=True)], counts)
    note = (
        "Calibration: a model that says it is 90% sure should be right 90% of the time. Where it is right less often "
        f"than it claims, it is too sure of itself. The average gap is {gap * 100:.1f} points. "
        "A row with few reports says little."
    )
    series = [Series("Measured", claimed, right), Series("As claimed", [claimed[0], 1.0], [claimed[0], 1.0])]
    headers = ["Confidence", "Reports", "Average confidence", "Right"]
    rows: list[list[Value]] = [list(row) for row in zip(names, counts, claimed, right, strict=True)]
    return ResultTable("Confidence", note, headers, rows, Plot("Confidence", "Share right", series))


def more_review(task: Task, predictions: Sequence[LabeledPrediction]) -> ResultTable | None:
    points = deferral_curve(task, labelled_pairs(predictions))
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
    return ResultTable(
        "More review", note, headers, rows, Plot("Sent for review", "Of the reports that remain", series)
    )
