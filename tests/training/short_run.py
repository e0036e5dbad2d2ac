"""Fine-tunes on a few reports, without the rest of a study: python -m tests.training.short_run FOLDER [KILL_AT_EPOCH]

FOLDER holds an `encoder`. The weights go to `weights.safetensors`. Under a launcher, the processes share the work.
"""

import os
import random
import signal
import sys
from dataclasses import replace
from pathlib import Path

import torch

from regdesk.domain.cohort import Cohort, LabeledReport
from regdesk.domain.progress import Monitor
from regdesk.domain.task import TUMOR_GROUP
from regdesk.paths import STARTER_MODEL
from regdesk.services.training.checkpoints import place_for
from regdesk.services.training.config import FineTuningConfig, Precision, TrainingConfig
from regdesk.services.training.run import TrainingGoal, TrainingRun
from regdesk.training.example import Example
from regdesk.training.pretrained import checkpoints, open_pretrained, run
from regdesk.training.pretrained.crew import crew
from regdesk.training.pretrained.learner import assist

TUNING = FineTuningConfig(layers=1, precision=Precision.FLOAT32, batch_size=4, accumulation=2)
SITES = {"BR": "breast ductal", "GI": "colon polyp", "LU": "lung lobe"}
CASES = [
    LabeledReport(f"{site} carcinoma {n} " * (1 + n * n // 3), f"{code}{n}", label=code)
    for code, site in SITES.items()
    for n in range(12)
]


def study_in(folder, tuning=TUNING, reports=CASES, **config):
    config = TrainingConfig(encoder=str(folder / "encoder"), tuning=tuning, **config)
    cohort, model = Cohort(TUMOR_GROUP, reports), folder / "model"
    return TrainingRun(TrainingGoal.TRAIN, config, cohort, STARTER_MODEL, model, place_for(model, config, cohort))


def opened(study):
    torch.manual_seed(0)
    return open_pretrained(study, TUMOR_GROUP)


def tuned(study, measured=lambda *_: None, learner=None):
    """The weights that learn, and the reports' embeddings."""
    learner, cases = learner or opened(study), study.cohort.reports
    examples = [Example.unmarked(case.text, {TUMOR_GROUP.name: case.label}) for case in cases]
    learner.tune("test", lambda: examples, 1, random.Random(0), Monitor(measured=measured))
    return {**learner.reader.learning(), "embeddings": learner.embed([case.text for case in cases])}


def main(folder, kill_at="inf"):
    def measured(series, epoch, value):
        if epoch >= float(kill_at):
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    run.SECONDS_BETWEEN_CHECKPOINTS = 0
    if crew().rank:
        assist()
    else:  # Only the paper's pooling has no dropout, which each process would draw for itself.
        study = study_in(Path(folder), replace(TUNING, first_512=crew().size > 1))
        checkpoints.save(Path(folder) / "weights.safetensors", tuned(study, measured))
    crew().disband()


if __name__ == "__main__":
    main(*sys.argv[1:])
