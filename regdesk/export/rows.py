"""The columns of the results, for reports and for patients."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Generic, TypeVar

from regdesk.domain.messages import Advice, joined_text, text_of
from regdesk.domain.patient import Patient
from regdesk.domain.report import Reject, Report
from regdesk.domain.result import Result
from regdesk.domain.task import METASTASIS, Task
from regdesk.export.tables import Cell, OutputTable

Coded = TypeVar("Coded", Result, Patient)
_TASK_COLUMNS = ("", "_suggested", "_confidence", "_status", "_reason", "_evidence")
_TEXT_COLUMNS = ("earlier_text", "text")


@dataclass(frozen=True)
class Columns:
    tasks: Sequence[Task]
    extra: Sequence[str] = ()  # The user's other columns that ride along.
    text: bool = False

    def task_headers(self, *more: str) -> list[str]:
        return [task.name + suffix for task in self.tasks for suffix in (*_TASK_COLUMNS, *more)]

    @property
    def widths(self) -> dict[str, float]:
        fixed = (("_reason", 56), ("_evidence", 60))
        return {task.name + suffix: width for task in self.tasks for suffix, width in fixed} | dict.fromkeys(
            _TEXT_COLUMNS, 80
        )


@dataclass(frozen=True)
class RowLayout(Generic[Coded]):
    """What one row of the results stands for."""

    name: str
    headers: Callable[[Columns], list[str]]
    row: Callable[[Coded, Columns], list[Cell]]


def _report_headers(columns: Columns) -> list[str]:
    headers = ["report_id", "patient_id", "collected", *columns.task_headers()]
    headers += ["model_version", "decided_by", "decided_at", "lab", "flags", "notes", "source"]
    taken = {*headers, *_TEXT_COLUMNS}
    for header in columns.extra:
        while header.casefold() in taken:  # The file's own tumor_group must never pass for regdesk's.
            header = f"input_{header}"
        taken.add(header.casefold())
        headers.append(header)
    return [*headers, *_TEXT_COLUMNS * columns.text]


def _report_row(result: Result, columns: Columns) -> list[Cell]:
    report = result.report
    row: list[Cell] = [report.report_id, report.patient_id, date_cell(report.collected)]
    for task in columns.tasks:
        answer = result.answers[task.name]
        said = answer.prediction
        row += [answer.code, said.suggested, _confidence(said.confidence), answer.status.value, text_of(answer.reason)]
        row.append(said.evidence)
    decisions = [answer.decision for answer in result.answers.values() if answer.decision]
    deciders = "; ".join(dict.fromkeys(decision.user for decision in decisions))
    row += [result.model, deciders, max((decision.at for decision in decisions), default=None)]
    row += [report.lab, joined_text(result.flags), result.notes, source(report)]
    row += [report.extra.get(header, "") for header in columns.extra]
    return row + [result.earlier_text, report.text] * columns.text


def _patient_headers(columns: Columns) -> list[str]:
    headers = ["patient_id", "reports", "first_collected", "last_collected", *columns.task_headers("_reports")]
    return [*headers, "possible_second_primary", "first_metastasis", "model_version"]


def _patient_row(patient: Patient, columns: Columns) -> list[Cell]:
    dates = [date_cell(result.report.collected) for result in patient.results if result.report.collected] or [None]
    row: list[Cell] = [patient.patient_id, len(patient.results), dates[0], dates[-1]]
    for task in columns.tasks:
        answer = patient.answers[task.name]
        row += [answer.code, answer.likely, _confidence(answer.confidence), answer.status.value, text_of(answer.reason)]
        row.append(answer.explaining[0].answers[task.name].prediction.evidence)
        row.append("; ".join(result.report.report_id or source(result.report) for result in answer.explaining))
    answered = patient.results if METASTASIS.name in patient.tasks else ()
    coded = (each for each in answered if METASTASIS.is_finding(each.answers[METASTASIS.name].code))
    row += [
        "yes" if patient.possible_second_primary else "no",
        next((date_cell(each.report.collected) for each in coded), None),
    ]
    return [*row, "; ".join(dict.fromkeys(result.model for result in patient.results))]


REPORTS, PATIENTS = (
    RowLayout("Reports", _report_headers, _report_row),
    RowLayout("Patients", _patient_headers, _patient_row),
)


def late_metastasis_table(patients: Iterable[Patient], after_days: int) -> OutputTable:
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
    return OutputTable(
        "Rejected", ["file", "place", "reason"], ([each.file, each.place, each.reason.text(advice)] for each in rejects)
    )


def source(report: Report) -> str:
    return ", ".join(filter(None, (report.file, report.place)))


def date_cell(collected: str) -> Cell:
    """A partial date stays text, since a spreadsheet would make up its day."""
    return date.fromisoformat(collected) if len(collected) == 10 else collected


def _confidence(confidence: float) -> float:
    return min(round(confidence, 4), 0.9999)  # Rounding must not claim certainty.
