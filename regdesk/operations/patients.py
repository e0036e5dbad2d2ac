"""Patients: their lists, the registry's dates of diagnosis, and erasure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Select, delete, func, select, update

from regdesk.domain.errors import UserError
from regdesk.domain.joining import Join
from regdesk.domain.patient import LATE_AFTER_DAYS, Patient
from regdesk.domain.report import Report
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.operations.browsing import PAGE_ROWS, Page
from regdesk.store import journal, results, sqlite
from regdesk.store.schema import answers, backups, diagnoses, imports, rejects, reports, versions
from regdesk.store.workspace import Workspace


class Listing(StrEnum):
    ALL = "All patients"
    SECOND_PRIMARY = "Possible second primary"
    LATE_METASTASIS = "Late metastasis"


@dataclass(frozen=True)
class PatientFilter:
    listing: Listing = Listing.ALL
    search: str = ""  # How the id begins.
    late_after_days: int = LATE_AFTER_DAYS


@dataclass(frozen=True)
class Erased:
    reports: int
    backups: list[tuple[datetime, Path]]  # Those that still hold the patient.


def patient_page(workspace: Workspace, wanted: PatientFilter, after: str | None) -> Page[Patient]:
    with workspace.reading() as db:
        patients = list(islice(stream_patients(db, wanted, after or ""), PAGE_ROWS))
        return Page(patients, patients[-1].patient_id if len(patients) == PAGE_ROWS else None)


def stream_patients(db: Connection, wanted: PatientFilter, after: str = "") -> Iterator[Patient]:
    """In order of id. The query only narrows the candidates; Patient says who is on a list."""
    ids = select(reports.c.patient_id).distinct()
    if wanted.listing is Listing.LATE_METASTASIS:
        ids = _with_findings(METASTASIS)
    elif wanted.listing is Listing.SECOND_PRIMARY:
        ids = _with_findings(TUMOR_GROUP).having(func.count(answers.c.likely.distinct()) > 1)
    if wanted.search:
        ids = ids.where(reports.c.patient_id.istartswith(wanted.search, autoescape=True))
    tasks = journal.tasks(db)
    with db.execute(ids.where(reports.c.patient_id > after).order_by(reports.c.patient_id)) as found:
        for batch in found.scalars().partitions(PAGE_ROWS):
            yield from (patient for patient in _patients(db, batch, tasks) if _is_listed(patient, wanted))


def _with_findings(task: Task) -> Select[Any]:
    finding = (answers.c.task == task.name) & answers.c.likely.in_(list(filter(task.is_finding, task.classes)))
    return select(reports.c.patient_id).join(answers).where(finding).group_by(reports.c.patient_id)


def _is_listed(patient: Patient, wanted: PatientFilter) -> bool:
    return wanted.listing is not Listing.LATE_METASTASIS or bool(patient.late_metastasis(wanted.late_after_days))


def _patients(db: Connection, ids: Sequence[str], tasks: Sequence[Task]) -> Iterator[Patient]:
    keys = db.scalars(select(reports.c.key).where(reports.c.patient_id.in_(ids)).order_by(reports.c.patient_id)).all()
    dates: Mapping[str, str] = dict(db.execute(select(diagnoses).where(diagnoses.c.patient_id.in_(ids))).tuples().all())
    for patient_id, theirs in groupby(results.stream(db, keys), lambda result: result.report.patient_id):
        yield Patient.of(list(theirs), tasks, dates.get(patient_id, ""))


def report_ids(workspace: Workspace) -> list[Report]:
    """Every report, with nothing but what a join needs."""
    with workspace.reading() as db:
        return [
            Report("", *row) for row in db.execute(select(*reports.c["report_id", "patient_id", "collected", "lab"]))
        ]


def store_diagnoses(workspace: Workspace, joined_reports: Sequence[Report], joined: Join) -> int:
    """Keeps the earliest date of diagnosis that the file has for each matched patient. Gives their number."""
    dates = defaultdict(list)
    for report, tumors in zip(joined_reports, joined.tumors_of, strict=True):
        for tumor in tumors if report.patient_id else ():
            if tumor.diagnosed:
                dates[report.patient_id].append(tumor.diagnosed)
    with workspace.writing() as db:
        held = set(db.scalars(select(reports.c.patient_id).distinct()))  # One may have been erased meanwhile.
        if rows := [{"patient_id": each, "diagnosed": min(found)} for each, found in dates.items() if each in held]:
            db.execute(sqlite.upsert(diagnoses), rows)
        journal.record(db, "diagnoses loaded", f"{len(rows):,} patients")
    return len(rows)


def erase_patient(workspace: Workspace, patient_id: str) -> Erased:
    """Removes the patient's reports, versions, answers, decisions and notes. The log keeps its events, without ids."""
    with workspace.writing() as db:
        theirs = select(reports.c.key).where(reports.c.patient_id == patient_id)
        keys = db.scalars(theirs).all()
        if not keys or not patient_id:
            raise UserError("No report in the workspace has that patient id.")
        for import_key in db.scalars(select(versions.c.import_key).where(versions.c.report.in_(theirs))).all():
            db.execute(update(imports).where(imports.c.key == import_key).values(erased=imports.c.erased + 1))
        named_after_them = rejects.c.file.contains(patient_id, autoescape=True)
        db.execute(update(rejects).where(named_after_them).values(file="(erased)"))
        db.execute(delete(reports).where(reports.c.patient_id == patient_id))
        db.execute(delete(diagnoses).where(diagnoses.c.patient_id == patient_id))
        journal.record(db, "patient erased", f"Entries {', '.join(map(str, keys))}")
        holding = db.execute(select(*backups.c["at", "path"]).where(backups.c.last_report >= min(keys))).all()
    with sqlite.plain_failures():
        sqlite.flush_log_file(workspace.engine)
    return Erased(len(keys), [(at, Path(path)) for at, path in holding])
