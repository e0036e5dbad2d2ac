"""The starter's written reports, mixed into local training so that what a registry's codes lack is not forgotten."""

import random
from collections.abc import Iterable
from dataclasses import replace

from regdesk.training.example import Example
from regdesk.training.local.syllabus import Syllabus
from regdesk.training.starter.corpus import read_written
from regdesk.training.starter.phrases import WRITTEN
from regdesk.training.starter.variation import Mix, Variations

_MIX = Mix(real=0.0, icdo=0.0, contrasts=0.25)


class Rehearsal:
    def __init__(self, syllabus: Syllabus, rng: random.Random) -> None:
        self._syllabus, self._rng = syllabus, rng
        self.written = read_written(WRITTEN / "train")
        self.held_out = self._translated(read_written(WRITTEN / "dev"))
        self._variations = Variations(self.written, (), None, rng)
        self._waiting: list[Example] = []

    def draw(self, count: int) -> list[Example]:
        """No report comes again until all have come."""
        while len(self._waiting) < count:
            varied = self._translated(self._variations.epoch(_MIX))
            self._waiting += self._rng.sample(varied, len(varied))
        drawn, self._waiting = self._waiting[:count], self._waiting[count:]
        return drawn

    def restart(self, seed: int) -> None:
        self._rng.seed(seed)
        self._waiting = []

    def _translated(self, reports: Iterable[Example]) -> list[Example]:
        syllabus, translated = self._syllabus, []
        for report in reports:
            if allowed := syllabus.meanings.get(report.labels.get(syllabus.source, "")):
                labels = {syllabus.task.name: allowed[0]} if len(allowed) == 1 else {}
                translated.append(replace(report, labels=labels, one_of=allowed))
        return translated
