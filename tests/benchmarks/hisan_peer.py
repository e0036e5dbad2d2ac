"""nci-fresco's side of hisan.py: from reports.json to answers.json, with its own loader, network and trainer."""

import json
import os
import sys
import time
from pathlib import Path

import pandas as pd
import torch
from fresco.data_loaders.data_utils import DataHandler
from fresco.models.mthisan import MTHiSAN
from fresco.training.training import ModelTrainer

TASKS = ["tumor_group", "metastasis"]
UNLABELLED = "unlabelled"
IGNORED_BY_LOSS = -100


class TimedTrainer(ModelTrainer):
    deadline = None

    def stop_metrics(self, *arguments):
        stop, value = super().stop_metrics(*arguments)
        return stop or time.monotonic() > self.deadline, value


def main(seconds):
    TimedTrainer.deadline = time.monotonic() + seconds
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = (
        "1"  # It reloads its own best checkpoint, which holds NumPy values.
    )
    reports = pd.DataFrame(json.loads(Path("reports.json").read_text())).drop(columns="text")
    classes = {task: sorted(set(reports[task]) - {""}) for task in TASKS}
    labels = {task: {**dict(enumerate(codes)), IGNORED_BY_LOSS: UNLABELLED} for task, codes in classes.items()}
    reports.replace({task: {"": UNLABELLED} for task in TASKS}).to_csv("data_fold0.csv", index=False)
    Path("id2labels_fold0.json").write_text(json.dumps(labels))

    # Its sample settings, but for two that would handicap it on a few thousand reports: batches of 128, which leave
    # too few steps to learn in, and noise, which adds up to 3,000 tokens to each report.
    shared = {"batch_per_gpu": 16, "doc_max_len": 3000, "random_seed": 42, "multilabel": False, "reproducible": True}
    settings = {
        "save_name": "hisan",
        "task_unks": dict.fromkeys(TASKS, UNLABELLED),
        "data_kwargs": {**shared, "tasks": TASKS, "fold_number": 0, "data_path": ".", "subset_proportion": 1.0},
        "train_kwargs": {
            **shared,
            "max_epochs": 14,
            "patience": 5,
            "mixed_precision": False,
            "class_weights": None,
        },
        "abstain_kwargs": {"abstain_flag": False, "ntask_flag": False},
    }
    torch.manual_seed(42)
    data = DataHandler("pre-generated", settings)
    data.load_folds()
    loaders = data.make_torch_dataloaders(reproducible=True, seed=42)
    network = MTHiSAN(data.inference_data["word_embedding"], {task: len(classes[task]) for task in TASKS}, 15, 200)
    TimedTrainer(settings, network, data, device="cpu").fit_model(loaders["train"], loaders["val"])

    network.eval()
    with torch.no_grad():
        batches = data.make_torch_dataloaders(shuffle_data=False, inference=True)["test"]
        logits = [network(batch["X"]) for batch in batches]
    answers = {task: [classes[task][best] for each in logits for best in each[task].argmax(1)] for task in TASKS}
    Path("answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    main(float(sys.argv[1]))
