"""A frozen encoder's embeddings, and the heads that train over them."""

import copy
import random
from collections.abc import Sequence

from torch import Tensor

from regdesk.domain.task import Task
from regdesk.training.example import Example
from regdesk.training.heads import Bag, fit_head
from regdesk.training.networks import GatedAttentionHead
from regdesk.training.starter.bags import patient_bags


class Cache:
    def __init__(self, task: Task, embeddings: Tensor, written: Sequence[Example], rng: random.Random) -> None:
        """`embeddings` has a row for each of the cohort's cases, and then one for each of the `written` reports."""
        self._task, self._embeddings = task, embeddings
        self.local = embeddings[: len(embeddings) - len(written)]
        bags = patient_bags(task, written, rng)
        bags += [Bag([row], report.one_of) for row, report in enumerate(written) if not report.labels]
        self._rehearsed = [Bag([len(self.local) + row for row in bag.reports], bag.allowed) for bag in bags]

    def fit(self, start: GatedAttentionHead, bags: Sequence[Bag]) -> GatedAttentionHead:
        """A copy of `start`, trained on the written reports beside `bags`."""
        head = copy.deepcopy(start)
        copies = max(1, len(bags) // (4 * len(self._rehearsed)))  # A large registry must not drown them out.
        fit_head(head, self._task, self._embeddings, [*bags, *self._rehearsed * copies])
        return head
