"""Runs regdesk and its peers in turn, as whole processes: python -m tests.benchmarks.peers TRAIN.csv TEST.csv

Both files need text, tumor_group and metastasis columns. TF-IDF needs scikit-learn.
"""

import argparse
import sys
from pathlib import Path
from statistics import mean, median_low
from tempfile import TemporaryDirectory

from tests.benchmarks.reports import LABELS, read_rows, write_reports
from tests.benchmarks.timing import REGDESK, timed

TFIDF = (sys.executable, "-m", "tests.benchmarks.peer_tfidf")


def accuracy(rows, answers):
    """Of the best guess, on the first copy of each report."""
    pairs = list(zip(rows, read_rows(answers), strict=False))
    shares = {
        task: mean(row[task] == output[f"{task}_suggested"] for row, output in pairs if row[task]) for task in LABELS
    }
    return "".join(f"  {task} {share:.3f}" for task, share in shares.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--fresco", metavar="PYTHON", help="a Python that has nci-fresco installed")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3, help="the median is shown")
    options = parser.parse_args()
    rows = read_rows(options.test)
    with TemporaryDirectory() as scratch:
        reports, model = write_reports(Path(scratch, "reports.csv"), rows, options.count), Path(scratch, "tfidf")
        timed(*TFIDF, "train", options.train, model)
        runners = {"regdesk": [*REGDESK, "classify", reports, "-o"], "TF-IDF": [*TFIDF, "classify", reports, model]}
        if options.fresco:
            runners["nci-fresco"] = [options.fresco, "-m", "tests.benchmarks.peer_fresco", reports]
        outputs = {name: Path(scratch, f"{name}.csv") for name in runners}
        rounds = [{name: timed(*runners[name], outputs[name]) for name in runners} for _ in range(options.rounds)]
        timings = {name: median_low(each[name] for each in rounds) for name in runners}
        for name, timing in timings.items():
            scores = "" if name == "nci-fresco" else accuracy(rows, outputs[name])
            ratio = timing.seconds / timings["regdesk"].seconds
            print(f"{timing.line(name, options.count)} {ratio:5.2f} times regdesk's time{scores}")


if __name__ == "__main__":
    main()
