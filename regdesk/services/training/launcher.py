"""Runs training in a child process, so that cancelling always works and torch never shares a process with Qt."""

import os
from importlib.util import find_spec
from typing import Any

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Monitor
from regdesk.domain.registry.cohort import Cohort
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.services.child_process import call_in_child
from regdesk.services.training.config import HardwareEstimate, TrainingConfig
from regdesk.services.training.run import TrainingRun

_CHILD_ENVIRONMENT = {
    # These keep freed memory for the next batch, which on Linux saves much time.
    "MALLOC_MMAP_THRESHOLD_": "1000000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
    "PYTHONWARNINGS": "ignore",  # Libraries' warnings are not for registrars, and could quote a report.
}


def can_train() -> bool:
    """Whether the libraries of the `train` extra are installed. It imports none of them."""
    return all(map(find_spec, ("torch", "onnxscript", "scipy")))


def train_in_child(run: TrainingRun, monitor: Monitor) -> EvaluationReport:
    """Trains a model into `run.folder`, and returns its evaluation. `monitor.progress` can cancel it by raising.

    The reports reach the child through a pipe, and never touch the disk.
    """
    report: EvaluationReport = in_child("regdesk.training.runner:run_training", run, monitor)
    return report


def in_child(function: str, argument: object, monitor: Monitor) -> Any:
    """As `call_in_child`, for a function that needs torch. Raises UserError if that is not installed."""
    if not can_train():
        raise UserError(TrainingProblem.NOT_INSTALLED())
    os.environ.update(_CHILD_ENVIRONMENT)
    return call_in_child(function, argument, monitor)


def estimate_hardware(config: TrainingConfig, cohort: Cohort, monitor: Monitor) -> HardwareEstimate:
    """Estimates a fine-tuning run by timing a few steps of the encoder, which it downloads if the user agreed."""
    hardware: HardwareEstimate = in_child("regdesk.training.hardware_estimate:estimate", (config, cohort), monitor)
    return hardware
