"""Tries a built or installed regdesk as a user would, in a scratch folder. It needs only the standard library."""

import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

RESOURCES = Path(__file__).resolve().parents[1] / "resources"
# Paths are relative, so that they also hold inside Wine or a chroot.
_REPORTS, _WORKSPACE = "années récentes.csv", "Registre de Łódź"
_SETTINGS = {"REGDESK_HOME": "home", "REGDESK_PASSPHRASE": "pâté de campagne", "QT_QPA_PLATFORM": "offscreen"}
_PLAIN_CASES = {
    "BR": "Left breast, core biopsy: invasive ductal carcinoma, grade 2.",
    "GU": "Prostate, needle biopsy: acinar adenocarcinoma, Gleason score 3+4=7.",
    "GI": "Sigmoid colon, biopsy: invasive adenocarcinoma, moderately differentiated.",
}
_PATIENCE_SECONDS = 1200


@dataclass
class Trial:
    command: list[str]
    folder: Path

    def run(self, *arguments: str, code: int = 0) -> str:
        began = time.perf_counter()
        ran = subprocess.run(
            [*self.command, *arguments],
            cwd=self.folder,
            env=os.environ | _SETTINGS,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_PATIENCE_SECONDS,
        )
        said = ran.stdout.decode(errors="replace")
        logged = "".join(log.read_text(encoding="utf-8") for log in self.folder.glob("home/logs/faults.log"))
        _expect(ran.returncode == code, f"{arguments[0]} exited with {ran.returncode}:\n{said}\n{logged}")
        print(f"ok {time.perf_counter() - began:6.1f} s  {arguments[0]}", flush=True)
        return said

    def write(self, name: str, rows: list[tuple[str, ...]]) -> None:
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)

    def check_answers(self, name: str) -> None:
        with (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            answers = {row["report_id"]: row["tumor_group_suggested"] for row in csv.DictReader(file)}
        _expect(answers == {f"S25-{code}": code for code in _PLAIN_CASES}, f"wrong answers: {answers}")


def try_daily_work(trial: Trial) -> None:
    cases = [(f"S25-{code}", f"P-{code}", text) for code, text in _PLAIN_CASES.items()]
    trial.write(_REPORTS, [("report_id", "patient_id", "text"), *cases])
    trial.run("self-test")
    trial.run("classify", _REPORTS, "-o", "résultats.csv")
    trial.check_answers("résultats.csv")
    trial.run("classify", _REPORTS, "-o", "résultats.xlsx")
    _expect(zipfile.is_zipfile(trial.folder / "résultats.xlsx"), "the results are not a workbook")
    _expect("Traceback" not in trial.run("classify", "Łódź.csv", "-o", "none.csv", code=1), "an error was not plain")
    trial.run("import", _REPORTS, "-w", _WORKSPACE)
    trial.run("export", "-w", _WORKSPACE, "-o", "exporté.csv")
    trial.check_answers("exporté.csv")


def try_teaching(trial: Trial) -> None:
    written = "".join(file.read_text(encoding="utf-8") for file in sorted(RESOURCES.glob("written/dev/*.txt")))
    labelled = re.findall(r"^@@ ([A-Z]+) .*\n((?:(?!@@).*\n)+)", written, re.MULTILINE)[:400]
    rows = [(f"R{n}", f"P{n}", re.sub(r"\[\[|]]", "", text), code) for n, (code, text) in enumerate(labelled)]
    trial.write("labelled.csv", [("report_id", "patient_id", "text", "tumor_group"), *rows])
    trial.run("train", "--reports", "labelled.csv", "--effort", "0.02", "-o", "modèle local")
    trial.run("classify", _REPORTS, "--model", "modèle local", "-o", "taught.csv")
    trial.check_answers("taught.csv")


def _expect(holds: bool, fault: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {fault}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teach", action="store_true", help="train a small model too")
    parser.add_argument("command", nargs="+", help="the regdesk program, after any that runs it, such as wine")
    asked = parser.parse_args()
    command = [str(Path(word).absolute()) if Path(word).is_file() else word for word in asked.command]
    with tempfile.TemporaryDirectory(prefix="regdesk essai é ") as folder:
        trial = Trial(command, Path(folder))
        try_daily_work(trial)
        if asked.teach:
            try_teaching(trial)


if __name__ == "__main__":
    main()
