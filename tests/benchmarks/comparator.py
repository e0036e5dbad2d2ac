"""Scores a language model on a seeded sample of written reports, and of real ones from the held-out hospitals.

python -m tests.benchmarks.comparator REAL.csv NAME_OR_FOLDER OUT.xlsx [--download]
"""

import csv
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from regdesk.cli import main
from regdesk.training.data.written_reports import WRITTEN_FOLDER, read_written
from regdesk.training.starter.real_reports import read_real

SAMPLE = {"written": 38, "real": 12}  # Of each label.


def write_sample(real, path):
    sets = {"written": read_written(WRITTEN_FOLDER / "dev"), "real": read_real(real)[1]}
    draw = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["text", "metastasis", "origin"])
        for origin, reports in sets.items():
            for label in ("positive", "negative"):
                alike = [" ".join(each.words) for each in reports if each.labels.get("metastasis") == label]
                rows.writerows([text, label, origin] for text in draw.sample(alike, SAMPLE[origin]))


if __name__ == "__main__":
    real, model, output, *options = sys.argv[1:]
    with TemporaryDirectory() as folder:
        sample = Path(folder) / "sample.csv"
        write_sample(Path(real), sample)
        main(["evaluate", str(sample), "-o", output, "--type-column", "origin", "--language-model", model, *options])
