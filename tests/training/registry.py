"""A small made-up registry, from the model-written reports."""

import random
from collections import defaultdict
from functools import cache

from regdesk.training.data.written_reports import WRITTEN_FOLDER, read_written
from tests.intake.files import write_csv


@cache
def reports_by_group():
    found = defaultdict(list)
    for report in read_written(WRITTEN_FOLDER / "train"):
        if report.labels["screen"] == "clear" and 10 < len(report.words) < 50:
            found[report.labels["tumor_group"]].append(report.text)
    return found


def patients(count, groups=("BR", "GI", "GU", "LU")):
    """Each is an id, a code and report texts, of which only the first is about the cancer."""
    rng, pool = random.Random(0), reports_by_group()
    unused = {group: iter(rng.sample(texts, len(texts))) for group, texts in pool.items()}
    return [
        (
            f"P{n:04}",
            groups[n % len(groups)],
            [next(unused[groups[n % len(groups)]]), *(next(unused["NONE"]) for _ in range(n % 3))],
        )
        for n in range(count)
    ]


def write_registry(folder, people, column="tumor_group"):
    """Gives the arguments that name the two files. A report's id is its patient's, with its position."""
    reports = [[f"{who}-{n}", who, text] for who, _, texts in people for n, text in enumerate(texts)]
    tumors = [[who, code] for who, codes, _ in people for code in codes.split("+") if code]
    return [
        *("--reports", write_csv(folder / "reports.csv", [["report_id", "patient_id", "text"], *reports])),
        *("--labels", write_csv(folder / "tumors.csv", [["patient_id", column], *tumors])),
    ]
