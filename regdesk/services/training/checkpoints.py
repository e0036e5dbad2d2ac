"""Finds, prepares and deletes the checkpoints of a fine-tuning run, from which a stopped run can be resumed.

`model_folder` is always a TrainingRun's `folder`. The checkpoints lie beside it, in a folder that is named by a digest
of the run's settings and reports. A file whose name starts with a dot is still being written.
"""

import hashlib
import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from regdesk.domain.registry.cohort import Cohort
from regdesk.services.training.config import TrainingConfig
from regdesk.services.training.job_format import config_to_json
from regdesk.storage.location import UNFINISHED, folder_errors


def has_unfinished(model_folder: Path) -> bool:
    """Whether any run has left a checkpoint, whatever its settings and reports. Another fine-tuning run discards it."""
    return any((model_folder.parent / UNFINISHED).glob("*/[!.]*"))


def can_resume(model_folder: Path, config: TrainingConfig, cohort: Cohort) -> bool:
    """Whether a run with these very settings and reports has left a checkpoint."""
    return has_unfinished(model_folder) and any(folder_for(model_folder, config, cohort).glob("[!.]*"))


def discard(model_folder: Path) -> None:
    """Deletes the checkpoints of every run."""
    with folder_errors(model_folder.parent), suppress(FileNotFoundError):
        shutil.rmtree(model_folder.parent / UNFINISHED)


def create_folder(checkpoint_folder: Path) -> None:
    """Creates a run's checkpoint folder. Deletes what another run left, and any file that a killed run half wrote."""
    all_runs = checkpoint_folder.parent
    with folder_errors(all_runs):
        if all_runs.is_dir() and not checkpoint_folder.is_dir():
            shutil.rmtree(all_runs)
        all_runs.mkdir(mode=0o700, exist_ok=True)
        checkpoint_folder.mkdir(exist_ok=True)
        for half_written in checkpoint_folder.glob(".*"):
            if half_written.is_dir():
                shutil.rmtree(half_written)
            else:
                half_written.unlink()


def folder_for(model_folder: Path, config: TrainingConfig, cohort: Cohort) -> Path:
    """The folder for the checkpoints of a run with these settings and reports. It may not exist yet.

    A run that an earlier release stopped must be found again, so the digest is of names that are fixed on disk.
    """
    # Neither consent to a download nor the size of a batch changes what is learned.
    tuning = replace(config.tuning, download=False, batch_size=None, accumulation=None)
    settings = [msgspec.to_builtins(config_to_json(replace(config, tuning=tuning))), config.tuning.reports_per_update]
    task = cohort.task
    task_fields = {"name": task.name, "title": task.title, "classes": task.classes, "nothing_found": task.nothing_found}
    digest = hashlib.sha256(json.dumps([settings, task_fields]).encode())
    for report in cohort.reports:
        fields = [report.text, report.report_id, report.patient_id, report.codes, report.label]
        digest.update(json.dumps(fields).encode())
    return model_folder.parent / UNFINISHED / digest.hexdigest()[:16]
