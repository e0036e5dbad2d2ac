"""Codes reports and stores them in a workspace, with an account of every row."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from regdesk.domain.errors import UserError
from regdesk.domain.import_record import ImportRecord, ImportState
from regdesk.domain.messages import ModelProblem
from regdesk.domain.progress import Progress
from regdesk.domain.report import Reject
from regdesk.domain.task import task_signature
from regdesk.domain.versions.history import Version
from regdesk.inference.model import Model, ModelOutput
from regdesk.intake.account import ReadAccount
from regdesk.intake.opening import Source
from regdesk.services.patients.erased import ErasedBefore, share_marks
from regdesk.services.pipeline.concurrency import chunks, predict_in_threads, save_in_background
from regdesk.services.pipeline.earlier_readings import matched_to_earlier_readings
from regdesk.services.pipeline.placing import ReadReport
from regdesk.services.pipeline.reading import read_sources
from regdesk.services.pipeline.storing import CodedReport, ReportStorer
from regdesk.storage.repositories import Repositories
from regdesk.storage.workspace import Workspace


def import_reports(
    workspace: Workspace,
    sources: Sequence[Source],
    model: Model,
    account: ReadAccount,
    progress: Progress,
    unattended: bool = False,
    readmit_erased: bool = False,
) -> ImportRecord:
    """Commits a few hundred reports at a time, with their account, so that review can go on meanwhile.

    If it is stopped, what was stored stays, and importing the same files again brings in the rest.
    `unattended` is as in `read_sources`. Reports and patients that were erased are rejected, unless `readmit_erased`.
    """
    key = _begin(workspace, sources, model)
    storer = ReportStorer(key, model, account, ErasedBefore(workspace, readmit_erased))

    def update_record(store: Repositories, state: ImportState) -> None:
        store.imports.update(key, state, account.duplicate, account.rejects)

    def commit(batch: Sequence[CodedReport]) -> float:
        with workspace.writing() as store:
            _adopt_tasks(store, model)
            storer.store(store, batch)
            update_record(store, ImportState.RUNNING)
        return batch[-1][0].fraction_read

    try:
        contents = {each.content_key for each in sources if each.path.is_file()}  # Before a file can be replaced.
        reports = _as_stored_before(workspace, read_sources(sources, account, unattended))
        coded = predict_in_threads(reports, partial(_predict_unknown, workspace, model))
        save_in_background(coded, commit, "Coding reports", progress)
        with workspace.reading() as store:
            held_back = storer.placer.release(partial(_was_seen, store))
        for chunk in chunks(held_back):
            commit([(each, None) for each in chunk])
    except BaseException:
        with suppress(UserError), workspace.writing() as store:  # On a full disk, the next opening marks it stopped.
            update_record(store, ImportState.STOPPED)
        raise
    with workspace.writing() as store:
        update_record(store, ImportState.FINISHED)
        store.imports.add_files(key, contents)
        (record,) = store.imports.history(1, through=key)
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
        share_marks(workspace, store)
        store.settings.add_extra_headers(header for source in sources for header in source.extra_headers)
        return store.imports.begin(files=len({source.path for source in sources}))


def _adopt_tasks(store: Repositories, model: Model) -> None:
    """All reports of a workspace answer the same tasks, so only an empty one can take other tasks from an import."""
    if task_signature(store.settings.tasks()) != task_signature(model.tasks) and store.reports.last_key():
        raise UserError(ModelProblem.OTHER_TASKS())
    store.settings.set_tasks(model.tasks)


def _as_stored_before(workspace: Workspace, reports: Iterable[ReadReport]) -> Iterator[ReadReport]:
    """The reports, matched to what an earlier release stored from the same files, if it stored any."""
    with workspace.reading() as store:
        last_version = store.settings.last_earlier_reading()
    if not last_version:
        yield from reports
        return
    for chunk in chunks(reports):
        matched = matched_to_earlier_readings(workspace, [each.report for each in chunk], last_version)
        yield from (replace(each, report=report) for each, report in zip(chunk, matched, strict=True))


def _predict_unknown(workspace: Workspace, model: Model, chunk: list[ReadReport]) -> list[ModelOutput | None]:
    """The model need not read what looks like a duplicate."""
    reports = [each.report for each in chunk]
    with workspace.reading() as store:
        stored = store.versions.digests(reports)
    unknown = [at for at, each in enumerate(reports) if not stored or (each.identity, each.version) not in stored]
    outputs = model.predict([reports[at].text_for_model for at in unknown]) if unknown else []
    return list(map(dict(zip(unknown, outputs, strict=True)).get, range(len(chunk))))


def _was_seen(store: Repositories, read: ReadReport, version: Version) -> bool:
    """Whether its file was imported before. Earlier formats kept only the name of a version's file."""
    if version.key <= store.settings.last_version_of_unknown_file() and version.report.file == read.report.file:
        return True
    return store.imports.has_read(read.source.content_key)
