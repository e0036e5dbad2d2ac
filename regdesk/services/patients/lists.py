"""The lists of patients, and the registry's dates of diagnosis that the late metastasis list counts from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

from regdesk.domain.patient import LATE_AFTER_DAYS, Patient
from regdesk.domain.registry.tumor_matching import TumorMatch
from regdesk.domain.report import Report, names_a_patient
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
    search: str = ""  # How the id begins.
    late_after_days: int = LATE_AFTER_DAYS


def patient_page(workspace: Workspace, wanted: PatientFilter, after: str | None) -> PagedRows[Patient]:
    with workspace.reading() as store:
        patients = list(islice(stream_patients(store, wanted, after or ""), PAGE_ROWS))
        return PagedRows(patients, patients[-1].patient_id if len(patients) == PAGE_ROWS else None)


def stream_patients(store: Repositories, wanted: PatientFilter, after: str = "") -> Iterator[Patient]:
    """The patients on a list, in order of id. A list is empty if the model lacks the task that it rests on."""
    tasks = {task.name: task for task in store.settings.tasks()}
    if wanted.listing is PatientList.ALL:
        ids = store.patients.ids(after, wanted.search)
    elif wanted.listing is PatientList.SECOND_PRIMARY and TUMOR_GROUP.name in tasks:
        ids = store.patients.ids(after, wanted.search, several_findings=tasks[TUMOR_GROUP.name])
    elif wanted.listing is PatientList.LATE_METASTASIS and METASTASIS.name in tasks:
        ids = store.patients.ids(after, wanted.search, late_finding=(tasks[METASTASIS.name], wanted.late_after_days))
    else:
        return
    with closing(ids):
        yield from (each for each in store.patients.load(filter(names_a_patient, ids)) if _is_listed(each, wanted))


def _is_listed(patient: Patient, wanted: PatientFilter) -> bool:
    if wanted.listing is PatientList.LATE_METASTASIS:
        return bool(patient.late_metastasis(wanted.late_after_days))
    return wanted.listing is PatientList.ALL or patient.possible_second_primary


def report_ids(workspace: Workspace) -> list[Report]:
    """Every report, with only what matching it to the registry's tumors needs."""
    with workspace.reading() as store:
        return store.reports.all_ids()


def store_diagnoses(workspace: Workspace, reports: Sequence[Report], match: TumorMatch) -> int:
    """Stores the earliest date of diagnosis among each matched patient's tumors. Returns the number of patients."""
    dates = defaultdict(list)
    for report, tumors in zip(reports, match.tumors_of, strict=True):
        for tumor in tumors if report.patient else ():
            if tumor.diagnosed:
                dates[report.patient_id].append(tumor.diagnosed)
    with workspace.writing() as store:
        stored = store.patients.set_diagnosed({patient_id: min(theirs) for patient_id, theirs in dates.items()})
        store.log.record("diagnoses loaded", counted(stored, "patient"))
    return stored
