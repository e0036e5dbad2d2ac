"""The trainer of the built-in encoders, whose methods are all that weak supervision asks of any encoder."""

import copy
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from regdesk.domain.progress import Monitor, Progress, silent
from regdesk.inference.manifest import EncoderSpec
from regdesk.training.augmentation.replay import ReplayBuffer
from regdesk.training.data.example import Example
from regdesk.training.networks.abmil import GatedAttentionHead
from regdesk.training.networks.classifier import EpochSampler, TextClassifier
from regdesk.training.networks.onnx_export import export_classifier
from regdesk.training.networks.optimization import Hyperparameters

# The written reports in an epoch of warm-up: about all of them. With far fewer, a model misreads everyday reports.
WARM_UP_REPORTS = 12_000
_REPORTS_PER_CHUNK = 1024  # Reports split into words take ten times the memory of their text.


@dataclass(frozen=True)
class TrainingSchedule:
    """How long an encoder trains, and on what.

    Attributes:
        hyperparameters: For fine-tuning, at an effort of 1.
        replay_ratio: How many written reports an epoch holds for each local one.
        warm_up: For training on the written reports first, where the encoder knows nothing yet.
        max_local_per_epoch: A registry with more reports than this gives each epoch other ones.
        augment: Whether local reports are augmented, and written ones drawn, anew for each epoch.
    """

    hyperparameters: Hyperparameters
    replay_ratio: float
    warm_up: Hyperparameters | None = None
    max_local_per_epoch: int = 6000
    augment: bool = True


class EncoderTrainer:
    """Trains a `classifier` that has one task, in place and on the CPU.

    `has_local_vocabulary` says that its tokenizer holds words from the registry's reports, which may be names.
    """

    def __init__(
        self, classifier: TextClassifier, schedule: TrainingSchedule, has_local_vocabulary: bool = False
    ) -> None:
        self.classifier, self.schedule = classifier, schedule
        self.has_local_vocabulary = has_local_vocabulary
        (self.task,) = classifier.tasks
        self.export_notes: list[str] = []  # Sentences on the last export, for the evaluation report.

    @property
    def head(self) -> GatedAttentionHead:
        return self.classifier.heads[self.task.name]

    def copy(self) -> Self:
        """A trainer with its own copy of the weights. The tokenizer is shared."""
        return copy.deepcopy(self, {id(self.classifier.tokenize): self.classifier.tokenize})

    def warm_up(self, replay: ReplayBuffer, effort: float, rng: random.Random, progress: Progress) -> None:
        """Trains on written reports alone, if the schedule asks for it. `effort` scales how long."""
        if hyperparameters := self.schedule.warm_up:
            count = round(WARM_UP_REPORTS * min(effort * hyperparameters.epochs, 1))
            self.classifier.fit(lambda: replay.draw(count), hyperparameters.with_effort(effort), rng, Monitor(progress))

    def fit(self, name: str, draw_epoch: EpochSampler, effort: float, rng: random.Random, monitor: Monitor) -> None:
        """Fine-tunes the encoder and the head's classifier. `name` tells apart the checkpoints of a run's fits."""
        self.classifier.fit(draw_epoch, self.schedule.hyperparameters.with_effort(effort), rng, monitor)

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Tensor:
        """The embeddings, of shape (texts, width)."""
        chunks = []
        for start in range(0, len(texts), _REPORTS_PER_CHUNK):
            progress("Reading the reports", start / len(texts))
            examples = [Example.from_text(text) for text in texts[start : start + _REPORTS_PER_CHUNK]]
            chunks.append(self.classifier.embed(examples))
        return torch.cat(chunks)

    @torch.no_grad()
    def logits(self, texts: Sequence[str], progress: Progress = silent) -> Tensor:
        """The uncalibrated logits, of shape (texts, classes)."""
        logits: Tensor = self.head.classifier(self.embed(texts, progress))
        return logits

    def export(self, name: str, folder: Path) -> EncoderSpec:
        """Writes the tokenizer, the encoder called `name` and its head, and returns the encoder's manifest entry."""
        return export_classifier(self.classifier, name, folder)
