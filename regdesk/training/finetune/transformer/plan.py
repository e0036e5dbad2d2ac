"""Settles every update of a fit before the first, so that any process can take the fit up at any point."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regdesk.inference.runtime import Ints
from regdesk.training.finetune.transformer.backbone import Backbone
from regdesk.training.finetune.transformer.checkpoints import digest, digest_record
from regdesk.training.finetune.transformer.classifier import TokenizedExample, TransformerClassifier
from regdesk.training.networks.classifier import EpochSampler
from regdesk.training.networks.optimization import Hyperparameters


@dataclass(frozen=True)
class PlannedUpdate:
    """One step of the optimizer."""

    example_indices: Sequence[int]  # Into `TrainingPlan.examples`.
    epochs_done: float  # After this update. A whole number ends an epoch.

    @property
    def ends_epoch(self) -> bool:
        return self.epochs_done % 1 == 0


@dataclass(frozen=True)
class TrainingPlan:
    """All that a process needs, beside the weights, to do its part of a fit. It holds tokens, but no text."""

    examples: Sequence[TokenizedExample]  # Each once, shortest first, so that every nth is a fair share of the work.
    updates: Sequence[PlannedUpdate]
    hyperparameters: Hyperparameters
    seed: int  # For dropout.
    trains_backbone: bool = True  # Otherwise only the pooling and the head learn.

    def shard(self, update: PlannedUpdate, rank: int, world_size: int) -> list[TokenizedExample]:
        """One process's part of an update. An example always goes to the same one, which has cached its activations."""
        return [self.examples[index] for index in update.example_indices if index % world_size == rank]

    def repeated_segments(self, backbone: Backbone, rank: int, world_size: int) -> list[Ints]:
        """The segments that one process meets more than once, longest first."""
        uses = Counter(
            index for update in self.updates for index in update.example_indices if index % world_size == rank
        )
        segment_uses: Counter[bytes] = Counter()
        for index, count in uses.items():
            for segment in backbone.segments(self.examples[index].tokens.ids):
                segment_uses[segment.tobytes()] += count
        repeated = (np.frombuffer(segment, np.int64) for segment, count in segment_uses.items() if count > 1)
        return sorted(repeated, key=len, reverse=True)

    def digest(self) -> str:
        """Identifies the plan in a checkpoint's name. The names in it are those of 0.3.0, and must stay."""
        updates = (digest_record("Update", lessons=u.example_indices, epoch=u.epochs_done) for u in self.updates)
        settings = self.hyperparameters
        schedule = digest_record(
            "Schedule",
            epochs=settings.epochs,
            learning_rate=settings.learning_rate,
            reports_per_step=settings.reports_per_step,
            weight_decay=settings.weight_decay,
            batch_tokens=settings.batch_tokens,
        )
        examples = (
            digest(
                digest_record("Example", words=(), marks=e.marks, labels=e.labels, one_of=e.possible_classes),
                tokens.ids.tobytes(),
            )
            for e, tokens in self.examples
        )
        return digest(b"[" + b", ".join(updates) + b"]", schedule, self.seed, self.trains_backbone, *examples)


def draw_plan(
    classifier: TransformerClassifier, draw_epoch: EpochSampler, hyperparameters: Hyperparameters, rng: random.Random
) -> TrainingPlan:
    """Draws and shuffles every epoch, tokenizes each distinct example once, and divides the epochs into updates."""
    examples: dict[str, TokenizedExample] = {}
    epochs = []
    for _ in range(hyperparameters.epochs):
        keys = []
        for example in draw_epoch():
            key = digest(example.text, example.marks, example.allowed_classes(classifier.task.name))
            if key not in examples:
                examples[key] = TokenizedExample(replace(example, words=()), classifier.truncated_tokens(example.words))
            keys.append(key)
        epochs.append(rng.sample(keys, len(keys)))
    shortest_first = sorted(examples, key=lambda key: len(examples[key].tokens.ids))
    indices = {key: index for index, key in enumerate(shortest_first)}
    size = hyperparameters.reports_per_step
    updates = [
        PlannedUpdate([indices[key] for key in keys[start : start + size]], epoch + min((start + size) / len(keys), 1))
        for epoch, keys in enumerate(epochs)
        for start in range(0, len(keys), size)
    ]
    return TrainingPlan([examples[key] for key in shortest_first], updates, hyperparameters, rng.getrandbits(32))
