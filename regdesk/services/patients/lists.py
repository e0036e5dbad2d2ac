"""Patients: their lists, and the registry's dates of diagnosis."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby, islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, case, cast, func, select

from regdesk.domain.patient import LATE_AFTER_DAYS, Patient
from regdesk.domain.report import Report, names_a_patient
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.domain.tumor_matching import TumorMatch
from regdesk.domain.wording import counted
from regdesk.services.review.browsing import PAGE_ROWS, PagedRows
from regdesk.storage import journal, results
from regdesk.storage.schema import answers, diagnoses, reports
from regdesk.storage.sqlite import database
from regdesk.storage.workspace import Workspace


class Listing(StrEnum):
    ALL = "All patients"
    SECOND_PRIMARY = "Possible second primary"
    LATE_METASTASIS = "Late metastasis"


_RESTS_ON = {Listing.SECOND_PRIMARY: TUMOR_GROUP, Listing.LATE_METASTASIS: METASTASIS}


@dataclass(frozen=True)
class PatientFilter:
    listing: Listing = Listing.ALL
    search: str = ""  # How the id begins.
    late_after_days: int = LATE_AFTER_DAYS


def patient_page(workspace: Workspace, wanted: PatientFilter, after: str | None) -> PagedRows[Patient]:
    with workspace.reading() as db:
        patients = list(islice(stream_patients(db, wanted, after or ""), PAGE_ROWS))
        return PagedRows(patients, patients[-1].patient_id if len(patients) == PAGE_ROWS else None)


def stream_patients(db: Connection, wanted: PatientFilter, after: str = "") -> Iterator[Patient]:
    """In order of id. The query only narrows the candidates; Patient says who is on a list."""
    tasks = {task.name: task for task in journal.tasks(db)}
    if wanted.listing in _RESTS_ON and _RESTS_ON[wanted.listing].name not in tasks:
        return
    ids = select(reports.c.patient_id).where(reports.c.patient_id > after).group_by(reports.c.patient_id)
    if wanted.listing is Listing.LATE_METASTASIS:
        ids = ids.where(_days_after_start() > wanted.late_after_days, _finding(tasks[METASTASIS.name]).is_not(None))
    elif wanted.listing is Listing.SECOND_PRIMARY:
        ids = ids.having(func.count(_finding(tasks[TUMOR_GROUP.name]).distinct()) > 1)
    if wanted.search:
        ids = ids.where(reports.c.patient_id.istartswith(wanted.search, autoescape=True))
    with db.execute(ids.order_by(reports.c.patient_id)) as found:
        patients = load_patients(db, filter(names_a_patient, found.scalars()))
        yield from (patient for patient in patients if _is_listed(patient, wanted))


def _finding(task: Task) -> ColumnElement[Any]:
    """What a report may have found; null if nothing. No audit, amendment or new model may take it off a list."""
    in_doubt = (answers.c.hold != "") | answers.c.coded_as.not_in(["", task.nothing_found or "", answers.c.likely])
    code = case(
        (in_doubt, cast(answers.c.report, Text)), (answers.c.likely != (task.nothing_found or ""), answers.c.likely)
    )
    return select(code).where(answers.c.report == reports.c.key, answers.c.task == task.name).scalar_subquery()


def _days_after_start() -> ColumnElement[Any]:
    """No fewer than a report's days after diagnosis."""
    other, patient = reports.alias(), reports.c.patient_id
    registry = select(diagnoses.c.diagnosed).where(diagnoses.c.patient_id == patient)
    first_report = select(func.min(other.c.collected)).where(other.c.patient_id == patient, other.c.collected > "")
    start = func.coalesce(registry.scalar_subquery(), first_report.scalar_subquery(), type_=Text)
    return database.most_days_between(start, reports.c.collected)


def _is_listed(patient: Patient, wanted: PatientFilter) -> bool:
    if wanted.listing is Listing.LATE_METASTASIS:
        return bool(patient.late_metastasis(wanted.late_after_days))
    return wanted.listing is Listing.ALL or patient.possible_second_primary


def load_patients(db: Connection, ids: Iterable[str]) -> Iterator[Patient]:
    tasks, remaining = journal.tasks(db), iter(ids)
    while batch := list(islice(remaining, PAGE_ROWS)):
        keys = (
            select(reports.c.key).where(reports.c.patient_id.in_(batch)).order_by(reports.c.patient_id, reports.c.key)
        )
        known = db.execute(select(diagnoses).where(diagnoses.c.patient_id.in_(batch)))
        dates = {row.patient_id: row.diagnosed for row in known}
        for patient_id, theirs in groupby(
            results.stream(db, db.scalars(keys).all()), lambda each: each.report.patient_id
        ):
            yield Patient.of(list(theirs), tasks, dates.get(patient_id, ""))


def report_ids(workspace: Workspace) -> list[Report]:
    """Every report, with nothing but what a join needs."""
    with workspace.reading() as db:
        return [
            Report("", *row) for row in db.execute(select(*reports.c["report_id", "patient_id", "collected", "lab"]))
        ]


def store_diagnoses(workspace: Workspace, joined_reports: Sequence[Report], joined: TumorMatch) -> int:
    """Keeps the earliest date of diagnosis that the file has for each matched patient. Gives their number."""
    dates = defaultdict(list)
    for report, tumors in zip(joined_reports, joined.tumors_of, strict=True):
        for tumor in tumors if report.patient else ():
            if tumor.diagnosed:
                dates[report.patient_id].append(tumor.diagnosed)
    with workspace.writing() as db:
        held = set(db.scalars(select(reports.c.patient_id).distinct()))  # One may have been erased meanwhile.
        if rows := [{"patient_id": each, "diagnosed": min(found)} for each, found in dates.items() if each in held]:
            db.execute(database.upsert(diagnoses), rows)
        journal.record(db, "diagnoses loaded", counted(len(rows), "patient"))
    return len(rows)
