"""The embeddings of an encoder that is held fixed, on which many heads can be trained in seconds."""

import copy
import random
from collections.abc import Sequence

from torch import Tensor

from regdesk.domain.task import Task
from regdesk.training.data.bags import Bag, synthetic_bags
from regdesk.training.data.example import Example
from regdesk.training.networks.abmil import GatedAttentionHead, fit_head


class FrozenEmbeddings:
    """The cohort's embeddings, with those of written reports that every head also learns from.

    Args:
        embeddings: Of shape (local + written, width): a row for each of the cohort's reports, then for each of
            `written`.
        rng: Groups the written reports into bags.

    Attributes:
        local: The cohort's rows, by report index.
    """

    def __init__(self, task: Task, embeddings: Tensor, written: Sequence[Example], rng: random.Random) -> None:
        self._task, self._embeddings = task, embeddings
        self.local = embeddings[: len(embeddings) - len(written)]
        bags = synthetic_bags(task, written, rng)
        bags += [Bag([row], report.possible_classes) for row, report in enumerate(written) if not report.labels]
        self._written_bags = [Bag([len(self.local) + row for row in bag.rows], bag.allowed_classes) for bag in bags]

    def train_head(self, initial: GatedAttentionHead, bags: Sequence[Bag]) -> GatedAttentionHead:
        """A copy of `initial`, trained on `bags` of report indices and on the written reports."""
        head = copy.deepcopy(initial)
        repeats = max(1, len(bags) // (4 * len(self._written_bags)))  # A large registry must not drown them out.
        fit_head(head, self._task, self._embeddings, [*bags, *self._written_bags * repeats])
        return head
