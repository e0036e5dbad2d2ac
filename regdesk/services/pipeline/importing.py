"""Stores and codes reports in a workspace, with an account of every row."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, insert, select, update

from regdesk.domain.errors import UserError
from regdesk.domain.messages import ModelProblem, joined_text
from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import Progress
from regdesk.domain.report import Reject
from regdesk.domain.result import result_for_version
from regdesk.domain.task import Task
from regdesk.domain.wording import counted
from regdesk.inference.model import Model, ModelOutput
from regdesk.intake.account import ReadAccount
from regdesk.intake.opening import Source
from regdesk.services.pipeline.classify import predicted
from regdesk.services.pipeline.concurrency import store_meanwhile
from regdesk.services.pipeline.reading import IncomingReport, read_reports
from regdesk.storage import arrivals, journal, selection
from regdesk.storage.ledger import StoredLedger
from regdesk.storage.message_json import encode, from_dict
from regdesk.storage.schema import imports, rejects, versions
from regdesk.storage.sqlite import database
from regdesk.storage.workspace import FINISHED, RUNNING, STOPPED, Workspace

EXTRA_HEADERS = "extra_headers"
_REPORTS_PER_COMMIT = 256
_Coded = tuple[IncomingReport, ModelOutput]


@dataclass(frozen=True)
class ImportRecord:
    key: int
    at: datetime
    user: str
    files: int
    state: str
    new: int
    duplicate: int
    amended: int
    rejected: int
    erased: int  # Of the new and amended, since.
    first_file: str = ""
    waiting: int = 0

    @property
    def read(self) -> int:
        return self.new + self.duplicate + self.amended + self.rejected


def import_reports(
    workspace: Workspace, sources: Sequence[Source], model: Model, account: ReadAccount, progress: Progress
) -> ImportRecord:
    """Commits a few hundred reports at a time, with their account, so that review can go on meanwhile.

    If it is stopped, what was stored stays, and importing the same files again brings in the rest.
    """
    ledger = account.ledger = StoredLedger(workspace)
    key = _begin(workspace, sources, model)

    def commit(batch: list[_Coded]) -> float:
        with workspace.writing() as db:
            _store(db, batch, model, account, key)
            _account(db, key, account, RUNNING)
        ledger.stored(len(batch))
        return batch[-1][0].fraction_read

    try:
        coded = predicted(read_reports(sources, account, progress), model)
        store_meanwhile(_batches(coded), commit, "Coding reports", progress)
    except BaseException:
        with suppress(UserError), workspace.writing() as db:  # On a full disk, the next opening settles it.
            _account(db, key, account, STOPPED)
        raise
    with workspace.writing() as db:
        _account(db, key, account, FINISHED)
        journal.record(db, "import finished", f"Import {key}. {account.summary()}", model=model.version)
        return _history(db, limit=1)[0]


def import_history(workspace: Workspace, limit: int = 50) -> list[ImportRecord]:
    with workspace.reading() as db:
        return _history(db, limit)


def rejects_of(workspace: Workspace, import_key: int) -> list[Reject]:
    with workspace.reading() as db:
        query = select(*rejects.c["file", "place", "reason"]).where(rejects.c.import_key == import_key)
        return [Reject(a, b, from_dict(json.loads(c))) for a, b, c in db.execute(query.order_by(rejects.c.key))]


def _begin(workspace: Workspace, sources: Sequence[Source], model: Model) -> int:
    with workspace.writing() as db:
        if journal.last_report(db) and task_signature(journal.tasks(db)) != task_signature(model.tasks):
            raise UserError(ModelProblem.OTHER_TASKS())
        journal.set_tasks(db, model.tasks)
        headers = [*journal.setting(db, EXTRA_HEADERS, []), *(name for each in sources for name in each.extra_headers)]
        journal.set_setting(db, EXTRA_HEADERS, list(dict.fromkeys(headers)))
        counts = dict.fromkeys(("new", "duplicate", "amended", "rejected", "erased"), 0)
        row = {**journal.stamp(), **counts, "files": len({each.path for each in sources}), "state": RUNNING}
        return int(db.execute(insert(imports).returning(imports.c.key), row).scalar_one())


def task_signature(tasks: Sequence[Task]) -> dict[str, list[str | None]]:
    """The order of the classes counts, since stored scores follow it. Their wording does not."""
    return {task.name: [task.nothing_found, *task.classes] for task in tasks}


def _batches(chunks: Iterator[list[_Coded]]) -> Iterator[list[_Coded]]:
    """No report comes twice in a batch, so each version is stored before the next is compared with it."""
    batch: dict[bytes, _Coded] = {}
    for coded in (coded for chunk in chunks for coded in chunk):
        identity = coded[0].report.identity
        if identity in batch or len(batch) == _REPORTS_PER_COMMIT:
            yield list(batch.values())
            batch = {}
        batch[identity] = coded
    if batch:
        yield list(batch.values())


def _store(db: Connection, batch: Sequence[_Coded], model: Model, account: ReadAccount, key: int) -> None:
    entry = journal.record(db, "imported", f"Import {key}: {counted(len(batch), 'report')} stored", model=model.version)
    journal.set_setting(db, "model", model.version)
    thresholds = journal.thresholds(db).get(model.version, {})

    def with_local_thresholds(predictions: Mapping[str, Prediction]) -> dict[str, Prediction]:
        return {task.name: predictions[task.name].judged_by(task, thresholds.get(task.name)) for task in model.tasks}

    results = []
    for arrival, verdict in batch:
        report = arrival.report
        earlier = arrivals.find(db, report) if arrival.amended else None
        if earlier and not report.collected:  # An amendment often comes without the date.
            report = replace(report, collected=earlier.report.collected)
        results.append(result_for_version(report, with_local_thresholds(verdict.predictions), model.version, earlier))
    stored = arrivals.store(db, results, key, entry)
    arrivals.cache_embeddings(db, [(each.key, coded[1].embeddings) for each, coded in zip(stored, batch, strict=True)])
    amended = [result for result in stored if result.versions > 1]
    for result in amended:
        journal.record(
            db,
            "amended",
            f"Version {result.versions}. {joined_text(result.reasons)}".strip(),
            result.key,
            model.version,
        )
    for result in stored:
        if result.report.report_id in account.shared_accessions and result.report.accession:
            arrivals.flag_shared_accession(db, result.report, entry)
    counts = {"new": imports.c.new + len(stored) - len(amended), "amended": imports.c.amended + len(amended)}
    db.execute(update(imports).where(imports.c.key == key).values(counts))


def _account(db: Connection, key: int, account: ReadAccount, state: str) -> None:
    saved = db.execute(select(imports.c.rejected).where(imports.c.key == key)).scalar_one()
    unsaved = [(key, each.file, each.place, encode(each.reason)) for each in account.rejects[saved:]]
    database.put(db, rejects, ("import_key", "file", "place", "reason"), unsaved)
    counts = {"duplicate": account.duplicate, "rejected": saved + len(unsaved), "state": state}
    db.execute(update(imports).where(imports.c.key == key).values(counts))


def _history(db: Connection, limit: int) -> list[ImportRecord]:
    rows = db.execute(select(imports).order_by(imports.c.key.desc()).limit(limit)).mappings().all()
    history, waiting = [], selection.waiting_by_import(db, [row["key"] for row in rows])
    for row in rows:
        details = db.scalar(select(versions.c.details).where(versions.c.import_key == row["key"]).limit(1)) or {}
        history.append(ImportRecord(**row, first_file=details.get("file", ""), waiting=waiting[row["key"]]))
    return history
