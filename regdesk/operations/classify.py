"""The main job without a workspace: files of reports in, a coded spreadsheet out."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from regdesk.domain.errors import UserError
from regdesk.domain.patient import Patient
from regdesk.domain.progress import Progress, tracked
from regdesk.domain.report import Report
from regdesk.domain.result import Result, arrived
from regdesk.domain.tally import Tally
from regdesk.evaluation.audit import UNMEASURED
from regdesk.export.results import write_patients, write_reports
from regdesk.export.rows import Columns, reject_table
from regdesk.inference.model import Model, Verdict
from regdesk.intake.sources import Source
from regdesk.operations.reading import Arrival, read_reports

_CHUNK_REPORTS, _CHUNK_CHARACTERS = 64, 400_000
WRITING = "Writing the results"
_Item = TypeVar("_Item", Arrival, Result)


@dataclass(frozen=True)
class Wanted:
    """What goes into the results."""

    by_patient: bool = False
    text: bool = False
    other_columns: bool = False


def predicted(reports: Iterable[Arrival], model: Model) -> Iterator[list[tuple[Arrival, Verdict]]]:
    return on_every_core(reports, lambda chunk: model.predict([arrival.report.text for arrival in chunk]))


def on_every_core(
    reports: Iterable[_Item], verdicts: Callable[[list[_Item]], list[Verdict]]
) -> Iterator[list[tuple[_Item, Verdict]]]:
    """A chunk at a time and in order, reading only a little ahead."""

    def predict(chunk: list[_Item]) -> list[tuple[_Item, Verdict]]:
        return list(zip(chunk, verdicts(chunk), strict=True))

    cores = os.cpu_count() or 1
    pool = ThreadPoolExecutor(cores)
    running: deque[Future[list[tuple[_Item, Verdict]]]] = deque()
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
    sources: Sequence[Source], model: Model, tally: Tally, output: Path, wanted: Wanted, progress: Progress
) -> Sequence[Result] | Sequence[Patient]:
    """Writes `output`, and returns its rows."""
    latest: dict[bytes, Result] = {}
    for chunk in predicted(read_reports(sources, tally, progress), model):
        for arrival, verdict in chunk:
            identity = arrival.report.identity
            kept = _slimmed(arrival.report, wanted)
            latest[identity] = arrived(kept, verdict.predictions, model.version, latest.get(identity))
        progress("Coding reports", chunk[-1][0].fraction_read)
    results = [
        replace(result, shared_accession=True) if result.report.report_id in tally.shared_accessions else result
        for result in latest.values()
    ]

    extra = list(dict.fromkeys(header for source in sources for header in source.extra_headers))
    columns = Columns(model.tasks, extra if wanted.other_columns else (), wanted.text)
    facts = {"Account": tally.summary(), "Model": model.version, "Accuracy": UNMEASURED}
    appendices = [reject_table(tally.rejects)] if tally.rejects else []
    if not wanted.by_patient:
        write_reports(output, lambda: tracked(results, len(results), WRITING, progress), columns, facts, appendices)
        return results
    patients = [Patient.of(each, model.tasks) for each in _by_patient(results)]
    write_patients(output, lambda: tracked(patients, len(patients), WRITING, progress), columns, facts, appendices)
    return patients


def _slimmed(report: Report, wanted: Wanted) -> Report:
    """Memory would otherwise follow the size of the files."""
    return replace(report, text=report.text if wanted.text else "", extra=report.extra if wanted.other_columns else {})


def _by_patient(results: Sequence[Result]) -> Iterable[list[Result]]:
    """A report with no patient id is a row of its own, so that none is lost."""
    if results and not any(result.report.patient for result in results):
        raise UserError("No report has a patient id. Name its column with --patient-column, or leave out --by-patient.")
    grouped: defaultdict[str | int, list[Result]] = defaultdict(list)
    for position, result in enumerate(results):
        grouped[result.report.patient or position].append(result)
    return grouped.values()
