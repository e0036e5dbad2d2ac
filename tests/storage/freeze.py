"""Freezes a workspace and its backup for later releases to open: python -m tests.storage.freeze

Run it once for each new format. What is frozen is never made again.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from regdesk.domain.errors import Cancelled
from regdesk.domain.progress import silent
from regdesk.domain.registry.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.evaluation.result_table import EvaluationReport, ResultTable
from regdesk.services.audit import sampling, thresholds
from regdesk.services.models import library
from regdesk.services.review import decisions
from regdesk.storage import migrations
from regdesk.storage.backup import write_backup
from regdesk.storage.workspace import Workspace
from tests.support.session import ScriptedSession, cancel_at, row
from tests.support.word_model import SIDE, write_model

FROZEN = Path(__file__).with_name("frozen")
PASSPHRASE = "frozen fixture"

# The three files that every frozen workspace imported. A-6 has too many cells, and the second A-4 is an amendment.
MONDAY = [row("A-1", "BR café-colored", "0042", "2024-01-31", "Bay"), row("A-2", "NONE", "0043", "2024-02", "Bay")]
TUESDAY = [
    row("A-3", "BR positive unsure", "0042"),
    row("A-4", "LU unsure", "0044"),
    row("A-5", "GI", "0045"),
    [*row("A-6", "GI"), "too", "many"],
]
WEDNESDAY = [row("A-4", "ME addendum", "0044")]


def work_a_week(session):
    session.take(*MONDAY)
    thresholds.apply_threshold(session.workspace, TUMOR_GROUP, 0.95, silent)
    sampling.draw_sample(session.workspace, 2)
    session.decide("A-1", "BR", "negative")
    session.decide("A-2", "SK")
    session.take(*TUESDAY)
    decisions.undo(session.workspace, session.decide("A-3", "LU"))
    session.decide("A-3", "BR")
    session.decide("A-4", "LU")
    session.take(*WEDNESDAY)
    decisions.add_note(session.workspace, session.result("A-4").key, "Asked the lab")
    with session.workspace.writing() as store:
        store.patient_lists.set_diagnosed({session.patient("0042"): "2023-12-01"})
        store.log.record("diagnoses loaded", "1 patients")


def adopt_models(session):
    """Ends with a task retired, a model to roll back to, and an activation that was stopped."""
    workspace = session.workspace
    provenance = Provenance(
        [ReportProvenance("A-1", "0042", 1.0, 0.75, True)], [CodeProvenance("0042", "BR", Support.EXPLAINED, ["A-1"])]
    )
    evaluation = EvaluationReport(
        ["Taught."], [ResultTable("Beside", "A note", ["Model", "Right"], [["New", 0.5]])], provenance
    )
    sided = library.store_model(
        workspace, write_model(session.folder / "sided", [TUMOR_GROUP, METASTASIS, SIDE]), evaluation
    )
    plain = library.store_model(workspace, write_model(session.folder / "plain", reads={"GI": "LU"}))
    library.activate(workspace, sided.version, silent)
    session.decide("A-5", side="left")
    library.activate(workspace, plain.version, silent)
    with suppress(Cancelled):
        library.roll_back(workspace, cancel_at("Putting"))


def main():
    os.environ["LOGNAME"] = "registrar"
    frozen = FROZEN / f"format-{migrations.CURRENT_FORMAT}"
    with TemporaryDirectory() as files, Workspace.create(frozen / "workspace", PASSPHRASE) as workspace:
        session = ScriptedSession(workspace, Path(files))
        work_a_week(session)
        adopt_models(session)
        # Not Workspace.back_up, which would keep this machine's path in the list of backups.
        write_backup(workspace.folder, workspace.secret, frozen / "week.regdesk-backup")
    (workspace.folder / "lock").unlink(missing_ok=True)
    secrets = {"REGDESK_PASSPHRASE": PASSPHRASE, "REGDESK_RECOVERY_KEY": workspace.secret.recovery_key}
    (frozen / "secrets.json").write_text(json.dumps(secrets, indent=1) + "\n")


if __name__ == "__main__":
    main()
