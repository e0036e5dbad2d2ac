"""Times a new threshold, a new head and the roll-back: python -m tests.benchmarks.activation [--keep FOLDER]

The workspace is that of workspace.py, and must have been built with this starter. It works on a copy.
"""

import shutil
import time
from collections import Counter
from pathlib import Path

from regdesk.domain.task import TUMOR_GROUP
from regdesk.inference.model import Model
from regdesk.services.audit import thresholds
from regdesk.services.models import library
from regdesk.storage.workspace import Workspace
from tests.benchmarks.big import arguments, big_workspace, timed
from tests.support.new_head import write_new_head


def in_steps(name, work, *given):
    steps, last = Counter(), time.perf_counter()

    def progress(doing, fraction):
        nonlocal last
        steps[doing] += time.perf_counter() - last
        last = time.perf_counter()

    outcome = timed(name, work, *given, progress)
    progress("The rest", 1)
    print("   ", ", ".join(f"{step.lower()} {spent:.1f} s" for step, spent in steps.items()))
    return outcome


def main():
    parser = arguments(__doc__)
    parser.add_argument("--model", type=Path, help="From train --method abmil-ws. By default, a head with added noise.")
    given = parser.parse_args()
    with (
        big_workspace(given) as (original, scratch),
        Workspace(shutil.copytree(original.folder, scratch / "copy"), original.secret) as workspace,
    ):
        if outdated := library.activation_status(workspace).in_words():
            raise SystemExit(f"Build the workspace again. {outdated}")
        version = library.store_model(workspace, given.model or write_new_head(scratch / "head")).version
        read, predict = [], Model.predict
        Model.predict = lambda model, texts, *more: read.append(len(texts)) or predict(model, texts, *more)
        print(in_steps("a new head", library.activate, workspace, version).summary(), f"Read again: {sum(read):,}.")
        in_steps("roll back", library.roll_back, workspace)
        for threshold in (0.999, 0.9):
            in_steps(f"a threshold of {threshold}", thresholds.apply_threshold, workspace, TUMOR_GROUP, threshold)


if __name__ == "__main__":
    main()
