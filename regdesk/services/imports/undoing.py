"""Undoes an import whole: its new reports go, and those that it amended return to their earlier versions."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from regdesk.domain.errors import UserError
from regdesk.domain.import_record import ImportState
from regdesk.domain.messages import ImportProblem
from regdesk.domain.progress import Progress, silent
from regdesk.domain.result import Result
from regdesk.domain.versions.replay import replayed_result, without_versions
from regdesk.domain.withdrawal import WithdrawalCause
from regdesk.domain.wording import counted
from regdesk.inference.model import Model
from regdesk.services.own_thresholds import own_thresholds, with_own_thresholds
from regdesk.services.version_changes import follow_new_versions
from regdesk.storage.repositories import Repositories
from regdesk.storage.repositories.base import key_batches
from regdesk.storage.workspace import Workspace


@dataclass(frozen=True)
class LostWork:
    """A decision or a note that would go with an import."""

    report: Result
    task: str  # Empty for a note.
    content: str  # The code, or the note's text.
    user: str
    at: datetime


@dataclass(frozen=True)
class UndoPlan:
    """What undoing an import would do."""

    import_key: int
    removed: Sequence[int]  # The keys of the reports that would go.
    reverted: Mapping[
        int, Collection[int]
    ]  # By the key of each other report, those of the versions that it would lose.
    handed_over: Mapping[int, int]  # By the key of each version that stays, the other import that brought it too.
    lost: Sequence[LostWork]

    def summary(self) -> str:
        words = f"This removes {counted(len(self.removed), 'report')}"
        words += f", and takes back the new versions of {len(self.reverted):,} more." if self.reverted else "."
        if self.handed_over:
            words += f" Another import has brought {len(self.handed_over):,} of its reports too, and those stay."
        if not self.lost:
            return f"{words} No decision or note goes with it."
        return f"{words} Decisions and notes that go with it, for good: {len(self.lost):,}."


def plan_undo(workspace: Workspace, import_key: int) -> UndoPlan:
    with workspace.reading() as store:
        return _plan(store, import_key)


def undo_import(workspace: Workspace, seen: UndoPlan, model: Model, progress: Progress = silent) -> UndoPlan:
    """Does it all or nothing. It refuses if work would be lost that the plan which the user has `seen` does not list.

    `model` is the workspace's, and reads the versions that come back.
    """
    with workspace.writing() as store:
        plan = _plan(store, seen.import_key)
        if not _work(plan) <= _work(seen):
            raise UserError(ImportProblem.WORK_SINCE_LISTED())
        summary = f"Import {plan.import_key}. Reports removed: {len(plan.removed):,}. Reverted: {len(plan.reverted):,}."
        entry = store.log.record("import undone", f"{summary} Decisions and notes removed: {len(plan.lost):,}.")
        for done, batch in enumerate(batches := list(key_batches(plan.removed))):
            progress("Removing the reports", done / len(batches))
            _remove(store, batch, entry)
        for done, batch in enumerate(batches := list(key_batches(plan.reverted))):
            progress("Bringing earlier versions back", done / len(batches))
            _revert(store, {key: plan.reverted[key] for key in batch}, model, entry)
        _take_back_details(store, plan.import_key, entry)
        store.imports.mark_undone(plan.import_key, plan.handed_over)
    return plan


def _work(plan: UndoPlan) -> set[tuple[object, ...]]:
    return {(each.report.key, each.task, each.content, each.at) for each in plan.lost}


def _plan(store: Repositories, import_key: int) -> UndoPlan:
    record = next((each for each in store.imports.history(1, through=import_key) if each.key == import_key), None)
    if not record or record.state in (ImportState.UNDONE, ImportState.RUNNING):
        raise UserError(ImportProblem.NOT_UNDOABLE() if record else ImportProblem.NO_SUCH_IMPORT())
    handed_over, leaving = store.imports.repeated_by_others(import_key), defaultdict(set)
    for version, report in store.versions.of_import(import_key).items():
        if version not in handed_over:
            leaving[report].add(version)
    counts = store.versions.counts(leaving)
    removed = sorted(key for key, versions in leaving.items() if len(versions) == counts[key])
    decisions = [each for each in store.decisions.standing(leaving) if each.version in leaving[each.report]]
    work = [(each.report, each.task, each.decision.code, each.decision.user, each.decision.at) for each in decisions]
    work += [(key, "", text, user, at) for key, user, at, text in store.decisions.notes(removed)]
    results = {each.key: each for each in store.reports.stream(sorted({each[0] for each in work}))}
    lost = [LostWork(results[key], task, content, user, at) for key, task, content, user, at in work]
    lost.sort(key=lambda each: (each.report.key, each.at))
    reverted = {key: versions for key, versions in leaving.items() if len(versions) < counts[key]}
    return UndoPlan(import_key, removed, reverted, handed_over, lost)


def _remove(store: Repositories, keys: Sequence[int], entry: int) -> None:
    patients, accession_keys = store.patient_links.patients_of(keys), store.reports.accession_keys(keys)
    removed = {each.key: each.report for each in store.reports.load(keys)}
    store.withdrawals.add(removed, WithdrawalCause.IMPORT_UNDONE, entry)
    store.reports.delete(keys)
    store.patients.refresh(set(patients.values()))
    store.reports.update_shared_accessions(accession_keys, entry)


def _take_back_details(store: Repositories, import_key: int, entry: int) -> None:
    """Empties the names and other details that the import's duplicates had filled in."""
    for keys in key_batches(store.versions.completed_by(import_key)):
        before = store.versions.load(keys)
        store.versions.take_back_completions(import_key, keys)
        now = store.versions.load(keys)
        follow_new_versions(store, {key: (before[key].current.report, now[key].current.report) for key in keys}, entry)


def _revert(store: Repositories, leaving: Mapping[int, Collection[int]], model: Model, entry: int) -> None:
    before, results = store.versions.load(leaving), {each.key: each for each in store.reports.load(list(leaving))}
    histories = {key: without_versions(known, leaving[key]) for key, known in before.items()}
    texts = list({step.version.report.text_for_model for steps, _ in histories.values() for step in steps})
    thresholds = own_thresholds(store).get(model.version, {})
    predictions = {
        text: with_own_thresholds(output.predictions, model.tasks, thresholds)
        for text, output in zip(texts, model.predict(texts), strict=True)
    }
    for key, (steps, known) in histories.items():
        store.decisions.delete_on_versions(key, leaving[key])
        store.versions.rewrite(known)
        result = results[key]
        if known.current != before[key].current:
            read = {each.key: each.report.text for each in before[key].versions}
            decisions = [(each.version, each.task, each.decision) for each in store.decisions.standing([key])]
            result = replace(replayed_result(steps, predictions, model.version, model.tasks, decisions, read), key=key)
            store.staged_answers.forget(key)
        store.answers.save([result], entry)
    changes = {key: (before[key].current.report, known.current.report) for key, (_, known) in histories.items()}
    follow_new_versions(store, changes, entry)
