"""Builds the large workspace that workspace.py and activation.py time, through the real import."""

import argparse
import csv
import os
import random
import time
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from regdesk.domain.filter import Filter
from regdesk.domain.progress import silent
from regdesk.domain.result import Status
from regdesk.domain.task import METASTASIS
from regdesk.inference.model import starter_model
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LayoutOptions
from regdesk.paths import SAMPLE_REPORTS
from regdesk.services.audit import thresholds
from regdesk.services.pipeline import importing
from regdesk.services.pipeline.reading import latest_reports, open_sources
from regdesk.services.review import decisions
from regdesk.storage.keys import Credentials
from regdesk.storage.location import holds_workspace
from regdesk.storage.workspace import Workspace

PER_IMPORT = 10_000


class Replay:
    """The starter, which reads each text only once."""

    def __init__(self, texts):
        self._model = starter_model()
        self.outputs = dict(zip(texts, self._model.predict(texts), strict=True))

    def __getattr__(self, name):
        return getattr(self._model, name)

    def predict(self, texts):
        return [self.outputs[text] for text in texts]


def arguments(doc):
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("--reports", type=int, default=500_000)
    parser.add_argument("--texts", type=Path, default=SAMPLE_REPORTS, help="A file of reports, whose texts are reused.")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="Builds the workspace here, unless it is there.")
    return parser


def texts_of(path):
    account = ReadAccount()
    return [each.text for each in latest_reports(open_sources([path], LayoutOptions(), account), account, silent)]


def timed(name, work, *given):
    wall, cpu = time.perf_counter(), time.process_time()
    outcome = work(*given)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name:46}{wall * 1000:11,.1f} ms{cpu * 1000:11,.1f} ms CPU", flush=True)
    return outcome


def sources_of(path, texts, numbers, patients, prefix="S"):
    """2.5 reports a patient, mostly of one tumor. One row in a hundred amends an earlier report."""
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["report_id", "patient_id", "collected", "lab", "text"])
        for number in numbers:
            chance = random.Random(number)
            rows.writerow(_row(number, texts, patients, prefix))
            if chance.random() < 0.01:
                rows.writerow([*_row(chance.randrange(number + 1), texts, patients, prefix)[:-1], chance.choice(texts)])
    return open_sources([path], LayoutOptions(), ReadAccount())


def _row(number, texts, patients, prefix):
    chance = random.Random(-number - 0.5)
    patient = chance.randrange(patients)
    text = chance.choice(texts) if chance.random() < 0.2 else texts[patient % len(texts)]
    day = date(2016, 1, 1) + timedelta(patient % 3000 + chance.choice([0, 0, 10, 40, 400]))
    return [f"{prefix}-{number:07}", f"P{patient:07}", day.isoformat(), f"Lab {patient % 5}", text]


def build(workspace, texts, count, scratch):
    model = Replay(texts)
    for start in range(0, count, PER_IMPORT):
        numbers = range(start, min(start + PER_IMPORT, count))
        sources, spent = sources_of(scratch / "reports.csv", texts, numbers, count * 2 // 5 + 1), time.process_time()
        importing.import_reports(workspace, sources, model, ReadAccount(), silent)
        each, memory = (time.process_time() - spent) * 1000 / len(numbers), psutil.Process().memory_info().rss / 1e6
        print(f"{numbers.stop:9,} reports: {each:.2f} ms CPU each, but for the model; {memory:.0f} MB", flush=True)
    thresholds.apply_threshold(workspace, METASTASIS, 0.995, silent)  # For a long queue.
    with workspace.writing() as store:
        waiting = store.report_lists.keys(Filter(status=Status.REVIEW))
        for result in store.reports.stream(waiting[: len(waiting) // 4]):
            codes = {task: answer.likely for task, answer in result.answers.items() if answer.reason}
            decisions.record_decisions(
                store, result, codes | ({"tumor_group": "OTHER"} if result.key % 10 == 0 else {})
            )


@contextmanager
def big_workspace(given):
    """Gives it closed, with a scratch folder."""
    passphrase = os.environ["REGDESK_PASSPHRASE"] = "for this benchmark"
    with TemporaryDirectory() as name:
        os.environ["REGDESK_HOME"], scratch = name, Path(name)
        folder = given.keep or scratch / "workspace"
        if not holds_workspace(folder):
            with Workspace.create(folder, passphrase) as workspace:
                timed("build", build, workspace, texts_of(given.texts), given.reports, scratch)
        print(f"{sum(file.stat().st_size for file in folder.iterdir()) / 1e6:,.0f} MB on the disk")
        with Workspace.open(folder, Credentials(passphrase)) as workspace:
            pass
        yield workspace, scratch
