"""Erases a patient, or one report, from a workspace."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.filter import Filter
from regdesk.domain.identity.ids import id_key
from regdesk.domain.identity.names import name_words
from regdesk.domain.identity.person import PatientRecord
from regdesk.domain.messages import DecisionProblem, WorkspaceProblem
from regdesk.domain.progress import Progress, silent
from regdesk.domain.report import KEY_BYTES, Report
from regdesk.domain.withdrawal import WithdrawalCause
from regdesk.services.patients.erased import ErasedBefore, marks_for, share_marks
from regdesk.storage.location import forget_checkpoints
from regdesk.storage.repositories import Repositories
from regdesk.storage.repositories.base import key_batches
from regdesk.storage.workspace import Workspace


@dataclass(frozen=True)
class ErasureSummary:
    reports: int
    backups: list[tuple[datetime, Path]]  # Those that still hold what was erased.
    restored: bool = False  # It came with a restore, so that one's source and its backups may hold it too.
    rewritten: bool = True  # If not, encrypted fragments can stay in unused parts of the file.

    def remaining_copies(self) -> list[str]:
        """Lines that say where copies may be left."""
        lines = [
            "These backups still hold what was erased:"
            if self.backups
            else "No backup made here holds what was erased."
        ]
        lines += [f"{made_at:%Y-%m-%d %H:%M}  {path}" for made_at, path in self.backups]
        if self.restored:
            lines.append("The workspace that this one was restored from, and its later backups, may hold it too.")
        if not self.rewritten:
            lines.append(
                "Rewriting the workspace's file was cancelled, or the file was busy or the disk too full. "
                "Encrypted fragments can stay in its unused parts until the next erasure."
            )
        return lines


def erase_patient(workspace: Workspace, key: int, progress: Progress = silent) -> ErasureSummary:
    """Deletes the patient's record, reports, answers, decisions, notes and provenance. The log names nobody, and stays.

    Cancelling leaves the patient whole until the file is being rewritten. From then on, it stops only the rewriting.
    """

    def choose(store: Repositories) -> Sequence[int]:
        if not (keys := store.patient_lists.report_keys(key)):
            raise UserError(WorkspaceProblem.NO_SUCH_PATIENT())
        _remember(workspace, store, keys, store.patients.load([key])[key])
        return keys

    return _erase(workspace, choose, "patient erased", progress)


def erase_report(workspace: Workspace, key: int, progress: Progress = silent) -> ErasureSummary:
    """As `erase_patient`, for one report. Its patient's later reports are not kept out."""

    def choose(store: Repositories) -> Sequence[int]:
        if not store.reports.load([key]):
            raise UserError(DecisionProblem.REPORT_ERASED())
        _remember(workspace, store, [key], None)
        return [key]

    return _erase(workspace, choose, "report erased", progress)


def erase_from_models(workspace: Workspace, patient_id: str, progress: Progress = silent) -> ErasureSummary:
    """For a patient who has no report here, but whom the provenance of a model names."""

    def choose(store: Repositories) -> Sequence[int]:
        if not store.provenance.spellings({id_key(patient_id)}):
            raise UserError(WorkspaceProblem.NO_SUCH_PATIENT())
        return []

    return _erase(workspace, choose, "patient erased", progress, [patient_id])


def erased_since_backup(workspace: Workspace) -> dict[int, set[bytes]]:
    """For a workspace that was just restored: by the key of each report that this PC knows as erased, its erasures."""
    with workspace.writing() as store:
        in_backup = store.erasures.marks()
        share_marks(workspace, store)
        is_news = store.erasures.marks() != in_backup
    erased, found = ErasedBefore(workspace), {}
    with workspace.reading() as store:
        keys = store.report_lists.keys(Filter()) if is_news and erased.load(store) else []
        for batch in key_batches(keys):
            identities = store.versions.identities(batch)
            for result in store.reports.load(batch):
                if erasures := erased.of_report(identities[result.key], result.report):
                    found[result.key] = erasures
    return found


