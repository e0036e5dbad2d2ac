"""A person's decisions on who is who: merging two patients, splitting one, keeping two apart, and undoing these."""

from collections.abc import Collection, Sequence

from regdesk.domain.errors import UserError
from regdesk.domain.identity.changes import ChangeKind, PatientChange
from regdesk.domain.identity.doubts import Doubt
from regdesk.domain.messages import PatientProblem, WorkspaceProblem
from regdesk.domain.result import Result
from regdesk.domain.wording import counted
from regdesk.services.paging import PAGE_ROWS, PagedRows
from regdesk.storage.repositories import Repositories
from regdesk.storage.workspace import Workspace

_REPORTS_COMPARED = 50


def count_doubts(workspace: Workspace) -> int:
    with workspace.reading() as store:
        return store.patients.count_doubts()


def doubt_page(workspace: Workspace, after: int | None) -> PagedRows[Doubt]:
    """The pairs of patients that wait for a person, the likeliest to be one first."""
    with workspace.reading() as store:
        rows = store.patients.doubts(after or 0, PAGE_ROWS)
    return PagedRows(rows, (after or 0) + PAGE_ROWS if len(rows) == PAGE_ROWS else None)


def change_page(workspace: Workspace, after: int | None) -> PagedRows[PatientChange]:
    """The decisions that stand, the latest first."""
    with workspace.reading() as store:
        rows = store.patient_changes.standing(after or 0, PAGE_ROWS)
    return PagedRows(rows, (after or 0) + PAGE_ROWS if len(rows) == PAGE_ROWS else None)


def latest_reports_of(workspace: Workspace, patients: Sequence[int]) -> list[list[Result]]:
    """For each of these patients, the latest reports with their text, to compare them by."""
    with workspace.reading() as store:
        keys = [store.patient_lists.report_keys(each, _REPORTS_COMPARED) for each in patients]
        return [store.reports.load(each, text=True) for each in keys]


def merge(workspace: Workspace, one: int, other: int) -> int:
    """Makes two patients one, under the lower number. Like the others, it returns the entry that `undo` takes."""
    with workspace.writing() as store:
        target, source = _two_patients(store, one, other)
        keys = store.patient_lists.report_keys(source)
        summary = f"Patient {source} into patient {target}, with {counted(len(keys), 'report')}"
        entry = store.log.record("patients merged", summary)
        store.patient_changes.record(entry, ChangeKind.MERGED, source, target, keys)
        return entry


def keep_apart(workspace: Workspace, one: int, other: int) -> int:
    """Records that these are two people, so that they are not offered again."""
    with workspace.writing() as store:
        first, second = _two_patients(store, one, other)
        entry = store.log.record("patients kept apart", f"Patients {first} and {second}")
        store.patient_changes.record(entry, ChangeKind.KEPT_APART, first, second, ())
        return entry


def split(workspace: Workspace, report_keys: Collection[int]) -> int:
    """Gives these reports, which must be some but not all of one patient's, to a new patient."""
    with workspace.writing() as store:
        owners = store.patient_links.patients_of(report_keys)
        if len(set(owners.values())) != 1 or len(owners) != len(set(report_keys)):
            raise UserError(PatientProblem.NOT_ONE_PATIENTS_REPORTS())
        source = owners[next(iter(owners))]
        if len(store.patient_lists.report_keys(source)) == len(owners):
            raise UserError(PatientProblem.NOTHING_LEFT())
        (target,) = store.patients.create(1)
        summary = f"{counted(len(owners), 'report')} of patient {source} to a new patient {target}"
        entry = store.log.record("patient split", summary)
        store.patient_changes.record(entry, ChangeKind.SPLIT, source, target, owners)
        return entry


def described_alike(results: Sequence[Result], chosen: Result) -> list[int]:
    """The keys of the reports that most likely go with `chosen` in a split of the patient who has these `results`.

    They are those that describe the patient as it does, unless all do.
    """
    alike = [each.key for each in results if each.report.person == chosen.report.person]
    return alike if len(alike) < len(results) else [chosen.key]


def undo(workspace: Workspace, entry: int | None = None) -> ChangeKind:
    """Takes back the decision with this log entry or, with none, the latest that stands."""
    with workspace.writing() as store:
        if entry is None and not (entry := next((each.entry for each in store.patient_changes.standing(0, 1)), None)):
            raise UserError(PatientProblem.NOTHING_TO_UNDO())
        undoing = store.log.record("patient decision undone", f"Entry {entry}")
        if not (kind := store.patient_changes.undo(entry, undoing)):
            raise UserError(PatientProblem.CANNOT_UNDO_YET())
        return kind


def _two_patients(store: Repositories, one: int, other: int) -> list[int]:
    if one == other:
        raise UserError(PatientProblem.SAME_PATIENT())
    if len(store.patients.load([one, other])) < 2:
        raise UserError(WorkspaceProblem.NO_SUCH_PATIENT())
    return sorted((one, other))
