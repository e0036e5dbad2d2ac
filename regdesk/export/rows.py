"""The headers and cells of exported tables: results by report or by patient, late metastases and rejected rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Generic, TypeVar

from regdesk.domain.identity.person import PatientRecord
from regdesk.domain.messages import Advice, Note, joined_text, text_of
from regdesk.domain.patient import Patient
from regdesk.domain.report import Reject, Report
from regdesk.domain.result import Result
from regdesk.domain.task import METASTASIS, Task
from regdesk.export.tables import Cell, OutputTable

Coded = TypeVar("Coded", Result, Patient)
_TASK_SUFFIXES = ("", "_suggested", "_confidence", "_status", "_reason", "_evidence")
NAME_HEADERS = ("patient_name", "birth_date", "sex")
_TEXT_COLUMNS = ("earlier_text", "text")


@dataclass(frozen=True)
class Columns:
    """Which columns the results have, besides the fixed ones."""

    tasks: Sequence[Task]
    extra: Sequence[str] = ()  # The user's other columns, which are copied from the input.
    text: bool = False  # Whether to add each report's full text, and that of its earlier versions.
    names: bool = False  # Whether to add the patient's name, birth date and sex.

    def task_headers(self, *more_suffixes: str) -> list[str]:
        """The headers of every task's columns: its name, and its name with each suffix."""
        return [task.name + suffix for task in self.tasks for suffix in (*_TASK_SUFFIXES, *more_suffixes)]

    @property
    def widths(self) -> dict[str, float]:
        """By header, in characters, for the columns that hold long text."""
        widths: dict[str, float] = dict.fromkeys(_TEXT_COLUMNS, 80)
        for task in self.tasks:
            widths |= {f"{task.name}_reason": 56, f"{task.name}_evidence": 60}
        return widths


@dataclass(frozen=True)
class RowLayout(Generic[Coded]):
    """How a report's result, or a patient, becomes a row. `row` gives a cell for each of `headers`."""

    name: str  # What the rows stand for: "Reports" or "Patients".
    headers: Callable[[Columns], list[str]]
    row: Callable[[Coded, Columns], list[Cell]]


def _report_headers(columns: Columns) -> list[str]:
    headers = ["report_id", "patient_id", "collected", *columns.task_headers()]
    headers += ["model_version", "decided_by", "decided_at", "lab", "flags", "notes", "source", "report_entry"]
    headers += NAME_HEADERS if columns.names else ()
    taken = {*headers, *_TEXT_COLUMNS}
    for header in columns.extra:
        while header.casefold() in taken:  # The file's own tumor_group must never pass for regdesk's.
            header = f"input_{header}"
        taken.add(header.casefold())
        headers.append(header)
    return [*headers, *_TEXT_COLUMNS] if columns.text else headers


def _report_row(result: Result, columns: Columns) -> list[Cell]:
    report = result.report
    row: list[Cell] = [report.report_id, report.patient_id, date_cell(report.collected)]
    for task in columns.tasks:
        answer = result.answers[task.name]
        prediction = answer.prediction
        row += [answer.code, prediction.suggested, _confidence(prediction.confidence), answer.status.value]
        row += [text_of(answer.reason), prediction.evidence]
    decisions = [answer.decision for answer in result.answers.values() if answer.decision]
    deciders = "; ".join(dict.fromkeys(decision.user for decision in decisions))
    row += [result.model, deciders, max((decision.at for decision in decisions), default=None)]
    row += [report.lab, joined_text(result.flags), result.notes, source(report), result.key]
    row += name_cells(result.patient or PatientRecord(0, (report.person,))) if columns.names else ()
    row += [report.extra.get(header, "") for header in columns.extra]
    return [*row, result.earlier_text, report.text] if columns.text else row


def _patient_headers(columns: Columns) -> list[str]:
    headers = ["patient_id", "reports", "first_collected", "last_collected", *columns.task_headers("_reports")]
    headers += ["possible_second_primary", "first_metastasis", "model_version", "other_ids", "labs", "flags"]
    return [*headers, *NAME_HEADERS] if columns.names else headers


def _patient_row(patient: Patient, columns: Columns) -> list[Cell]:
    dates = [date_cell(result.report.collected) for result in patient.results if result.report.collected] or [None]
    row: list[Cell] = [patient.patient_id, len(patient.results), dates[0], dates[-1]]
    for task in columns.tasks:
        answer = patient.answers[task.name]
        row += [answer.code, answer.likely, _confidence(answer.confidence), answer.status.value, text_of(answer.reason)]
        row.append(answer.explaining[0].answers[task.name].prediction.evidence)
        row.append("; ".join(result.report.report_id or source(result.report) for result in answer.explaining))
    models = "; ".join(dict.fromkeys(result.model for result in patient.results))
    row += ["yes" if patient.possible_second_primary else "no", _first_metastasis(patient), models]
    row += ["; ".join(patient.record.ids[1:]), "; ".join(patient.record.labs)]
    row.append(str(Note.SHARED_PATIENT_ID()) if patient.shares_an_id else "")
    return [*row, *name_cells(patient.record)] if columns.names else row


def name_cells(record: PatientRecord) -> list[Cell]:
    """The cells under NAME_HEADERS. Excel has no dates before 1900."""
    return [record.name, date_cell(record.born) if record.born > "1900-03" else record.born, record.sex]


def _first_metastasis(patient: Patient) -> Cell:
    """The collection date of the patient's first report that is coded positive, if there is one."""
    if METASTASIS.name in patient.tasks:
        for result in patient.results:
            if METASTASIS.is_finding(result.answers[METASTASIS.name].code):
                return date_cell(result.report.collected)
    return None


REPORTS = RowLayout("Reports", _report_headers, _report_row)
PATIENTS = RowLayout("Patients", _patient_headers, _patient_row)


def late_metastasis_table(patients: Iterable[Patient], after_days: int) -> OutputTable:
    """A row for each patient whose metastasis was reported more than `after_days` after the diagnosis."""
    headers = ["patient_id", "diagnosed", "diagnosed_from", "report_id", "collected", "days_after_diagnosis"]
    rows = (
        [
            patient.patient_id,
            date_cell(patient.diagnosed),
            "registry" if patient.registry_diagnosed else "first cancer report",
            late.result.report.report_id,
            date_cell(late.result.report.collected),
            late.days,
            late.result.answers[METASTASIS.name].status.value,
            late.result.answers[METASTASIS.name].prediction.evidence,
        ]
        for patient in patients
        if (late := patient.late_metastasis(after_days))
    )
    return OutputTable("Late metastasis, to check", [*headers, "metastasis_status", "metastasis_evidence"], rows)


def reject_table(rejects: Iterable[Reject], advice: Advice | None = None) -> OutputTable:
    """A row for each row or message that could not be read, with the reason and a front's `advice` on it."""
    rows = ([each.file, each.place, each.reason.text(advice)] for each in rejects)
    return OutputTable("Rejected", ["file", "place", "reason"], rows)


def source(report: Report) -> str:
    """The file that the report came from, and its place there."""
    return ", ".join(filter(None, (report.file, report.place)))


def date_cell(collected: str) -> Cell:
    """An ISO date as a cell. A partial one, such as "2025-03", stays text: a spreadsheet would make up its day."""
    return date.fromisoformat(collected) if len(collected) == 10 else collected


def _confidence(confidence: float) -> float:
    return min(round(confidence, 4), 0.9999)  # Rounding must not claim certainty.
