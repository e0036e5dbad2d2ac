"""nci-fresco's HiSAN doing both tasks: REPORTS.csv OUT.csv

For timing only. Its weights are random, which costs the same as trained ones. It has no tokenizer, so it gets the
quickest that would do, and batches of like length.
"""

import csv
import re
import sys
from collections import defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np
import torch
from fresco.models.mthisan import MTHiSAN

from tests.benchmarks.reports import read_rows

WORDS, LINE, LINES, BATCH = 20_000, 15, 200, 8
WORD = re.compile(r"[a-z]+|\d+")


@torch.inference_mode()
def classify(reports, output):
    vectors = np.random.default_rng(0).normal(size=(WORDS, 300))
    network = MTHiSAN(vectors, {"tumor_group": 15, "metastasis": 2}, LINE, LINES).eval()
    numbers = defaultdict(cycle(range(1, WORDS)).__next__)
    tokens = [[numbers[word] for word in WORD.findall(row["text"].lower())] or [1] for row in read_rows(reports)]
    tokens.sort(key=len)
    with Path(output).open("w", newline="") as file:
        for start in range(0, len(tokens), BATCH):
            batch = tokens[start : start + BATCH]
            ids = np.zeros((len(batch), LINE * LINES), np.int64)
            for row, each in zip(ids, batch, strict=True):
                row[: len(each)] = each[: len(row)]
            logits = network(torch.from_numpy(ids)).values()
            csv.writer(file).writerows(zip(*(each.argmax(1).tolist() for each in logits), strict=True))


if __name__ == "__main__":
    classify(*sys.argv[1:])
