"""Replays the starter's written reports during a registry's training, against catastrophic forgetting.

A registry's codes rarely cover benign reports or every kind of cancer. Trained on those alone, a model would lose them.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from regdesk.training.augmentation.augmenter import EpochMix, ReportAugmenter
from regdesk.training.augmentation.passages import neutral_passages
from regdesk.training.augmentation.sources import AugmentationSources, collect_sources
from regdesk.training.data.example import Example
from regdesk.training.data.label_space import LabelSpace
from regdesk.training.data.written_reports import WRITTEN_FOLDER, read_written

_MIX = EpochMix(written=600, generated=400)
_SHARE_IN_LOCAL_STYLE = 0.3
_HELD_OUT_REPORTS = 1600  # Enough to set thresholds on. Every taught model has to code them all.


@dataclass
class ReplayBuffer:
    """An endless supply of augmented written reports, labelled in `label_space`. `load_replay_buffer` makes it."""

    label_space: LabelSpace
    augmenter: ReportAugmenter
    held_out: Sequence[Example]  # Written development reports, in `label_space`. They are never drawn.
    _queue: list[Example] = field(default_factory=list)
    _local_passages: list[str] = field(default_factory=list)

    @property
    def originals(self) -> Sequence[Example]:
        """The written training reports as they ship: not augmented, and with the starter's labels."""
        return self.augmenter.sources.written

    def draw(self, count: int) -> list[Example]:
        """The next `count` examples, in random order."""
        while len(self._queue) < count:
            epoch = _relabel(self.augmenter.draw_epoch(_MIX), self.label_space)
            self._queue += self.augmenter.rng.sample(epoch, len(epoch))
        drawn, self._queue = self._queue[:count], self._queue[count:]
        return list(map(self._add_local_passages, drawn))

    def adopt_local_style(self, local_examples: Sequence[Example]) -> None:
        """Has later draws borrow the labs' letterheads and stock sentences, so that these predict no class."""
        self._local_passages = neutral_passages(local_examples, self.label_space.task.name)

    def reset(self, seed: int) -> None:
        """Forgets what was drawn and adopted, and reseeds the random generator that the buffer was given."""
        self.augmenter.rng.seed(seed)
        self._queue, self._local_passages = [], []

    def _add_local_passages(self, example: Example) -> Example:
        rng = self.augmenter.rng
        if not self._local_passages or rng.random() > _SHARE_IN_LOCAL_STYLE:
            return example
        parts = list(map(Example.from_text, rng.choices(self._local_passages, k=rng.choice((1, 2, 3, 6)))))
        parts.insert(rng.randint(0, len(parts)), example)
        return replace(Example.concatenate(parts, example.labels), possible_classes=example.possible_classes)


def load_replay_buffer(label_space: LabelSpace, rng: random.Random) -> ReplayBuffer:
    """Reads the bundled written reports. The buffer draws from `rng` itself, and not from a copy."""
    augmenter = ReportAugmenter(_bundled_sources(), rng)
    return ReplayBuffer(label_space, augmenter, _relabel(_bundled_dev(), label_space))


@cache
def _bundled_sources() -> AugmentationSources:
    return collect_sources(read_written(WRITTEN_FOLDER / "train"))


@cache
def _bundled_dev() -> Sequence[Example]:
    return random.Random(0).sample(read_written(WRITTEN_FOLDER / "dev"), _HELD_OUT_REPORTS)


def _relabel(examples: Iterable[Example], label_space: LabelSpace) -> list[Example]:
    """Maps the starter's labels into `label_space`, and drops the examples that have none to map.

    Every result has `possible_classes`. It also has a label if there is only one of them.
    """
    relabeled = []
    for example in examples:
        if classes := label_space.class_mapping.get(example.labels.get(label_space.source_task, "")):
            labels = {label_space.task.name: classes[0]} if len(classes) == 1 else {}
            relabeled.append(replace(example, labels=labels, possible_classes=classes))
    return relabeled
