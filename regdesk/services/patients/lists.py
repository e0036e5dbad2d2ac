"""The lists of patients, and the registry's dates of diagnosis that the late metastasis list counts from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

from regdesk.domain.errors import UserError
from regdesk.domain.identity.ids import PatientId
from regdesk.domain.identity.person import PatientRecord, Person
from regdesk.domain.messages import WorkspaceProblem
from regdesk.domain.patient import LATE_AFTER_DAYS, Patient
from regdesk.domain.registry.tumor_matching import TumorMatch
from regdesk.domain.report import Report
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.domain.wording import counted
from regdesk.services.paging import PAGE_ROWS, PagedRows
from regdesk.storage.repositories import Repositories
from regdesk.storage.workspace import Workspace


class PatientList(StrEnum):
    ALL = "All patients"
    SECOND_PRIMARY = "Possible second primary"
    LATE_METASTASIS = "Late metastasis"


@dataclass(frozen=True)
class PatientFilter:
    listing: PatientList = PatientList.ALL
    search: str = ""  # How an id, a name or the birth date begins.
    late_after_days: int = LATE_AFTER_DAYS


def patient_page(workspace: Workspace, wanted: PatientFilter, after: int | None) -> PagedRows[Patient]:
    with workspace.reading() as store:
        patients = list(islice(stream_patients(store, wanted, after or 0), PAGE_ROWS))
        return PagedRows(patients, patients[-1].record.key if len(patients) == PAGE_ROWS else None)


def stream_patients(store: Repositories, wanted: PatientFilter, after: int = 0) -> Iterator[Patient]:
    """The patients on a list, in order of id. A list is empty if the model lacks the task that it rests on."""
    tasks = {task.name: task for task in store.settings.tasks()}
    if wanted.listing is PatientList.ALL:
        keys = store.patient_lists.in_order(after, wanted.search)
    elif wanted.listing is PatientList.SECOND_PRIMARY and TUMOR_GROUP.name in tasks:
        keys = store.patient_lists.in_order(after, wanted.search, several_findings=tasks[TUMOR_GROUP.name])
    elif wanted.listing is PatientList.LATE_METASTASIS and METASTASIS.name in tasks:
        keys = store.patient_lists.in_order(
            after, wanted.search, late_finding=(tasks[METASTASIS.name], wanted.late_after_days)
        )
    else:
        return
    with closing(keys):
        yield from (each for each in store.patient_lists.load(keys) if _is_listed(each, wanted))


def _is_listed(patient: Patient, wanted: PatientFilter) -> bool:
    if wanted.listing is PatientList.LATE_METASTASIS:
        return bool(patient.late_metastasis(wanted.late_after_days))
    return wanted.listing is PatientList.ALL or patient.possible_second_primary


def find_patients(workspace: Workspace, patient_id: str) -> list[PatientRecord]:
    """The patients who have this id, however it is spelled."""
    with workspace.reading() as store:
        return list(store.patient_links.index_for([Person((PatientId(patient_id),))]).records.values())


def count_reports_of(workspace: Workspace, patient: int) -> int:
    """Raises UserError if there is no such patient."""
    with workspace.reading() as store:
        if keys := store.patient_lists.report_keys(patient):
            return len(keys)
    raise UserError(WorkspaceProblem.NO_SUCH_PATIENT())


def report_ids(workspace: Workspace) -> dict[int, Report]:
    """By key, every report, with only what matching it to the registry's tumors needs."""
    with workspace.reading() as store:
        return store.reports.all_ids()


def store_diagnoses(workspace: Workspace, report_keys: Sequence[int], match: TumorMatch) -> int:
    """Stores the earliest date of diagnosis among each matched patient's tumors. Returns the number of patients.

    A tumor whose id two patients have could be either's, so it gives neither a date.
    """
    with workspace.writing() as store:
        patients, owners = store.patient_links.patients_of(report_keys), defaultdict(set)
        for key, tumors in zip(report_keys, match.tumors_of, strict=True):
            for tumor in tumors if key in patients else ():
                owners[tumor.place, tumor.diagnosed].add(patients[key])
        dates: dict[int, str] = {}
        for (_, diagnosed), (patient, *others) in owners.items():
            if diagnosed and not others:
                dates[patient] = min(dates.get(patient, diagnosed), diagnosed)
        store.patient_lists.set_diagnosed(dates)
        store.log.record("diagnoses loaded", counted(len(dates), "patient"))
    return len(dates)
