"""The main job without a workspace: files of reports in, a coded spreadsheet out."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from regdesk.domain.errors import UserError
from regdesk.domain.messages import ExportProblem
from regdesk.domain.patient import Patient
from regdesk.domain.progress import Progress
from regdesk.domain.result import Result
from regdesk.evaluation.audit import UNMEASURED
from regdesk.export.results import write_results
from regdesk.export.rows import PATIENTS, REPORTS, Columns, reject_table
from regdesk.export.summary import Counts
from regdesk.inference.model import Model, ModelOutput
from regdesk.intake.account import ReadAccount, SeenInMemory
from regdesk.intake.opening import Source
from regdesk.services.pipeline.reading import IncomingReport, read_reports
from regdesk.services.pipeline.result_buffer import ResultBuffer

_CHUNK_REPORTS, _CHUNK_CHARACTERS = 64, 400_000
_Item = TypeVar("_Item", IncomingReport, Result)


@dataclass(frozen=True)
class ExportOptions:
    """What goes into the results."""

    by_patient: bool = False
    text: bool = False
    other_columns: bool = False


def predicted(reports: Iterable[IncomingReport], model: Model) -> Iterator[list[tuple[IncomingReport, ModelOutput]]]:
    return on_every_core(reports, lambda chunk: model.predict([arrival.report.text for arrival in chunk]))


def on_every_core(
    reports: Iterable[_Item], verdicts: Callable[[list[_Item]], list[ModelOutput]]
) -> Iterator[list[tuple[_Item, ModelOutput]]]:
    """A chunk at a time and in order, reading only a little ahead."""

    def predict(chunk: list[_Item]) -> list[tuple[_Item, ModelOutput]]:
        return list(zip(chunk, verdicts(chunk), strict=True))

    cores = os.cpu_count() or 1
    pool = ThreadPoolExecutor(cores)
    running: deque[Future[list[tuple[_Item, ModelOutput]]]] = deque()
    try:
        for chunk in _chunks(reports):
            running.append(pool.submit(predict, chunk))
            if len(running) > cores:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _chunks(arrivals: Iterable[_Item]) -> Iterator[list[_Item]]:
    chunk, characters = [], 0
    for arrival in arrivals:
        chunk.append(arrival)
        characters += len(arrival.report.text)
        if len(chunk) == _CHUNK_REPORTS or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def classify(
    sources: Sequence[Source],
    model: Model,
    account: ReadAccount,
    output: Path,
    wanted: ExportOptions,
    progress: Progress,
) -> Counts:
    backlog = ResultBuffer(model.version, account.shared_accessions, wanted.text, wanted.other_columns)
    for chunk in predicted(read_reports(sources, account, progress), model):
        for arrival, verdict in chunk:
            backlog.add(arrival, verdict.predictions)
        progress("Coding reports", chunk[-1][0].fraction_read)
    account.ledger = SeenInMemory()  # Nothing more is read, and sorting by patient needs the memory.

    extra = list(dict.fromkeys(header for source in sources for header in source.extra_headers))
    columns = Columns(model.tasks, extra if wanted.other_columns else (), wanted.text)
    facts = {"Account": account.summary(), "Model": model.version, "Accuracy": UNMEASURED}
    appendices = [reject_table(account.rejects)] if account.rejects else []
    if not wanted.by_patient:
        return write_results(output, REPORTS, backlog, len(backlog), columns, facts, progress, appendices)
    if backlog and not any(backlog.patients):
        raise UserError(ExportProblem.NO_PATIENT_IDS())
    total = len(set(filter(None, backlog.patients))) + backlog.patients.count("")
    patients = (Patient.of(each, model.tasks) for each in backlog.by_patient())
    return write_results(output, PATIENTS, patients, total, columns, facts, progress, appendices)
