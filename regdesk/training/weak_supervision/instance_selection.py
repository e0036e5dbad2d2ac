"""ABMIL-DISTIL's choice of the reports that inherit their patient's code: a sweep over percentiles of a ranking."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from regdesk.domain.progress import Progress
from regdesk.evaluation.result_table import Plot, ResultTable, Series
from regdesk.services.training.config import InstanceRanking
from regdesk.services.training.splits import Labelled
from regdesk.training.data.bags import Bag
from regdesk.training.data.targets import target_mask
from regdesk.training.data.validation_set import expected_macro_f1
from regdesk.training.weak_supervision.attribution import SUPPORT_THRESHOLD
from regdesk.training.weak_supervision.context import TrainingContext

PERCENTILES = (0, 50, 75, 85, 90, 95, 99)
# Below these relevances, a report, or even a patient's best one, is about something else than their code.
_MIN_RELEVANCE, _MIN_RELEVANCE_OF_BEST = 0.2, 0.02
_MIN_NOTHING_FOUND_CONFIDENCE = 0.95


@dataclass(frozen=True)
class InstanceSelection:
    """The outcome of the sweep."""

    kept: set[int]  # Report indices, of held-out patients too.
    percentile: int  # The one that scored best.
    table: ResultTable  # Every percentile's scores, for the evaluation report.


class _SweepRow(NamedTuple):
    percentile: int
    training_reports: int
    validation_score: float
    test_score: float


def select_instances(context: TrainingContext, ranking: InstanceRanking, progress: Progress) -> InstanceSelection:
    """Keeps the reports above whichever percentile of `ranking` gives the best head on the validation set.

    The heads train on frozen embeddings, so that the encoder need be fine-tuned only once.
    """
    validation_set, training = context.validation_set, context.training_indices()
    validation_embeddings = context.trainer.embed(validation_set.texts)
    test = context.held_out_labels.test
    test_embeddings = context.embeddings.local[[index for index, _ in test]]
    test_targets = target_mask(context.task, [context.label_space.to_classes([label]) for _, label in test])

    kept_by_percentile = dict(zip(PERCENTILES, _reports_above_percentiles(context, ranking), strict=True))
    rows: list[_SweepRow] = []
    for percentile, kept in kept_by_percentile.items():
        progress("Choosing the reports to learn from", len(rows) / len(PERCENTILES))
        bags = [Bag([index], [context.attribution.supported_code[index]]) for index in sorted(kept & training)]
        # Each percentile's reports are among the last one's, so an equal number means the same reports.
        if rows and len(bags) == rows[-1].training_reports:
            rows.append(rows[-1]._replace(percentile=percentile))
            continue
        classify = context.embeddings.train_head(context.trainer.head, bags).classifier
        with torch.no_grad():
            validation_score = validation_set.score(classify(validation_embeddings))
            test_score = expected_macro_f1(classify(test_embeddings), test_targets)
        rows.append(_SweepRow(percentile, len(bags), validation_score, test_score))

    best = max(rows, key=lambda row: row.validation_score).percentile
    headers = ["Percentile", "Reports kept", "Score, choosing half", "Score, other half"]
    note = (
        f"Reports above each percentile of {ranking} were given their patient's code. Percentile {best} scored best on "
        f"{validation_set.description}. The score is the expected macro-F1, before the encoder is fine-tuned."
    )
    series = [Series(headers[column], PERCENTILES, [float(row[column]) for row in rows]) for column in (2, 3)]
    plot = Plot(f"Percentile of {ranking}", "Score", series)
    table = ResultTable("Percentile sweep", note, headers, [tuple(row) for row in rows], plot)
    return InstanceSelection(kept_by_percentile[best], best, table)


def _reports_above_percentiles(context: TrainingContext, ranking: InstanceRanking) -> Iterator[set[int]]:
    """Yields the report indices to keep at each of PERCENTILES."""
    attribution = context.attribution
    coded = [patient for patient in context.patients if context.codes_of(patient)]
    if ranking is InstanceRanking.ATTENTION:  # It cannot say which of several codes a report is about.
        coded = [patient for patient in coded if len(context.codes_of(patient)) == 1]
        scores, floor, always_kept = attribution.attention, 0.0, set()
    else:  # A percentile alone would keep only what the encoder knows already, and drop the rare classes first.
        scores, floor = attribution.relevance, _MIN_RELEVANCE
        best = (attribution.most_relevant(patient, code) for patient in coded for code in context.codes_of(patient))
        always_kept = {index for index in best if index is not None and scores[index] >= _MIN_RELEVANCE_OF_BEST}
    candidates = [index for patient in coded for index in patient if attribution.supported_code[index]]
    for cutoff in np.percentile([scores[index] for index in candidates] or [0], PERCENTILES).clip(floor).tolist():
        yield always_kept | {index for index in candidates if scores[index] >= cutoff}


def nothing_found_labels(context: TrainingContext, kept: set[int]) -> Labelled:
    """Labels the reports that surely find nothing, of training patients whose code another report explains.

    A patient's code never teaches "nothing found". Without these labels, sounding local would come to mean cancer.
    """
    attribution = context.attribution
    explained = (
        patient
        for patient in context.split.training
        if context.codes_of(patient)
        and any(index in kept and attribution.relevance[index] >= SUPPORT_THRESHOLD for index in patient)
    )
    return [
        (index, attribution.predicted[index])
        for patient in explained
        for index in patient
        if index not in kept
        and attribution.predicted[index] == context.task.nothing_found
        and attribution.confidence[index] >= _MIN_NOTHING_FOUND_CONFIDENCE
    ]
