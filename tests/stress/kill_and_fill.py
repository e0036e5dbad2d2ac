"""Kills a process during import and review, and fills its disk. Nothing that was acknowledged may be lost.

python -m tests.stress.kill_and_fill [--kills 200] [--fills 20] [--seed 0] [--tmpfs]

A killed process leaves the operating system's cache whole, so this says nothing about a power cut.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from regdesk.services.pipeline import importing
from regdesk.storage.location import DATABASE_FILE
from regdesk.storage.sqlite import database
from regdesk.storage.workspace import Workspace
from tests.intake.files import write_csv
from tests.stress.registrar import OUT_OF_SPACE, UNDECIDED, decided_group
from tests.support.session import HEADERS, ScriptedSession, reconciles, row

ROUNDS_PER_WORKSPACE = 5
_NEW_PER_ROUND, _AMENDED_PER_ROUND = 1000, 40
_LATEST_KILL = 0.8  # In seconds from the opening of the workspace. The import takes most of that.


class Trial:
    """One workspace, and what the child was told is safe in it."""

    def __init__(self, folder, files, chance):
        self.folder, self.files, self.chance = folder, files, chance
        self.saved, self.rounds, self.seen = {}, 0, Counter()
        with Workspace.create(folder, throwaway=True) as workspace:
            self.secret = workspace.secret
            ScriptedSession(workspace, files).take(
                *(row(f"W0-{number}", "BR unsure") for number in range(_NEW_PER_ROUND))
            )

    def kill(self, after_saved=0):
        """At a random moment. Waiting for some decisions first makes a slow machine test them too."""
        with self._start() as child:
            output = child.stdout.readline()
            while output.count("saved") < after_saved and child.poll() is None:
                output += child.stdout.readline()
            time.sleep(self.chance.uniform(0, _LATEST_KILL))
            assert child.poll() is None, "The child ended by itself."
            child.kill()
            self._check(output + child.stdout.read())

    def limit_file_size(self):
        self._check(self._run_out_of_space(self.chance.randrange(40_000, 3_000_000)))

    def fill_disk(self):
        ballast = self.folder.with_name("ballast")
        ballast.write_bytes(bytes(shutil.disk_usage(self.folder).free - self.chance.randrange(40_000, 3_000_000)))
        output = self._run_out_of_space()
        with Workspace(self.folder, self.secret) as still_full:
            assert reconciles(still_full)
        ballast.unlink()
        self._check(output)

    def _run_out_of_space(self, largest_file=0):
        with self._start(largest_file) as child:
            output = child.stdout.read()
        assert child.returncode == OUT_OF_SPACE
        return output

    def _start(self, largest_file=0):
        self.rounds += 1
        names = [f"W{self.rounds}-{number}" for number in range(_NEW_PER_ROUND)]
        names += [f"W{self.rounds - 1}-{number}" for number in range(_AMENDED_PER_ROUND)]
        texts = [f"{words} in week {self.rounds}" for words in ("BR", "LU unsure", "NONE hedged", "GI positive")]
        rows = [row(name, self.chance.choice(texts)) for name in names] + [[*row("X", "BR"), "too", "many"]] * 5
        self.chance.shuffle(rows)
        self.reports = write_csv(self.files / "week.csv", [HEADERS, *rows])
        arguments = map(str, (self.folder, self.reports, self.chance.randrange(2**32), largest_file))
        return subprocess.Popen(
            [sys.executable, "-B", "-m", "tests.stress.registrar", *arguments],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"REGDESK_RECOVERY_KEY": self.secret.recovery_key},
            stdout=subprocess.PIPE,
            text=True,
        )

    def _check(self, output):
        unanswered = {}
        for verb, key, code in (words for line in output.split("\n")[:-1] if len(words := line.split()) == 3):
            unanswered = {int(key): code} if verb == "asked" else {}
            if verb == "saved":
                self.saved[int(key)] = code
                self.seen["acknowledged decisions and undos"] += 1
        with Workspace(self.folder, self.secret) as workspace:
            session = ScriptedSession(workspace, self.files)
            assert reconciles(workspace)
            history = importing.import_history(workspace)
            assert "running" not in {each.state for each in history}
            self.seen["imports cut short"] += history[0].state == "stopped"
            session.take_files(self.reports)
            found = {result.key: decided_group(result) for result in session.listed()}
            assert reconciles(workspace)
        assert len(found) == (self.rounds + 1) * _NEW_PER_ROUND, "Importing the file again did not bring the rest."
        for key, code in found.items():
            assert code in (self.saved.get(key, UNDECIDED), unanswered.get(key)), f"Report {key} lost its decision."
        assert database.is_intact(self.folder / DATABASE_FILE, self.secret.database_key)
        self.saved = found


@contextmanager
def small_disk():
    with TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], check=True)
        try:
            yield folder
        finally:
            subprocess.run(["umount", folder], check=True)


def run(harm, times, seed, disk=None):
    chance, seen = random.Random(seed), Counter()
    for done in range(0, times, ROUNDS_PER_WORKSPACE):
        with TemporaryDirectory() as files, disk() if disk else nullcontext(files) as place:
            trial = Trial(Path(place, "workspace"), Path(files), chance)
            for _ in range(min(ROUNDS_PER_WORKSPACE, times - done)):
                harm(trial)
            seen += trial.seen
    return seen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--fills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tmpfs", action="store_true", help="Mount and fill a real disk (Linux, as root).")
    asked = parser.parse_args()
    print(f"{asked.kills} kills, nothing lost:", dict(run(Trial.kill, asked.kills, asked.seed)), flush=True)
    filling, disk = (Trial.fill_disk, small_disk) if asked.tmpfs else (Trial.limit_file_size, None)
    name = "full disks" if asked.tmpfs else "file size limits"
    print(f"{asked.fills} {name}, nothing lost:", dict(run(filling, asked.fills, asked.seed, disk)))


if __name__ == "__main__":
    main()