def erase_again(workspace: Workspace, keys: Collection[int], progress: Progress = silent) -> ErasureSummary:
    """Erases the reports that `erased_since_backup` found."""
    return _erase(workspace, lambda _: list(keys), "erased again after a restore", progress)


def readmit(workspace: Workspace, erasures: Iterable[set[bytes]]) -> None:
    """Keeps the reports that `erased_since_backup` found, and forgets their erasures."""
    with workspace.writing() as store:
        share_marks(workspace, store, set[bytes]().union(*erasures))
        store.log.record("erased reports readmitted")


def _remember(workspace: Workspace, store: Repositories, keys: Sequence[int], patient: PatientRecord | None) -> None:
    identities = store.versions.identities(keys)
    versions = [
        (identities[key][:KEY_BYTES] + version.report.patient_key, version.report)
        for key, known in store.versions.load(keys).items()
        for version in known.versions
    ]
    store.erasures.add(marks_for(workspace, versions, patient.people if patient else ()))


def _erase(
    workspace: Workspace,
    choose: Callable[[Repositories], Sequence[int]],
    event: str,
    progress: Progress,
    more_ids: Sequence[str] = (),
) -> ErasureSummary:
    with workspace.writing() as store:
        keys = sorted(choose(store))
        entry = store.log.record(event, f"Report entries {', '.join(map(str, keys)) or 'none'}")
        first_trained_on = _delete(store, keys, more_ids, entry, lambda: progress("Erasing", 0.1))
        progress("Erasing", 0.2)
        forget_checkpoints(workspace.folder)
        share_marks(workspace, store)
        backups = store.backups.made_since(min(keys, default=None), first_trained_on)
        restored_through = store.settings.restored_through()
    rewritten = workspace.overwrite_deleted_data(lambda: progress("Erased. Rewriting the workspace's file", 0.3))
    restored = restored_through is not None and restored_through >= min(keys, default=0)
    return ErasureSummary(len(keys), backups, restored, rewritten)


def _delete(
    store: Repositories, keys: Sequence[int], more_ids: Sequence[str], entry: int, check_cancelled: Callable[[], object]
) -> datetime | None:
    """Returns when the first model that names one of the patients who are now gone was stored, if there is any."""
    results = list(store.reports.stream(keys))
    erased = {result.key: result.report for result in results}
    patients = {result.patient.key: result.patient for result in results if result.patient}
    words, accession_keys = store.reports.searched_words(keys), store.reports.accession_keys(keys)
    store.imports.count_erased(keys)
    store.withdrawals.add(erased, WithdrawalCause.ERASED, entry)
    store.reports.delete(keys)
    store.patients.refresh(patients)
    store.reports.update_shared_accessions(accession_keys, entry)

    gone = [patients[key] for key in patients.keys() - store.patients.load(patients).keys()]
    spellings = {each.value for record in gone for person in record.people for each in person.ids} | {*more_ids}
    store.withdrawals.erase_ids(keys, sorted(spellings))
    for record in gone:
        store.versions.forget_patient(record)
    for report in erased.values():
        store.provenance.erase_report(report.report_id, report.patient_id)
    trained_on = [store.provenance.erase(each) for each in store.provenance.spellings(set(map(id_key, spellings)))]
    # Files are often named after a patient or an accession, and a reject keeps its file's name.
    store.imports.erase_file_names(_names_any(erased.values(), gone))
    store.reports.forget_words(words, check_cancelled)
    return min(filter(None, trained_on), default=None)


def _names_any(reports: Iterable[Report], patients: Sequence[PatientRecord]) -> Callable[[str], bool]:
    """Tells whether a file's name holds a word of their names, or an id that is no part of a longer number."""
    ids = {report.accession for report in reports} | {each for record in patients for each in record.ids}
    patterns = [rf"(?<!\d)0*{re.escape(each.lstrip('0'))}(?!\d)" for each in ids if each]
    names = {
        word for record in patients for person in record.people for word in name_words(person.name) if len(word) > 2
    }
    return lambda file: any(re.search(each, file, re.I) for each in patterns) or bool(names & {*name_words(file)})
