"""Where a stopped fine-tuning run is looked for."""

from dataclasses import replace
from pathlib import Path

import pytest

from regdesk.domain.registry.cohort import Cohort, LabeledReport
from regdesk.domain.task import Task
from regdesk.services.training import checkpoints
from regdesk.services.training.config import TrainingConfig
from regdesk.services.training.job_files import load_job

COHORT = Cohort(
    Task("side", "Side", {"L": "Left", "R": "Right"}, "L"),
    [LabeledReport("Côté gauche.", "S-1", "P1", ("L", "R"), "L"), LabeledReport("Right.")],
)
EVERY_SETTING = load_job(Path(__file__).with_name("jobs-0.3.0") / "files.json").config


@pytest.mark.parametrize(
    ("config", "folder_of_0_3_0"),
    [
        (TrainingConfig(), "52cc54f9dab4b78f"),
        (TrainingConfig(effort=1), "52cc54f9dab4b78f"),
        (EVERY_SETTING, "06f4e6c3bc04c783"),
    ],
)
def test_a_run_that_0_3_0_stopped_is_found(tmp_path, config, folder_of_0_3_0):
    config = replace(config, encoder="org/encoder")
    stopped = tmp_path / "unfinished" / folder_of_0_3_0
    stopped.mkdir(parents=True)
    (stopped / "warm-up.checkpoint").touch()
    assert checkpoints.can_resume(tmp_path / "model", config, COHORT)
    assert not checkpoints.can_resume(tmp_path / "model", replace(config, seed=99), COHORT)
