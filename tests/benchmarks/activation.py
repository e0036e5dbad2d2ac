"""Times activation and roll-back without the model's own work: python -m tests.benchmarks.activation [REPORTS]"""

import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from regdesk.domain.progress import silent
from regdesk.operations import models
from regdesk.store.workspace import Workspace
from tests.workspace.desk import Desk, row
from tests.workspace.word_model import write_model


def timed(name, work):
    steps, last = defaultdict(float), time.process_time()

    def progress(doing, fraction):
        nonlocal last
        steps[doing] += time.process_time() - last
        last = time.process_time()

    work(progress)
    progress("The rest", 1)
    print(f"{name}, in processor seconds:", ", ".join(f"{step.lower()} {spent:.2f}" for step, spent in steps.items()))


def main(reports):
    with TemporaryDirectory() as scratch, Workspace.create(Path(scratch, "workspace"), throwaway=True) as workspace:
        for name, reads in (("first", {}), ("second", {"BR": "LU"})):
            models.keep(workspace, write_model(Path(scratch, name), reads=reads, name=name))
        models.activate(workspace, "first", silent)
        rows = (row(f"A{at}", f"{'GI' if at % 20 else 'BR'} report {at}", f"P{at // 3}") for at in range(reports))
        Desk(workspace, Path(scratch)).take(*rows, model=models.active_model(workspace))
        timed("Activate", lambda progress: models.activate(workspace, "second", progress))
        timed("Standing", lambda _: models.standing(workspace))
        timed("Teaching material", lambda _: sum(1 for _ in models.teaching_material(workspace, "tumor_group", silent)))
        timed("Roll back", lambda progress: models.roll_back(workspace, progress))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
