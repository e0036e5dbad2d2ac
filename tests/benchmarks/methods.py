"""The four ways to learn from patients' codes, on one encoder, scored on labelled reports of other hospitals.

python -m tests.benchmarks.methods REPORTS.csv TUMORS.csv TRUTH.csv TEST.csv [--encoder scratch] [--run distil ...]

TRUTH.csv has report_id and informs_label. Each model is the one that `regdesk train` gives with the same seed.
"""

import argparse
import csv
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from regdesk.domain.progress import Monitor, silent
from regdesk.domain.task import TUMOR_GROUP
from regdesk.evaluation.model_tables import figures
from regdesk.inference.model import Model
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LayoutOptions
from regdesk.paths import STARTER_MODEL
from regdesk.services.evaluation.labeled_reports import predict_labeled
from regdesk.services.patients.registry_tumors import LabelsFile
from regdesk.services.pipeline.reading import open_sources
from regdesk.services.training.config import InstanceRanking, Method, TrainingConfig
from regdesk.services.training.run import TrainingGoal, TrainingRun
from regdesk.services.training.sources import CohortPreview, TrainingSources, read_cohort
from regdesk.services.training.splits import patients
from regdesk.training.validation.candidate import build_candidate
from regdesk.training.weak_supervision.context import prepare_context
from regdesk.training.weak_supervision.methods import train_with_method

RUNS = {str(method): (method, InstanceRanking.RELEVANCE) for method in Method if method is not Method.SUPERVISED}
RUNS["distil-attention"] = (Method.DISTIL, InstanceRanking.ATTENTION)


def cohort(reports, labels=None):
    sources = TrainingSources(
        TUMOR_GROUP.name, open_sources([reports], LayoutOptions(), ReadAccount()), (), labels and LabelsFile(labels)
    )
    return read_cohort(CohortPreview(sources), None, silent)


def show_provenance(context, truth):
    with truth.open(encoding="utf-8-sig", newline="") as file:
        informs = {row["report_id"]: row["informs_label"] == "1" for row in csv.DictReader(file)}
    several = [patient for patient in patients(context.reports) if len(patient) > 1]
    for name, ranks in (("relevance", context.attribution.relevance), ("attention", context.attribution.attention)):
        right = sum(informs[context.reports[max(patient, key=ranks.__getitem__)].report_id] for patient in several)
        print(f"The top report by {name} informs the label in {right / len(several):.1%} of {len(several)} patients")


def main():
    parser = argparse.ArgumentParser()
    for name in ("reports", "tumors", "truth", "test"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--encoder", default="scratch")
    parser.add_argument("--run", nargs="*", choices=RUNS, default=list(RUNS))
    given = parser.parse_args()
    test, config = cohort(given.test), TrainingConfig(encoder=given.encoder)
    with TemporaryDirectory() as scratch:
        started = time.perf_counter()
        run = TrainingRun(TrainingGoal.TRAIN, config, cohort(given.reports, given.tumors), STARTER_MODEL, Path(scratch))
        context = prepare_context(run, Method.DISTIL, silent)
        print(f"Warm-up, embeddings and provenance: {time.perf_counter() - started:.0f} s")
        show_provenance(context, given.truth)
        for name in given.run:
            (method, ranking), folder, started = RUNS[name], Path(scratch, name), time.perf_counter()
            folder.mkdir()
            context = replace(context, run=replace(run, config=replace(config, ranking=ranking)))
            trained = train_with_method(context, method, Monitor())
            build_candidate(context, trained, folder, silent)
            seconds = time.perf_counter() - started
            print(
                name,
                f"{seconds:.0f} s",
                figures(context.task, predict_labeled(Model(folder), test)),
                *trained.notes,
                flush=True,
            )


if __name__ == "__main__":
    main()
