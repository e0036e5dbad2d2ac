"""Times whole commands, with their peak memory: python -m tests.benchmarks.commands REPORTS.csv COUNT..."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.reports import read_rows, write_reports
from tests.benchmarks.timing import REGDESK, timed


def commands(reports, folder):
    workspace, output = folder / "workspace", folder / "out"
    return {
        "classify to CSV": ["classify", reports, "-o", f"{output}.csv"],
        "classify to XLSX": ["classify", reports, "-o", f"{output}.xlsx"],
        "import": ["import", reports, "-w", workspace],
        "export to CSV": ["export", "-w", workspace, "-o", f"{output}.csv"],
        "export to XLSX": ["export", "-w", workspace, "-o", f"{output}.xlsx"],
        "backup": ["backup", "-w", workspace, "-o", folder],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", help="a CSV file with a text column")
    parser.add_argument("counts", type=int, nargs="+")
    parser.add_argument("--only", default="", help="run the commands whose names hold this")
    options = parser.parse_args()
    for count in options.counts:
        with TemporaryDirectory() as scratch:
            reports = write_reports(Path(scratch, "reports.csv"), read_rows(options.reports), count)
            for name, arguments in commands(reports, Path(scratch)).items():
                if options.only in name:
                    print(timed(*REGDESK, *arguments).line(name, count), flush=True)


if __name__ == "__main__":
    main()
