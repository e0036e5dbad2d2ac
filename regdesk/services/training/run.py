"""Everything that the training code is handed for one run."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from regdesk.domain.registry.cohort import Cohort
from regdesk.services.training.config import HELD_OUT_SHARE, TrainingConfig


class TrainingGoal(StrEnum):
    """What a run is for. The values are written in job files."""

    TRAIN = "train"  # Trains one model.
    COMPARE = "compare"  # Trains by every method, and keeps the one that does best.
    CROSS_VALIDATE = "cross-validate"  # Measures on five folds by patient, and keeps no model.
    PER_TYPE = "per-type"  # The same, with one model per cancer type beside the pooled one.

    @property
    def gives_a_model(self) -> bool:
        return self in (TrainingGoal.TRAIN, TrainingGoal.COMPARE)


@dataclass(frozen=True)
class TrainingRun:
    """The input of `run_training`. It is pickled for a child process."""

    goal: TrainingGoal
    config: TrainingConfig
    cohort: Cohort
    current: Path  # The model to compare with. The new one keeps its other tasks.
    folder: Path  # Exists and is private. The model is written in it, and scratch files too.
    # `run_training` sets these two itself.
    checkpoints: Path | None = None  # The checkpoint folder of a fine-tuning run and all its folds.
    held_out_share: float = HELD_OUT_SHARE  # Less, if the current model trained on some of those patients.
