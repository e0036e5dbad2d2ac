"""An encoder with a head for one task, and how to teach it."""

import copy
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from regdesk.domain.progress import Monitor, Progress, silent
from regdesk.inference.manifest import EncoderSpec
from regdesk.training.example import Example
from regdesk.training.fitting import Reader, Schedule
from regdesk.training.local.rehearsal import Rehearsal
from regdesk.training.networks import GatedAttentionHead
from regdesk.training.onnx_export import export_reader

_CHUNK = 1024  # Reports split into words take ten times the memory of their text.
_WARM_UP_REPORTS = 12_000


@dataclass(frozen=True)
class Course:
    schedule: Schedule
    rehearsed: float  # Written reports for each local one.
    warm_up: Schedule | None = None  # On the written reports, for an encoder that knows nothing yet.
    most_per_epoch: int = 6000  # Local reports. A larger registry gives each epoch other ones.
    varied: bool = True  # Whether texts are roughened, and written ones drawn, anew for each epoch.


class Learner:
    def __init__(self, reader: Reader, course: Course, local_vocabulary: bool = False) -> None:
        self.reader, self.course, self.local_vocabulary = reader, course, local_vocabulary
        (self.task,) = reader.tasks
        self.notes: list[str] = []  # On the last export, for the findings.

    @property
    def head(self) -> GatedAttentionHead:
        return self.reader.heads[self.task.name]

    def copy(self) -> Self:
        return copy.deepcopy(self, {id(self.reader.tokenize): self.reader.tokenize})

    def warm_up(self, rehearsal: Rehearsal, effort: float, rng: random.Random, progress: Progress) -> None:
        if schedule := self.course.warm_up:
            count = round(_WARM_UP_REPORTS * min(effort * schedule.epochs, 1))
            self.reader.fit(lambda: rehearsal.draw(count), schedule.scaled(effort), rng, Monitor(progress))

    def tune(
        self, name: str, draw: Callable[[], Sequence[Example]], effort: float, rng: random.Random, monitor: Monitor
    ) -> None:
        """`name` tells apart the several runs of one study."""
        self.reader.fit(draw, self.course.schedule.scaled(effort), rng, monitor)

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Tensor:
        parts = []
        for start in range(0, len(texts), _CHUNK):
            progress("Reading the reports", start / len(texts))
            parts.append(self.reader.embed([Example.unmarked(text) for text in texts[start : start + _CHUNK]]))
        return torch.cat(parts)

    @torch.no_grad()
    def logits(self, texts: Sequence[str]) -> Tensor:
        logits: Tensor = self.head.classifier(self.embed(texts))
        return logits

    def export(self, name: str, folder: Path) -> EncoderSpec:
        """Writes the head too, as `head_file(name, task)`."""
        return export_reader(self.reader, name, folder)
