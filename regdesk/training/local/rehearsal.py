"""The starter's written reports, mixed into local training so that what a registry's codes lack is not forgotten."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from regdesk.training.example import Example
from regdesk.training.local.syllabus import Syllabus
from regdesk.training.starter.corpus import read_written
from regdesk.training.starter.phrases import WRITTEN
from regdesk.training.starter.real_pieces import neutral_passages
from regdesk.training.starter.variation import Mix, Variations

_MIX = Mix(real=0.0, icdo=0.0, contrasts=0.25)
_LOCALIZED = 0.3  # The share of written reports that are set in local passages.


@cache
def _written(part: str) -> Sequence[Example]:
    return read_written(WRITTEN / part)


class Rehearsal:
    def __init__(self, syllabus: Syllabus, rng: random.Random) -> None:
        self._syllabus, self._rng = syllabus, rng
        self.written = _written("train")
        self.held_out = self._translated(_written("dev"))
        self._variations = Variations(self.written, (), None, rng)
        self._waiting: list[Example] = []
        self._passages: list[str] = []

    def draw(self, count: int) -> list[Example]:
        """No report comes again until all have come."""
        while len(self._waiting) < count:
            varied = self._translated(self._variations.epoch(_MIX))
            self._waiting += self._rng.sample(varied, len(varied))
        drawn, self._waiting = self._waiting[:count], self._waiting[count:]
        return list(map(self._localized, drawn))

    def sound_like(self, local: Sequence[Example]) -> None:
        """Borrows the labs' letterheads and stock sentences, so that these come to mean no class in particular."""
        self._passages = neutral_passages(local, self._syllabus.task.name)

    def restart(self, seed: int) -> None:
        self._rng.seed(seed)
        self._waiting, self._passages = [], []

    def _localized(self, report: Example) -> Example:
        rng = self._rng
        if not self._passages or rng.random() > _LOCALIZED:
            return report
        parts = list(map(Example.unmarked, rng.choices(self._passages, k=rng.choice((1, 2, 3, 6)))))
        parts.insert(rng.randint(0, len(parts)), report)
        return replace(Example.joined(parts, report.labels), one_of=report.one_of)

    def _translated(self, reports: Iterable[Example]) -> list[Example]:
        syllabus, translated = self._syllabus, []
        for report in reports:
            if allowed := syllabus.meanings.get(report.labels.get(syllabus.source, "")):
                labels = {syllabus.task.name: allowed[0]} if len(allowed) == 1 else {}
                translated.append(replace(report, labels=labels, one_of=allowed))
        return translated
