"""Times whole commands, with their peak memory: python tests/benchmarks/commands.py REPORTS.csv [COUNT...]

REPORTS.csv needs a text column. Its texts are reused, under distinct ids, to reach each count. For Linux.
"""

import csv
import os
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory


def write_reports(path, texts, count):
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ([f"S-{n:07}", f"{n // 3:07}", f"{text} Ref {n}."] for n, text in zip(range(count), cycle(texts)))
        csv.writer(file).writerows([["report_id", "patient_id", "text"]])
        csv.writer(file).writerows(rows)


def run(name, count, *arguments):
    start = time.perf_counter()
    environment = os.environ | {"REGDESK_PASSPHRASE": "benchmark"}
    process = subprocess.Popen(
        [sys.executable, "-m", "regdesk", *arguments], stdout=subprocess.DEVNULL, env=environment
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    assert status == 0
    print(f"{count:>9,} {name:<18} {seconds:7.2f} s {count / seconds:7,.0f} a second {usage.ru_maxrss / 1024:6,.0f} MB")


def main(source, *counts):
    csv.field_size_limit(2**31 - 1)
    with Path(source).open(encoding="utf-8-sig", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    for count in map(int, counts or (1, 10_000)):
        with TemporaryDirectory() as scratch:
            reports, workspace, output = (Path(scratch, name) for name in ("reports.csv", "workspace", "out"))
            write_reports(reports, texts, count)
            run("classify to CSV", count, "classify", reports, "-o", f"{output}.csv")
            run("classify to XLSX", count, "classify", reports, "-o", f"{output}.xlsx")
            run("import", count, "import", reports, "-w", workspace)
            run("export to XLSX", count, "export", "-w", workspace, "-o", f"{output}.xlsx")
            run("backup", count, "backup", "-w", workspace, "-o", scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
