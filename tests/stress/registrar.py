"""The child process that kill_and_fill.py harms. It imports and reviews at once, as the window does.

It prints "asked KEY CODE" before each decision or undo, and "saved KEY CODE" once that is acknowledged.
"""

import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.filter import Filter
from regdesk.domain.result import Status
from regdesk.services.review import browsing, decisions
from regdesk.storage.keys import Secret
from regdesk.storage.workspace import Workspace
from tests.support.session import ScriptedSession

UNDECIDED = "-"
OUT_OF_SPACE = 3


def decided_group(result):
    decision = result.answers["tumor_group"].decision
    return decision.code if decision else UNDECIDED


def acknowledged(key, code, change, *arguments):
    print("asked", key, code, flush=True)
    try:
        outcome = change(*arguments)
    except UserError as error:
        if "disk" in str(error):
            raise
        return None  # The import amended the report meanwhile.
    print("saved", key, code, flush=True)
    return outcome


def keep_reviewing(workspace, chance):
    while True:
        queue = browsing.report_page(workspace, Filter(status=Status.REVIEW), None).rows
        for seen in queue or browsing.report_page(workspace, Filter(), None).rows:
            code = chance.choice(["BR", "LU", "GI", "NONE"])
            codes = {"tumor_group": code, "metastasis": "negative"}
            action = acknowledged(seen.key, code, decisions.decide, workspace, seen, codes)
            if action and chance.random() < 0.2:
                acknowledged(seen.key, decided_group(seen), decisions.undo, workspace, action)


def main(folder, reports, seed, largest_file):
    if largest_file:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    print("ready", flush=True)
    secret = Secret.from_recovery_key(os.environ["REGDESK_RECOVERY_KEY"])
    try:
        with Workspace(folder, secret) as workspace, ThreadPoolExecutor(1) as pool:
            importing = pool.submit(ScriptedSession(workspace, reports.parent).take_files, reports)
            with suppress(UserError):  # Only a full disk ends the review.
                keep_reviewing(workspace, random.Random(seed))
            importing.result()
    except UserError as error:
        if "disk" not in str(error):
            raise
    return OUT_OF_SPACE


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])))
