"""Draws the starter's training epochs, in other processes where there are cores to spare."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import psutil
import torch
from torch.utils.data import DataLoader, Dataset

from regdesk.domain.task import Task
from regdesk.inference.tokens import WordTokenizer
from regdesk.training.augmentation.augmenter import EpochMix, ReportAugmenter
from regdesk.training.augmentation.sources import AugmentationSources
from regdesk.training.data.batches import Batch, make_batches
from regdesk.training.data.example import Example

_MAX_WORDS = 2500  # A longer example would be a batch by itself.


@dataclass(frozen=True)
class Epochs(Dataset[list[Batch]]):
    """Item `n` is the shuffled batches of epoch `n`. It depends only on `seed` and `n`, so a run can resume."""

    sources: AugmentationSources
    mix: EpochMix
    tokenize: WordTokenizer
    tasks: Sequence[Task]
    batch_tokens: int
    seed: str
    select: Callable[[list[Example], random.Random], list[Example]] | None = None  # May also change them.

    def __getitem__(self, number: int) -> list[Batch]:
        rng = random.Random(f"{self.seed} {number}")
        examples = [
            each for each in ReportAugmenter(self.sources, rng).draw_epoch(self.mix) if len(each.words) <= _MAX_WORDS
        ]
        if self.select:
            examples = self.select(examples, rng)
        batches = make_batches(examples, self.tokenize, self.tasks, self.batch_tokens)
        return rng.sample(batches, len(batches))

    def draw(self, numbers: range) -> Iterable[list[Batch]]:
        """The epochs of these `numbers`, in order. A GPU learns faster than one core can draw."""
        threads = torch.get_num_threads()
        workers = threads - 1 if torch.cuda.is_available() else int((psutil.cpu_count(logical=False) or 1) > threads)
        return DataLoader(self, batch_size=None, sampler=numbers, num_workers=workers, collate_fn=list)
