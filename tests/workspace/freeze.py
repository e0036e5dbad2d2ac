"""Freezes a workspace and its backup for later releases to open: python -m tests.workspace.freeze

Run it once for each new format. What is frozen is never made again.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from regdesk.domain.errors import Cancelled
from regdesk.domain.exhibit import Exhibit
from regdesk.domain.progress import silent
from regdesk.domain.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.domain.study import Findings
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.operations import auditing, models, review, thresholds
from regdesk.store import journal, migrations
from regdesk.store.backup import write_backup
from regdesk.store.schema import diagnoses
from regdesk.store.workspace import Workspace
from tests.workspace.desk import Desk, cancel_at, row
from tests.workspace.word_model import SIDE, write_model

FROZEN = Path(__file__).with_name("frozen")
PASSPHRASE = "frozen fixture"


def work_a_week(desk):
    desk.take(row("A-1", "BR café-colored", "0042", "2024-01-31", "Bay"), row("A-2", "NONE", "0043", "2024-02", "Bay"))
    thresholds.apply_threshold(desk.workspace, TUMOR_GROUP, 0.95, silent)
    auditing.draw_sample(desk.workspace, 2)
    desk.decide("A-1", "BR", "negative")
    desk.decide("A-2", "SK")
    rows = [row("A-3", "BR positive unsure", "0042"), row("A-4", "LU unsure", "0044"), row("A-5", "GI", "0045")]
    desk.take(*rows, [*row("A-6", "GI"), "too", "many"])
    review.undo(desk.workspace, desk.decide("A-3", "LU"))
    desk.decide("A-3", "BR")
    desk.decide("A-4", "LU")
    desk.take(row("A-4", "ME addendum", "0044"))
    review.add_note(desk.workspace, desk.result("A-4").key, "Asked the lab")
    with desk.workspace.writing() as db:
        db.execute(diagnoses.insert().values(patient_id="0042", diagnosed="2023-12-01"))
        journal.record(db, "diagnoses loaded", "1 patients")


def adopt_models(desk):
    """Ends with a task retired, a model to roll back to, and an activation that was stopped."""
    workspace = desk.workspace
    provenance = Provenance(
        [ReportProvenance("A-1", "0042", 1.0, 0.75, True)], [CodeProvenance("0042", "BR", Support.EXPLAINED, ["A-1"])]
    )
    findings = Findings(["Taught."], [Exhibit("Beside", "A note", ["Model", "Right"], [["New", 0.5]])], provenance)
    sided = models.keep(workspace, write_model(desk.folder / "sided", [TUMOR_GROUP, METASTASIS, SIDE]), findings)
    plain = models.keep(workspace, write_model(desk.folder / "plain", reads={"GI": "LU"}))
    models.activate(workspace, sided.version, silent)
    desk.decide("A-5", side="left")
    models.activate(workspace, plain.version, silent)
    with suppress(Cancelled):
        models.roll_back(workspace, cancel_at("Putting"))


def main():
    os.environ["LOGNAME"] = "registrar"
    frozen = FROZEN / f"format-{migrations.current_format()}"
    with TemporaryDirectory() as files, Workspace.create(frozen / "workspace", PASSPHRASE) as workspace:
        desk = Desk(workspace, Path(files))
        work_a_week(desk)
        adopt_models(desk)
        # Not Workspace.back_up, which would keep this machine's path in the list of backups.
        write_backup(workspace.folder, workspace.secret, frozen / "week.regdesk-backup")
    (workspace.folder / "lock").unlink(missing_ok=True)
    secrets = {"REGDESK_PASSPHRASE": PASSPHRASE, "REGDESK_RECOVERY_KEY": workspace.secret.recovery_key}
    (frozen / "secrets.json").write_text(json.dumps(secrets, indent=1) + "\n")


if __name__ == "__main__":
    main()
