"""Erases a patient from a workspace."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import WorkspaceProblem
from regdesk.domain.progress import Progress, silent
from regdesk.storage.location import forget_checkpoints
from regdesk.storage.workspace import Workspace


@dataclass(frozen=True)
class ErasureSummary:
    reports: int
    backups: list[tuple[datetime, Path]]  # Those that still hold the patient.
    restored: bool = False  # The patient came with a restore, so its source and that one's backups may hold them too.
    rewritten: bool = True  # If not, encrypted fragments can stay in unused parts of the file.


def erase_patient(workspace: Workspace, patient_id: str, progress: Progress = silent) -> ErasureSummary:
    """Deletes the patient's reports, answers, decisions, notes and provenance. The log, which names nobody, stays.

    Cancelling leaves the patient whole until the file is being rewritten. From then on, it stops only the rewriting.
    """
    with workspace.writing() as store:
        keys = sorted(store.patients.report_keys(patient_id))
        first_trained_on = store.provenance.erase(patient_id) if patient_id else None
        if not keys and not first_trained_on:
            raise UserError(WorkspaceProblem.NO_SUCH_PATIENT())
        erased = [result.report for result in store.reports.stream(keys)]
        # Files are often named after a patient or an accession, and a reject keeps its file's name.
        store.imports.erase_file_names(_any_of({patient_id, *(each.accession for each in erased)} - {""}).search)
        store.patients.erase_diagnosed(patient_id)
        store.reports.erase(keys, lambda: progress("Erasing", 0.1))
        progress("Erasing", 0.2)
        forget_checkpoints(workspace.folder)
        entry = store.log.record("patient erased", f"Report entries {', '.join(map(str, keys)) or 'none'}")
        store.reports.update_shared_accessions(erased, entry)
        backups = store.backups.made_since(min(keys, default=None), first_trained_on)
        restored_through = store.settings.restored_through()
    rewritten = workspace.overwrite_deleted_data(lambda: progress("Erased. Rewriting the workspace's file", 0.3))
    restored = restored_through is not None and restored_through >= min(keys, default=0)
    return ErasureSummary(len(keys), backups, restored, rewritten)


def _any_of(ids: Iterable[str]) -> re.Pattern[str]:
    """Finds any of the ids, in any letter case, unless it is part of a longer number."""
    return re.compile(rf"(?<!\d)(?:{'|'.join(map(re.escape, ids))})(?!\d)", re.IGNORECASE)
