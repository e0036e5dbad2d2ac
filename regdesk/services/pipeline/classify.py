"""Codes reports without a workspace, for the `classify` command and for `regdesk.classify()`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from regdesk.domain.errors import UserError
from regdesk.domain.messages import ExportProblem
from regdesk.domain.patient import Patient
from regdesk.domain.progress import Progress
from regdesk.evaluation.audit import UNMEASURED
from regdesk.export.results import write_results
from regdesk.export.rows import PATIENTS, REPORTS, Columns, RowLayout, reject_table
from regdesk.export.summary import Counts
from regdesk.inference.model import Model
from regdesk.intake.account import ReadAccount
from regdesk.intake.opening import Source
from regdesk.services.pipeline.export_options import ExportOptions
from regdesk.services.pipeline.predicting import predict_reports
from regdesk.services.pipeline.reading import read_reports
from regdesk.services.pipeline.result_buffer import ResultBuffer


@dataclass(frozen=True)
class ClassifiedReports:
    results: Iterable[Any]  # Each is a Result or, by patient, a Patient. They can be read once.
    total: int
    layout: RowLayout[Any]  # Turns one of them into a row.
    columns: Columns


def classify_reports(
    sources: Sequence[Source], model: Model, account: ReadAccount, options: ExportOptions, progress: Progress
) -> ClassifiedReports:
    """Reads and codes every report. Each comes back once, as its current version, in the place of its first."""
    buffer = ResultBuffer(model, options)
    for chunk in predict_reports(read_reports(sources, account, progress), model):
        for incoming, output in chunk:
            buffer.add(incoming, output.predictions)
        progress("Coding reports", chunk[-1][0].fraction_read)
    buffer.finish(account.shared_accessions)

    extra = list(dict.fromkeys(header for source in sources for header in source.extra_headers))
    columns = Columns(model.tasks, extra if options.other_columns else (), options.text, options.names)
    if not options.by_patient:
        return ClassifiedReports(buffer, len(buffer), REPORTS, columns)
    if buffer and not any(record.patient_id for record in buffer.index.records.values()):
        raise UserError(ExportProblem.NO_PATIENT_IDS())
    patients = (
        Patient.of(each, model.tasks, shares_an_id=bool(each[0].patient and buffer.index.shares_an_id(each[0].patient)))
        for each in buffer.by_patient()
    )
    return ClassifiedReports(patients, buffer.count_patients(), PATIENTS, columns)


def classify_to_file(
    sources: Sequence[Source],
    model: Model,
    account: ReadAccount,
    output: Path,
    options: ExportOptions,
    progress: Progress,
) -> Counts:
    """Writes the results to a workbook or a CSV file, and returns how many were coded and how many wait."""
    found = classify_reports(sources, model, account, options, progress)
    facts = {"Account": account.summary(), "Model": model.version, "Accuracy": UNMEASURED}
    appendices = [reject_table(account.rejects)] if account.rejects else []
    return write_results(output, found.layout, found.results, found.total, found.columns, facts, progress, appendices)
