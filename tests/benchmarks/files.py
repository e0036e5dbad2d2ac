"""Times all that `classify` does outside the model, and its peak memory. Each run is a process of its own.

python tests/benchmarks/files.py 100000 [--keep FOLDER] [--runs csv-csv xlsx-csv csv-xlsx-patients]
"""

import argparse
import csv
import random
import resource
import time
from array import array
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import xlsxwriter

from regdesk.domain.messages import Reason
from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import silent
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.inference.model import ModelOutput
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LayoutOptions
from regdesk.services.pipeline import classify
from regdesk.services.pipeline.reading import open_sources

WORDS = "received in formalin, a tan-pink firm nodule of 1.2 cm; sections show carcinoma with clear margins and nodes"
RUNS = ["csv-csv", "csv-xlsx", "csv-csv-patients", "csv-xlsx-patients", "xlsx-csv"]


class FixedAnswerModel:
    """Gives answers of a real model's size, and defers one report in ten."""

    version, tasks = "scripted", (TUMOR_GROUP, METASTASIS)

    def predict(self, texts):
        return [ModelOutput({task.name: self._answer(task, text) for task in self.tasks}, {}) for text in texts]

    def _answer(self, task, text):
        codes, start = list(task.classes), 100 * len(task.classes)
        code, reason = codes[len(text) % len(codes)], None if len(text) % 10 else Reason.UNSURE()
        scores = array("f", bytes(4 * len(codes)))
        return Prediction(code, 0.987654, reason, False, text[start : start + 200], start, scores, 0.5)


def rows(count):
    """Reports of about 3,500 characters in 45 lines, the length of a resection's. A patient's lie far apart."""
    generator = random.Random(0)
    lines = [" ".join(generator.choices(WORDS.split(), k=13)) for _ in range(5000)]
    days = [f"{date(2024, 1, 1) + timedelta(day):%d/%m/%Y}" for day in range(700)]
    yield "Accession", "MRN", "Collected", "Report"
    for number in range(count):
        patient = f"{generator.randrange(count // 2 + 1) + 1:08}"
        yield f"S24-{number:07}", patient, generator.choice(days), "\n".join(generator.choices(lines, k=45))


def write(path, count):
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows(count))
        return
    with xlsxwriter.Workbook(path) as book:  # With shared strings, as Excel writes it.
        sheet = book.add_worksheet()
        for number, row in enumerate(rows(count)):
            sheet.write_row(number, 0, row)


def run(reports, output, by_patient):
    account, start = ReadAccount(), time.process_time()
    sources = open_sources([reports], LayoutOptions(), account)
    classify.classify_to_file(sources, FixedAnswerModel(), account, output, classify.ExportOptions(by_patient), silent)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{seconds:.1f} s of CPU, {seconds / account.new * 1000:.3f} ms a report, peak {peak:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=int)
    parser.add_argument("--keep", type=Path, help="a folder in which generated files are kept, and reused")
    parser.add_argument("--runs", nargs="+", default=RUNS, help="FROM-TO, or FROM-TO-patients")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as child:
        folder = options.keep or Path(scratch)
        for name in options.runs:
            source, target, *by_patient = name.split("-")
            reports = folder / f"reports-{options.reports}.{source}"
            if not reports.exists():
                child.submit(write, reports, options.reports).result()
            print(f"{name}: {child.submit(run, reports, folder / f'results.{target}', bool(by_patient)).result()}")


if __name__ == "__main__":
    main()
