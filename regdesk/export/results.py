"""Results as a file to hand on: one table in a CSV file, or a workbook with Summary, Results and Needs review."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from regdesk.domain.patient import Patient
from regdesk.domain.result import Result
from regdesk.export.rows import Columns, patient_table, report_table
from regdesk.export.tables import Table, write_tables

if TYPE_CHECKING:
    from regdesk.export.workbook import Workbook


def write_reports(
    path: Path,
    results: Callable[[], Iterable[Result]],
    columns: Columns,
    facts: Mapping[str, str],
    appendices: Sequence[Table] = (),
) -> None:
    """`results` is called once per sheet, so that none has to be held in memory."""
    tables = [
        report_table("Results", results(), columns),
        report_table("Needs review", (result for result in results() if result.waiting), columns),
    ]
    write_tables(path, [*tables, *appendices], _cover("Reports", results, columns, facts))


def write_patients(
    path: Path,
    patients: Callable[[], Iterable[Patient]],
    columns: Columns,
    facts: Mapping[str, str],
    appendices: Sequence[Table] = (),
) -> None:
    tables = [
        patient_table("Results", patients(), columns),
        patient_table("Needs review", (patient for patient in patients() if patient.waiting), columns),
    ]
    write_tables(path, [*tables, *appendices], _cover("Patients", patients, columns, facts))


def _cover(
    unit: str, rows: Callable[[], Iterable[Result | Patient]], columns: Columns, facts: Mapping[str, str]
) -> Callable[["Workbook"], None]:
    def cover(workbook: "Workbook") -> None:
        from regdesk.export.summary import add_summary

        add_summary(workbook, unit, columns.tasks, (row.answers for row in rows()), facts)

    return cover
