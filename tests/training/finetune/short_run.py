"""Fine-tunes on a few reports, without the rest of a training run.

python -m tests.training.finetune.short_run FOLDER [KILL_AT_EPOCH]

FOLDER holds an `encoder`. The weights go to `weights.safetensors`. Under a launcher, the processes share the work.
"""

import os
import random
import signal
import sys
from dataclasses import replace
from pathlib import Path

import torch

from regdesk.domain.progress import Monitor
from regdesk.domain.registry.cohort import Cohort, LabeledReport
from regdesk.domain.task import TUMOR_GROUP
from regdesk.paths import STARTER_MODEL
from regdesk.services.training.checkpoints import folder_for
from regdesk.services.training.config import FineTuningConfig, Precision, TrainingConfig
from regdesk.services.training.run import TrainingGoal, TrainingRun
from regdesk.training.data.example import Example
from regdesk.training.finetune.transformer import loop
from regdesk.training.finetune.transformer.checkpoints import save_tensors
from regdesk.training.finetune.transformer.distributed import distributed_context
from regdesk.training.finetune.transformer.trainer import create_transformer_trainer, run_worker

TUNING = FineTuningConfig(layers=1, precision=Precision.FLOAT32, batch_size=4, accumulation=2)
SITES = {"BR": "breast ductal", "GI": "colon polyp", "LU": "lung lobe"}
REPORTS = [
    LabeledReport(f"{site} carcinoma {n} " * (1 + n * n // 3), f"{code}{n}", label=code)
    for code, site in SITES.items()
    for n in range(12)
]


def run_in(folder, tuning=TUNING, reports=REPORTS, **config):
    config = TrainingConfig(encoder=str(folder / "encoder"), tuning=tuning, **config)
    cohort, model = Cohort(TUMOR_GROUP, reports), folder / "model"
    return TrainingRun(TrainingGoal.TRAIN, config, cohort, STARTER_MODEL, model, folder_for(model, config, cohort))


def load_trainer(run):
    torch.manual_seed(0)
    return create_transformer_trainer(run, TUMOR_GROUP)


def fine_tune(run, measured=lambda *_: None, trainer=None):
    """The weights that learn, and the reports' embeddings."""
    trainer, reports = trainer or load_trainer(run), run.cohort.reports
    examples = [Example.from_text(report.text, {TUMOR_GROUP.name: report.label}) for report in reports]
    trainer.fit("test", lambda: examples, 1, random.Random(0), Monitor(measured=measured))
    return {
        **trainer.classifier.trainable_parameters(),
        "embeddings": trainer.embed([report.text for report in reports]),
    }


def main(folder, kill_at="inf"):
    def measured(series, epoch, value):
        if epoch >= float(kill_at):
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    loop.SECONDS_BETWEEN_CHECKPOINTS = 0
    processes = distributed_context()
    if processes.is_main:
        # Only the paper's pooling has no dropout, which each process would draw for itself.
        run = run_in(Path(folder), replace(TUNING, first_512=processes.world_size > 1))
        save_tensors(Path(folder) / "weights.safetensors", fine_tune(run, measured))
    else:
        run_worker()
    processes.shut_down()


if __name__ == "__main__":
    main(*sys.argv[1:])
