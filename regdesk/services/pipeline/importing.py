"""Codes reports and stores them in a workspace, with an account of every row."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from regdesk.domain.errors import UserError
from regdesk.domain.import_record import ImportRecord, ImportState
from regdesk.domain.messages import ModelProblem
from regdesk.domain.progress import Progress
from regdesk.domain.report import Reject
from regdesk.domain.result import result_for_version
from regdesk.domain.task import task_signature
from regdesk.domain.wording import counted
from regdesk.inference.model import Model
from regdesk.intake.account import ReadAccount
from regdesk.intake.opening import Source
from regdesk.services.own_thresholds import own_thresholds
from regdesk.services.pipeline.concurrency import save_in_background
from regdesk.services.pipeline.predicting import PredictedReport, predict_reports
from regdesk.services.pipeline.reading import read_reports
from regdesk.services.pipeline.seen_in_workspace import SeenInWorkspace
from regdesk.storage.repositories import Repositories
from regdesk.storage.workspace import Workspace

_REPORTS_PER_COMMIT = 256
_Batch = dict[bytes, PredictedReport]  # By Report.identity.


def import_reports(
    workspace: Workspace,
    sources: Sequence[Source],
    model: Model,
    account: ReadAccount,
    progress: Progress,
    unattended: bool = False,
) -> ImportRecord:
    """Commits a few hundred reports at a time, with their account, so that review can go on meanwhile.

    If it is stopped, what was stored stays, and importing the same files again brings in the rest.
    `unattended` is as in `read_reports`.
    """
    seen = account.seen = SeenInWorkspace(workspace)
    key = _begin(workspace, sources, model)
    stored_by_others = 0  # Reports that another import stored while the model was reading them.

    def update_record(store: Repositories, state: ImportState) -> None:
        store.imports.update(key, state, account.duplicate + stored_by_others, account.rejects)

    def commit(batch: _Batch) -> float:
        nonlocal stored_by_others
        with workspace.writing() as store:
            stored_by_others += len(batch) - _store_batch(store, batch, model, key)
            update_record(store, ImportState.RUNNING)
        seen.committed(len(batch))
        return max(incoming.fraction_read for incoming, _ in batch.values())

    try:
        chunks = predict_reports(read_reports(sources, account, progress, unattended), model)
        save_in_background(_batches(chunks), commit, "Coding reports", progress)
    except BaseException:
        with suppress(UserError), workspace.writing() as store:  # On a full disk, the next opening marks it stopped.
            update_record(store, ImportState.STOPPED)
        raise
    with workspace.writing() as store:
        update_record(store, ImportState.FINISHED)
        (record,) = store.imports.history(1, through=key)
        account.new, account.duplicate, account.amended = record.new, record.duplicate, record.amended
        summary = f"Import {key}. {account.counts_in_words()}"
        store.log.record("import finished", summary, model=model.version, messages=account.located_notes())
    return record


def import_history(workspace: Workspace, limit: int = 50) -> list[ImportRecord]:
    """The latest imports, newest first."""
    with workspace.reading() as store:
        return store.imports.history(limit)


def rejects_of(workspace: Workspace, import_key: int) -> list[Reject]:
    with workspace.reading() as store:
        return store.imports.rejects(import_key)


def _begin(workspace: Workspace, sources: Sequence[Source], model: Model) -> int:
    """Records the start of an import, and returns its key."""
    with workspace.writing() as store:
        _adopt_tasks(store, model)
        store.settings.add_extra_headers(header for source in sources for header in source.extra_headers)
        return store.imports.begin(files=len({source.path for source in sources}))


def _adopt_tasks(store: Repositories, model: Model) -> None:
    """All reports of a workspace answer the same tasks, so only an empty one can take other tasks from an import."""
    if task_signature(store.settings.tasks()) != task_signature(model.tasks) and store.reports.last_key():
        raise UserError(ModelProblem.OTHER_TASKS())
    store.settings.set_tasks(model.tasks)


def _batches(chunks: Iterable[list[PredictedReport]]) -> Iterator[_Batch]:
    """No report comes twice in a batch, so each version is stored before the next is compared with it."""
    batch: _Batch = {}
    for predicted in (each for chunk in chunks for each in chunk):
        identity = predicted[0].report.identity
        if identity in batch or len(batch) == _REPORTS_PER_COMMIT:
            yield batch
            batch = {}
        batch[identity] = predicted
    if batch:
        yield batch


def _store_batch(store: Repositories, batch: _Batch, model: Model, import_key: int) -> int:
    """Returns how many reports it stored.

    Others may have imported, erased or activated since these were read, so it is here that each is found to be new,
    an amendment or a duplicate.
    """
    _adopt_tasks(store, model)
    known = store.reports.known_versions(list(batch))
    duplicates = {identity for identity, _, version in known if version == batch[identity][0].report.version}
    keys = {identity: key for identity, key, _ in known}
    earlier = {result.key: result for result in store.reports.load(list(keys.values()))}
    thresholds = own_thresholds(store).get(model.version, {})

    results, embeddings = [], []
    for identity, (incoming, output) in batch.items():
        if identity not in duplicates:
            predictions = {
                task.name: output.predictions[task.name].with_threshold(task, thresholds.get(task.name))
                for task in model.tasks
            }
            before = earlier[keys[identity]] if identity in keys else None
            results.append(result_for_version(incoming.report, predictions, model.version, before))
            embeddings.append(output.embeddings)
    if not results:
        return 0

    summary = f"Import {import_key}: {counted(len(results), 'report')} stored"
    entry = store.log.record("imported", summary, model=model.version)
    store.settings.set_latest_model(model.version)
    stored = store.reports.add_versions(results, import_key, entry)
    store.embeddings.save(zip((result.key for result in stored), embeddings, strict=True))
    amended = [result for result in stored if result.versions > 1]
    for result in amended:
        store.log.record("amended", f"Version {result.versions}.", result.key, model.version, result.reasons)
    store.reports.update_shared_accessions((result.report for result in stored if result.versions == 1), entry)
    store.imports.count_stored(import_key, new=len(stored) - len(amended), amended=len(amended))
    return len(stored)
