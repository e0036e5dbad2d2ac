"""The lists of withdrawn reports, and of pairs of patients that wait for a person."""

from collections.abc import Iterable

from regdesk.domain.identity.doubts import Doubt
from regdesk.domain.identity.person import PatientRecord
from regdesk.domain.withdrawal import Withdrawal
from regdesk.export.rows import NAME_HEADERS, name_cells
from regdesk.export.tables import Cell, OutputTable

_SIDE_HEADERS = ("patient_number", "ids", "labs", *NAME_HEADERS)


def withdrawal_table(withdrawals: Iterable[Withdrawal]) -> OutputTable:
    """An erased report has no ids left, so `report_entry` is what ties it to its row in an earlier export."""
    headers = ["report_entry", "report_id", "patient_id", "lab", "withdrawn_because", "withdrawn_at"]
    rows = ([each.report, each.report_id, each.patient_id, each.lab, each.cause.value, each.at] for each in withdrawals)
    return OutputTable("Withdrawn", headers, rows, {"withdrawn_because": 26})


def doubt_table(doubts: Iterable[Doubt]) -> OutputTable:
    headers = ["doubt", *(f"{side}_{name}" for side in ("first", "second") for name in _SIDE_HEADERS)]
    return OutputTable(
        "Patients to check", headers, ([each.kind.value, *_side(each.first), *_side(each.second)] for each in doubts)
    )


def _side(record: PatientRecord) -> list[Cell]:
    return [record.key, "; ".join(record.ids), "; ".join(record.labs), *name_cells(record)]
