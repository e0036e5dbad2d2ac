"""Recognizes the tables that regdesk itself wrote, so that none is taken for a lab's new reports."""

from collections.abc import Sequence

from regdesk.domain.messages import FileProblem, Message, Reason, text_of
from regdesk.intake.tables.table import InputTable

QUEUE_KEY = "regdesk_key"
# Headers that no lab's file has together: those of the log, rejects, withdrawn reports, and patients to check.
_LISTS = (
    {"entry", "event", "model_version", "report_entry"},
    {"file", "place", "reason"},
    {"report_entry", "withdrawn_because"},
    {"doubt", "first_patient_number"},
    {"result", "report_place", "tumor_place"},
)
_STATUS_PROBLEMS = (Reason.CANCELLED_BY_LAB(), Reason.PRELIMINARY(), Reason.STATUS_NOT_FINAL())


def is_queue(table: InputTable) -> bool:
    return table.find(QUEUE_KEY) is not None


def is_own_list(table: InputTable) -> bool:
    """Whether it is one of regdesk's exports that never hold a report's text."""
    return any(each <= {header.casefold() for header in table.headers} for each in _LISTS)


def why_not_to_import(table: InputTable) -> Message | None:
    """An export lacks its reports' status and history, so storing it would undo what the lab and the registrar said."""
    return FileProblem.OWN_QUEUE() if is_queue(table) else FileProblem.OWN_EXPORT() if table.is_results else None


def exported_status(table: InputTable, cells: Sequence[str]) -> Message | None:
    """For a row of regdesk's results or queue: the lab's status, if its reasons or flags show that it was not final."""
    said = " ".join(
        cell for header, cell in zip(table.headers, cells, strict=True) if header.endswith(("reason", "flags"))
    )
    return next((problem for problem in _STATUS_PROBLEMS if text_of(problem) in said), None)
