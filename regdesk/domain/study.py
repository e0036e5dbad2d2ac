"""A piece of training work, and what comes of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from regdesk.domain.cohort import Cohort
from regdesk.domain.exhibit import Exhibit
from regdesk.domain.progress import Progress, silent
from regdesk.domain.provenance import Provenance
from regdesk.domain.recipe import Recipe


class Aim(StrEnum):
    TRAIN = "train"
    COMPARE = "compare"  # Trains by every method, and keeps the one that does best.
    CROSS_VALIDATE = "cross-validate"  # Five folds by patient. It keeps no model.
    PER_TYPE = "per-type"  # The same, with one model per cancer type beside the pooled one.

    @property
    def gives_a_model(self) -> bool:
        return self in (Aim.TRAIN, Aim.COMPARE)


@dataclass(frozen=True)
class Study:
    aim: Aim
    recipe: Recipe
    cohort: Cohort
    current: Path  # The model to compare with. The new one keeps its other tasks.
    folder: Path  # Exists and is private. The model is written in it, and scratch files too.
    checkpoints: Path | None = None  # Set by the study itself, for a fine-tuning run and all its folds.


@dataclass(frozen=True)
class Findings:
    summary: Sequence[str]  # Sentences for a registrar, with no ids.
    exhibits: Sequence[Exhibit]  # The first is the headline: the new model beside the current one.
    provenance: Provenance = field(default_factory=Provenance)


@dataclass(frozen=True)
class Monitor:
    progress: Progress = silent  # Over the whole study.
    measured: Callable[[str, float, float], None] = lambda series, epoch, value: None  # For live plots.
