"""Tries a built or installed regdesk as a user would, in a scratch folder. It needs only the standard library."""

import argparse
import csv
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

RESOURCES = Path(__file__).resolve().parents[1] / "resources"
_FIRST_FORMAT = RESOURCES.parent / "tests" / "storage" / "frozen" / "format-1"
# Paths are relative, so that they also hold inside Wine or a chroot.
_REPORTS, _WORKSPACE = "années récentes.csv", "Registre de Łódź"
_SETTINGS = {"REGDESK_HOME": "home", "REGDESK_PASSPHRASE": "pâté de campagne", "QT_QPA_PLATFORM": "offscreen"}
_PLAIN_REPORTS = {
    "BR": "Left breast, core biopsy: invasive ductal carcinoma, grade 2.",
    "GU": "Prostate, needle biopsy: acinar adenocarcinoma, Gleason score 3+4=7.",
    "GI": "Sigmoid colon, biopsy: invasive adenocarcinoma, moderately differentiated.",
}
_TIMEOUT_SECONDS = 1200


@dataclass
class InstalledApp:
    command: list[str]
    folder: Path

    def run(self, *arguments: str, code: int = 0, **settings: str) -> str:
        began = time.perf_counter()
        ran = subprocess.run(
            [*self.command, *arguments],
            cwd=self.folder,
            env=os.environ | _SETTINGS | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_TIMEOUT_SECONDS,
        )
        output = ran.stdout.decode(errors="replace")
        logged = "".join(log.read_text(encoding="utf-8") for log in self.folder.glob("home/logs/faults.log"))
        _expect(ran.returncode == code, f"{arguments[0]} exited with {ran.returncode}:\n{output}\n{logged}")
        print(f"ok {time.perf_counter() - began:6.1f} s  {arguments[0]}", flush=True)
        return output

    def write(self, name: str, rows: list[tuple[str, ...]]) -> None:
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)

    def check_answers(self, name: str) -> None:
        with (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            answers = {row["report_id"]: row["tumor_group_suggested"] for row in csv.DictReader(file)}
        _expect(answers == {f"S25-{code}": code for code in _PLAIN_REPORTS}, f"wrong answers: {answers}")


def try_daily_work(app: InstalledApp) -> None:
    reports = [(f"S25-{code}", f"P-{code}", text) for code, text in _PLAIN_REPORTS.items()]
    app.write(_REPORTS, [("report_id", "patient_id", "text"), *reports])
    app.run("self-test")
    app.run("classify", _REPORTS, "-o", "résultats.csv")
    app.check_answers("résultats.csv")
    app.run("classify", _REPORTS, "-o", "résultats.xlsx")
    _expect(zipfile.is_zipfile(app.folder / "résultats.xlsx"), "the results are not a workbook")
    _expect("Traceback" not in app.run("classify", "Łódź.csv", "-o", "none.csv", code=1), "an error was not plain")
    app.run("import", _REPORTS, "-w", _WORKSPACE)
    app.run("export", "-w", _WORKSPACE, "-o", "exporté.csv")
    app.check_answers("exporté.csv")


def try_upgrade(app: InstalledApp) -> None:
    """The migrations are the only code that a frozen app loads from files."""
    shutil.copytree(_FIRST_FORMAT / "workspace", app.folder / "old")
    output = app.run("export", "-w", "old", "-o", "upgraded.csv", REGDESK_PASSPHRASE="frozen fixture")
    _expect("Rows: 5." in output, "an earlier release's workspace did not open whole")


def try_teaching(app: InstalledApp) -> None:
    written = "".join(file.read_text(encoding="utf-8") for file in sorted(RESOURCES.glob("written/dev/*.txt")))
    labelled = re.findall(r"^@@ ([A-Z]+) .*\n((?:(?!@@).*\n)+)", written, re.MULTILINE)[:400]
    rows = [(f"R{n}", f"P{n}", re.sub(r"\[\[|]]", "", text), code) for n, (code, text) in enumerate(labelled)]
    app.write("labelled.csv", [("report_id", "patient_id", "text", "tumor_group"), *rows])
    app.run("train", "--reports", "labelled.csv", "--effort", "0.02", "-o", "modèle local")
    app.run("classify", _REPORTS, "--model", "modèle local", "-o", "taught.csv")
    app.check_answers("taught.csv")


def _expect(holds: bool, fault: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {fault}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teach", action="store_true", help="train a small model too")
    parser.add_argument("command", nargs="+", help="the regdesk program, after any that runs it, such as wine")
    arguments = parser.parse_args()
    command = [str(Path(word).absolute()) if Path(word).is_file() else word for word in arguments.command]
    with tempfile.TemporaryDirectory(prefix="regdesk essai é ") as folder:
        app = InstalledApp(command, Path(folder))
        try_daily_work(app)
        try_upgrade(app)
        if arguments.teach:
            try_teaching(app)


if __name__ == "__main__":
    main()
