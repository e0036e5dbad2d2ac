"""What a stopped fine-tuning run leaves behind, to resume from. `folder` is always a study's folder."""

import hashlib
import json
import shutil
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from regdesk.domain.cohort import Cohort
from regdesk.services.training.config import TrainingConfig
from regdesk.storage.location import UNFINISHED, folder_errors


def has_unfinished(folder: Path) -> bool:
    """Of any recipe and cohort. Another fine-tuning run discards it."""
    return any((folder.parent / UNFINISHED).glob("*/[!.]*"))


def can_resume(folder: Path, config: TrainingConfig, cohort: Cohort) -> bool:
    return has_unfinished(folder) and any(place_for(folder, config, cohort).glob("[!.]*"))


def discard(folder: Path) -> None:
    with folder_errors(folder.parent), suppress(FileNotFoundError):
        shutil.rmtree(folder.parent / UNFINISHED)


def claim(place: Path) -> None:
    """Makes a run's place. Whatever another run left is deleted, as is any file that a killed one half wrote."""
    with folder_errors(place.parent):
        if place.parent.is_dir() and not place.is_dir():
            shutil.rmtree(place.parent)
        place.parent.mkdir(mode=0o700, exist_ok=True)
        place.mkdir(exist_ok=True)
        for each in place.glob(".*"):
            shutil.rmtree(each) if each.is_dir() else each.unlink()


def place_for(folder: Path, config: TrainingConfig, cohort: Cohort) -> Path:
    # Neither consent to a download nor the size of a batch changes what is learned.
    tuning = replace(config.tuning, download=False, batch_size=None, accumulation=None)
    settings = asdict(replace(config, tuning=tuning, effort=float(config.effort))), config.tuning.reports_per_update
    digest = hashlib.sha256(json.dumps([settings, asdict(cohort.task)]).encode())
    for case in cohort.reports:
        digest.update(json.dumps([case.text, case.report_id, case.patient_id, case.codes, case.label]).encode())
    return folder.parent / UNFINISHED / digest.hexdigest()[:16]
