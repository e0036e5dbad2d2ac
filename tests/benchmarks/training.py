"""Times whole `train` and `evaluate` commands, with the peak memory of all their processes together.

python -m tests.benchmarks.training train REPORTS.csv TUMORS.csv COUNT... [-- OPTIONS of train]
python -m tests.benchmarks.training evaluate LABELLED.csv COUNT...

The files are repeated under new ids to reach each count of reports, so the accuracy that comes out means nothing.
"""

import csv
import os
import subprocess
import sys
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.benchmarks.reports import read_rows
from tests.benchmarks.timing import REGDESK, Timing


def repeated(rows, count, path):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for number, row in zip(range(count), cycle(rows)):
            copy = number // len(rows)
            changed = {name: f"{row[name]}-{copy}" for name in ("report_id", "patient_id") if name in row}
            writer.writerow(row | changed | ({"text": f"{row['text']} Ref {number}."} if "text" in row else {}))
    return path


def watched(*arguments):
    began, before, peak = time.perf_counter(), os.times(), 0
    process = psutil.Popen(list(map(str, (*REGDESK, *arguments))), stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        time.sleep(0.1)
    assert process.returncode == 0
    return Timing(time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4]), peak / 2**20)


def main(command, *arguments):
    end = (*arguments, "--").index("--")
    own, options = arguments[:end], arguments[end + 1 :]
    reports, *tumors = (read_rows(each) for each in own if not each.isdigit())
    for count in (int(each) for each in own if each.isdigit()):
        with TemporaryDirectory() as scratch:
            file = repeated(reports, count, Path(scratch, "reports.csv"))
            given = [file, "-o", Path(scratch, "accuracy.xlsx")]
            if command == "train":
                copies = -(-count // len(reports))
                labels = repeated(tumors[0], copies * len(tumors[0]), Path(scratch, "tumors.csv"))
                given = ["--reports", file, "--labels", labels, "-o", Path(scratch, "model")]
            print(watched(command, *given, *options).line(command, count), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
