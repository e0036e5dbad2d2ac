"""ABMIL-DISTIL's choice of reports: the percentile sweep, by relevance or by attention."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from regdesk.domain.progress import Progress
from regdesk.evaluation.result_table import Plot, ResultTable, Series
from regdesk.services.training.config import InstanceRanking
from regdesk.services.training.splits import Labelled
from regdesk.training.heads import Bag, allowed_classes
from regdesk.training.local.classroom import Classroom
from regdesk.training.local.tracing import SUPPORTS
from regdesk.training.local.yardstick import Yardstick

PERCENTILES = (0, 50, 75, 85, 90, 95, 99)
_SURELY_NOTHING = 0.95
_DOUBTFUL, _HOPELESS = 0.2, 0.02  # Below these relevances, a report, or even a patient's best, is about something else.


@dataclass(frozen=True)
class Sifted:
    kept: set[int]  # Of all patients, held-out ones too.
    percentile: int
    result_table: ResultTable


def sift(room: Classroom, sieve: InstanceRanking, progress: Progress) -> Sifted:
    """Tries each percentile on the cached embeddings, so that the encoder need be fine-tuned only once."""
    training = {at for patient in room.split.training for at in patient}
    reporting = room.labelled(room.split.reporting)
    allowed = allowed_classes(room.task, [room.syllabus.known([label]) for _, label in reporting])
    other_half = Yardstick([""] * len(reporting), allowed, len(reporting))
    choosing = room.learner.embed(room.yardstick.texts)
    rows: list[tuple[int, int, float, float]] = []
    kept_at = dict(zip(PERCENTILES, _kept(room, sieve), strict=True))
    for percentile, kept in kept_at.items():
        progress("Choosing the reports to learn from", len(rows) / len(PERCENTILES))
        bags = [Bag([at], [room.trace.supported[at]]) for at in sorted(kept & training)]
        if rows and len(bags) == rows[-1][1]:  # The same reports, since each percentile's are among the last one's.
            rows.append((percentile, *rows[-1][1:]))
            continue
        classify = room.cache.fit(room.learner.head, bags).classifier
        with torch.no_grad():
            chosen_on = room.yardstick.score(classify(choosing))
            reported = other_half.score(classify(room.cache.local[[at for at, _ in reporting]]))
        rows.append((percentile, len(bags), chosen_on, reported))
    best = max(rows, key=lambda row: row[2])[0]
    headers = ["Percentile", "Reports kept", "Score, choosing half", "Score, other half"]
    note = (
        f"Reports above each percentile of {sieve} were given their patient's code. Percentile {best} scored best on "
        f"{room.yardstick.in_words}. The score is the expected macro-F1, before the encoder is fine-tuned."
    )
    series = [Series(headers[column], PERCENTILES, [float(row[column]) for row in rows]) for column in (2, 3)]
    result_table = ResultTable("Percentile sweep", note, headers, rows, Plot(f"Percentile of {sieve}", "Score", series))
    return Sifted(kept_at[best], best, result_table)


def _kept(room: Classroom, sieve: InstanceRanking) -> Iterator[set[int]]:
    """For each of the percentiles."""
    traced, cases = room.trace, room.reports
    coded = [patient for patient in room.patients if cases[patient[0]].codes]
    if sieve is InstanceRanking.ATTENTION:  # It cannot say which of several codes a report is about.
        coded = [patient for patient in coded if len(cases[patient[0]].codes) == 1]
        ranks, floor, always = traced.attention, 0.0, set()
    else:  # A percentile alone would keep only what the encoder knows already, and drop the rare classes first.
        ranks, floor = traced.relevance, _DOUBTFUL
        best = (traced.best(patient, code) for patient in coded for code in cases[patient[0]].codes)
        always = {at for at in best if at is not None and ranks[at] >= _HOPELESS}
    candidates = [at for patient in coded for at in patient if traced.supported[at]]
    for cut in np.percentile([ranks[at] for at in candidates] or [0], PERCENTILES).clip(floor).tolist():
        yield always | {at for at in candidates if ranks[at] >= cut}


def found_nothing(room: Classroom, kept: set[int]) -> Labelled:
    """Patients' codes never teach "nothing found", so without these, sounding local would come to mean cancer."""
    nothing, traced = room.task.nothing_found, room.trace
    return [
        (at, traced.read_as[at])
        for patient in room.split.training
        if any(at in kept and traced.relevance[at] >= SUPPORTS for at in patient) and room.reports[patient[0]].codes
        for at in patient
        if at not in kept and traced.read_as[at] == nothing and traced.confidence[at] >= _SURELY_NOTHING
    ]
