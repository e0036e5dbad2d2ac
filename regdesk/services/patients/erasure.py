"""Erases a patient from a workspace."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, delete, false, select, update

from regdesk.domain.errors import UserError
from regdesk.domain.messages import WorkspaceProblem
from regdesk.domain.progress import Progress, silent
from regdesk.storage import arrivals, journal, provenance, results, search
from regdesk.storage.location import forget_checkpoints
from regdesk.storage.schema import backups, diagnoses, imports, rejects, reports, versions
from regdesk.storage.sqlite import database
from regdesk.storage.workspace import RESTORED_THROUGH, Workspace


@dataclass(frozen=True)
class ErasureSummary:
    reports: int
    backups: list[tuple[datetime, Path]]  # Those that still hold the patient.
    restored: bool = False  # They came with a restore, so its source and that one's later backups may hold them too.
    rewritten: bool = True  # If not, encrypted fragments can stay in unused parts of the file.


def erase_patient(workspace: Workspace, patient_id: str, progress: Progress = silent) -> ErasureSummary:
    """Removes the patient's reports with all that hangs on them, and their provenance. The log keeps its events.

    Cancelling leaves the patient whole until the file is being rewritten. From then on, it stops only the rewriting.
    """
    with workspace.writing() as db:
        theirs = select(reports.c.key).where(reports.c.patient_id == patient_id, reports.c.patient_id != "")
        keys = db.scalars(theirs).all()
        first_taught = provenance.erase(db, patient_id) if patient_id else None
        if not keys and not first_taught:
            raise UserError(WorkspaceProblem.NO_SUCH_PATIENT())
        erased = list(results.stream(db, keys))
        texts = db.execute(select(*versions.c["import_key", "ids", "text"]).where(versions.c.report.in_(theirs))).all()
        for version in texts:
            db.execute(update(imports).where(imports.c.key == version.import_key).values(erased=imports.c.erased + 1))
        _forget_file_names(db, {patient_id, *(each.report.accession for each in erased)} - {""})
        db.execute(delete(reports).where(reports.c.patient_id == patient_id))
        db.execute(delete(diagnoses).where(diagnoses.c.patient_id == patient_id))
        with database.cancellable(db.connection.driver_connection, lambda: progress("Erasing", 0.1)):
            search.forget_words(db, " ".join(f"{version.ids} {version.text}" for version in texts))
        progress("Erasing", 0.2)
        forget_checkpoints(workspace.folder)
        entry = journal.record(db, "patient erased", f"Report entries {', '.join(map(str, sorted(keys))) or 'none'}")
        for each in erased:
            if each.shared_accession:
                arrivals.flag_shared_accession(db, each.report, entry)
        with_reports = backups.c.last_report >= min(keys) if keys else false()
        with_provenance = backups.c.at >= first_taught if first_taught else false()
        holding = db.execute(select(*backups.c["at", "path"]).where(with_reports | with_provenance)).all()
        restored = journal.setting(db, RESTORED_THROUGH, -1) >= min(keys, default=0)
    rewritten = workspace.drop_old_pages(lambda: progress("Erased. Rewriting the workspace's file", 0.3))
    return ErasureSummary(len(keys), [(at, Path(path)) for at, path in holding], restored, rewritten)


def _forget_file_names(db: Connection, ids: Iterable[str]) -> None:
    """Files are often named after a patient or an accession, and a reject keeps its file's name."""
    naming = re.compile(rf"(?<!\d)(?:{'|'.join(map(re.escape, ids))})(?!\d)", re.IGNORECASE)
    for name in filter(naming.search, db.scalars(select(rejects.c.file).distinct()).all()):
        db.execute(update(rejects).where(rejects.c.file == name).values(file="(erased)"))
