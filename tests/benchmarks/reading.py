"""Times reading, from opening a file to the last report counted: python tests/benchmarks/reading.py [REPORTS]"""

import csv
import random
import sys
import time
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import xlsxwriter

from regdesk.domain.tally import Tally
from regdesk.intake.layout import Choices
from regdesk.operations.reading import open_sources, read_reports

TARGETS = {"csv": 20_000, "xlsx": 5_000}
WORDS = "received in formalin, a tan-pink firm nodule of 1.2 cm; sections show carcinoma with clear margins and nodes"


def rows(count):
    """Reports of about 3,500 characters in 45 lines, the length of a resection's."""
    chance = random.Random(0)
    lines = [" ".join(chance.choices(WORDS.split(), k=13)) for _ in range(5000)]
    yield "Accession", "MRN", "Collected", "Report"
    for number in range(count):
        day = date(2024, 1, 1) + timedelta(chance.randrange(700))
        yield f"S24-{number:06}", f"{number // 2:07}", f"{day:%d/%m/%Y}", "\n".join(chance.choices(lines, k=45))


def write(path, count):
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows(count))
        return
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows(count)):
            sheet.write_row(number, 0, row)


def main(count):
    missed = False
    with TemporaryDirectory() as folder:
        for suffix, target in TARGETS.items():
            path = Path(folder, f"reports.{suffix}")
            write(path, count)
            tally, start = Tally(), time.process_time()
            characters = sum(
                len(each.report.text) for each in read_reports(open_sources([path], Choices(), tally), tally)
            )
            rate = count / (time.process_time() - start)
            assert tally.new == count
            print(f"{suffix}: {rate:,.0f} per CPU second (target {target:,}), of {characters // count:,} characters")
            missed |= rate < target
    return missed


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000))
