"""ABMIL-DISTIL's choice of reports: the percentile sweep, by relevance or by attention."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from regdesk.domain.exhibit import Exhibit, Plot, Series
from regdesk.domain.progress import Progress
from regdesk.domain.recipe import Sieve
from regdesk.domain.splits import patients
from regdesk.training.heads import Bag, allowed_classes
from regdesk.training.local.classroom import Classroom
from regdesk.training.local.tracing import SUPPORTS
from regdesk.training.local.yardstick import Labelled, Yardstick

PERCENTILES = (0, 50, 75, 85, 90, 95, 99)
_SURELY_NOTHING = 0.95
_DOUBTFUL, _HOPELESS = 0.2, 0.02  # Below these relevances, a report, or even a patient's best, is about something else.


@dataclass(frozen=True)
class Sifted:
    kept: set[int]  # Of all patients, held-out ones too.
    percentile: int
    exhibit: Exhibit


def sift(room: Classroom, sieve: Sieve, progress: Progress) -> Sifted:
    """Tries each percentile on the cached embeddings, so that the encoder need be fine-tuned only once."""
    training = {at for patient in room.split.training for at in patient}
    reporting = room.labelled(room.split.reporting)
    allowed = allowed_classes(room.task, [room.syllabus.known([label]) for _, label in reporting])
    other_half = Yardstick([""] * len(reporting), allowed, len(reporting))
    choosing = room.learner.embed(room.yardstick.texts)
    rows: list[tuple[int, int, float, float]] = []
    for percentile in PERCENTILES:
        progress("Choosing the reports to learn from", len(rows) / len(PERCENTILES))
        kept = sorted(_kept(room, sieve, percentile) & training)
        head = copy.deepcopy(room.learner.head)
        room.fit(head, [Bag([at], [room.trace.supported[at]]) for at in kept])
        with torch.no_grad():
            chosen_on = room.yardstick.score(head(choosing)[0])
            reported = other_half.score(head(room.embeddings[[at for at, _ in reporting]])[0])
        rows.append((percentile, len(kept), chosen_on, reported))
    best = max(rows, key=lambda row: row[2])[0]
    headers = ["Percentile", "Reports kept", "Score, choosing half", "Score, other half"]
    note = (
        f"Reports above each percentile of {sieve} were given their patient's code. Percentile {best} scored best on "
        f"{room.yardstick.in_words}. The score is the expected macro-F1, before the encoder is fine-tuned."
    )
    series = [Series(headers[column], PERCENTILES, [float(row[column]) for row in rows]) for column in (2, 3)]
    exhibit = Exhibit("Percentile sweep", note, headers, rows, Plot(f"Percentile of {sieve}", "Score", series))
    return Sifted(_kept(room, sieve, best), best, exhibit)


def _kept(room: Classroom, sieve: Sieve, percentile: int) -> set[int]:
    traced, cases = room.trace, room.cases
    everyone: Sequence[Sequence[int]] = [patient for patient in patients(cases) if cases[patient[0]].codes]
    if sieve is Sieve.ATTENTION:  # It cannot say which of several codes a report is about.
        everyone = [patient for patient in everyone if len(cases[patient[0]].codes) == 1]
    ranks = traced.attention if sieve is Sieve.ATTENTION else traced.relevance
    candidates = [at for patient in everyone for at in patient if traced.supported[at]]
    cut = np.percentile([ranks[at] for at in candidates] or [0], percentile)
    kept = {at for at in candidates if ranks[at] >= cut and (sieve is Sieve.ATTENTION or ranks[at] >= _DOUBTFUL)}
    if sieve is Sieve.RELEVANCE:
        # A percentile alone would keep only what the encoder knows already, and drop the rare classes first.
        best = (traced.best(patient, code) for patient in everyone for code in cases[patient[0]].codes)
        kept |= {at for at in best if at is not None and ranks[at] >= _HOPELESS}
    return kept


def found_nothing(room: Classroom, kept: set[int]) -> Labelled:
    """Patients' codes never teach "nothing found", so without these, sounding local would come to mean cancer."""
    nothing, cases = room.task.nothing_found, room.cases
    if not nothing:
        return []
    chances = room.trace.chances[:, list(room.task.classes).index(nothing)].tolist()
    explained = (
        patient
        for patient in room.split.training
        if any(at in kept and room.trace.relevance[at] >= SUPPORTS for at in patient) and cases[patient[0]].codes
    )
    return [
        (at, nothing) for patient in explained for at in patient if at not in kept and chances[at] >= _SURELY_NOTHING
    ]
