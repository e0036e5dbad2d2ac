"""Trains HiSAN beside nci-fresco's: python tests/benchmarks/hisan.py PEER_PYTHON TRAIN.csv TEST.csv

PEER_PYTHON has nci-fresco installed. The files need text, tumor_group and metastasis columns, and TRAIN.csv a hospital
column. nci-fresco has no tokenizer, so it is handed our token ids, and is not charged for them. For Linux.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sklearn.metrics import accuracy_score, f1_score

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.inference.tokens import WordTokenizer
from regdesk.training.networks.hisan import train_word_tokenizer

TASKS = (TUMOR_GROUP, METASTASIS)


def read_reports(path):
    csv.field_size_limit(2**31 - 1)
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def split(train, test):
    """nci-fresco keeps its best epoch, by a tenth of the hospitals. Neither side trains on those."""
    reports = read_reports(train)
    hospitals = sorted({report["hospital"] for report in reports})
    held_out = set(random.Random(0).sample(hospitals, len(hospitals) // 10))
    parts = [(report, "val" if report["hospital"] in held_out else "train") for report in reports]
    parts += [(report, "test") for report in read_reports(test)]
    tokenize = WordTokenizer(train_word_tokenizer(report["text"] for report, part in parts if part == "train"))
    return [
        {task.name: report[task.name] for task in TASKS}
        | {"text": report["text"], "X": tokenize(report["text"].split()).ids.tolist(), "split": part}
        for report, part in parts
    ]


def run(name, folder, tested, python, script, *arguments):
    start = time.perf_counter()
    command = [python, Path(__file__).resolve().with_name(script), *arguments]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    epochs = []
    for line in process.stdout:
        print(line, end="", file=sys.stderr)
        epochs += map(float, re.findall(r"^training time (\S+)", line))
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(f"{name}: {len(epochs)} epochs, median {median(epochs):.1f} s, {sum(epochs):.0f} s in all")
    print(f"  process: {time.perf_counter() - start:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} CPU s")
    for task, answers in json.loads((folder / "answers.json").read_text()).items():
        pairs = [(report[task], answer) for report, answer in zip(tested, answers, strict=True) if report[task]]
        truth, given = zip(*pairs, strict=True)
        macro = f1_score(truth, given, labels=sorted(set(truth)), average="macro")
        print(
            f"  {task}: accuracy {accuracy_score(truth, given):.3f}, macro-F1 {macro:.3f} of {len(truth)}", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("peer_python", "train", "test"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--peer-seconds", default="inf", help="stop the peer after the epoch that passes this")
    parser.add_argument("--float32", action="store_true", help="run only regdesk, without bfloat16")
    options = parser.parse_args()
    reports = split(options.train, options.test)
    tested = [report for report in reports if report["split"] == "test"]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "reports.json").write_text(json.dumps(reports))
        run("regdesk", folder, tested, sys.executable, "hisan_ours.py", "float32" if options.float32 else "best")
        if not options.float32:
            run("nci-fresco", folder, tested, options.peer_python.absolute(), "hisan_peer.py", options.peer_seconds)


if __name__ == "__main__":
    main()
