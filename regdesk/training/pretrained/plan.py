"""Settles every update of a run before the first, so that any process can take it up at any point."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from regdesk.inference.runtime import Ints
from regdesk.training.example import Example
from regdesk.training.fitting import Schedule
from regdesk.training.pretrained.checkpoints import digest
from regdesk.training.pretrained.reader import Lesson, SegmentReader


@dataclass(frozen=True)
class Update:
    lessons: Sequence[int]
    epoch: float  # How many are done after it. A whole number ends one.


@dataclass(frozen=True)
class Plan:
    lessons: Sequence[Lesson]  # Each once, shortest first, so that every nth of them is a fair share of the work.
    updates: Sequence[Update]
    schedule: Schedule
    seed: int
    body_learns: bool = True

    @classmethod
    def drawn(
        cls, reader: SegmentReader, draw: Callable[[], Sequence[Example]], schedule: Schedule, rng: random.Random
    ) -> Self:
        task, lessons, epochs = reader.tasks[0].name, {}, []
        for _ in range(schedule.epochs):
            keys = []
            for example in draw():
                keys.append(digest(example.text, example.marks, example.allowed(task)))
                if keys[-1] not in lessons:
                    lessons[keys[-1]] = replace(example, words=()), reader.tokens(example.words)
            epochs.append(rng.sample(keys, len(keys)))
        ordered = sorted(lessons, key=lambda key: len(lessons[key][1].ids))
        numbers, size = {key: number for number, key in enumerate(ordered)}, schedule.reports_per_step
        updates = [
            Update([numbers[key] for key in keys[start : start + size]], epoch + min((start + size) / len(keys), 1))
            for epoch, keys in enumerate(epochs)
            for start in range(0, len(keys), size)
        ]
        return cls([lessons[key] for key in ordered], updates, schedule, rng.getrandbits(32))

    def digest(self) -> str:
        lessons = (digest(example, tokens.ids.tobytes()) for example, tokens in self.lessons)
        return digest(self.updates, self.schedule, self.seed, self.body_learns, *lessons)

    def share(self, update: Update, rank: int, size: int) -> list[Lesson]:
        """A lesson always goes to the same process, which has its frozen layers' output."""
        return [self.lessons[number] for number in update.lessons if number % size == rank]

    def repeated(self, reader: SegmentReader, rank: int, size: int) -> list[Ints]:
        """The segments that a process meets more than once, longest first."""
        uses = Counter(number for update in self.updates for number in update.lessons if number % size == rank)
        met: Counter[bytes] = Counter()
        for number, count in uses.items():
            for segment in reader.body.segments(self.lessons[number][1].ids):
                met[segment.tobytes()] += count
        return sorted((np.frombuffer(key, np.int64) for key, count in met.items() if count > 1), key=len, reverse=True)
