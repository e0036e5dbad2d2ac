"""A piece of training work, and what comes of it."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from regdesk.domain.cohort import Cohort
from regdesk.services.training.config import TrainingConfig


class TrainingGoal(StrEnum):
    TRAIN = "train"
    COMPARE = "compare"  # Trains by every method, and keeps the one that does best.
    CROSS_VALIDATE = "cross-validate"  # Five folds by patient. It keeps no model.
    PER_TYPE = "per-type"  # The same, with one model per cancer type beside the pooled one.

    @property
    def gives_a_model(self) -> bool:
        return self in (TrainingGoal.TRAIN, TrainingGoal.COMPARE)


@dataclass(frozen=True)
class TrainingRun:
    goal: TrainingGoal
    config: TrainingConfig
    cohort: Cohort
    current: Path  # The model to compare with. The new one keeps its other tasks.
    folder: Path  # Exists and is private. The model is written in it, and scratch files too.
    checkpoints: Path | None = None  # Set by the study itself, for a fine-tuning run and all its folds.
