"""Formats codes, answers and statuses for display. A status is always given in words, never by color alone."""

from regdesk.domain.identity.person import PatientRecord
from regdesk.domain.patient import PatientAnswer
from regdesk.domain.result import Answer, Result, Status
from regdesk.domain.task import Task

HIDDEN = "hidden"
MAX_CODE_CHARACTERS = 12
STATUS_LABELS = {
    Status.AUTO: "Auto-coded",
    Status.REVIEW: "Needs review",
    Status.CONFIRMED: "Confirmed",
    Status.CORRECTED: "Corrected",
}


def short_code(code: str) -> str:
    """Shortens a long code in the middle, since a registry's own codes often differ only at the end."""
    return code if len(code) <= MAX_CODE_CHARACTERS else f"{code[: MAX_CODE_CHARACTERS - 5]}…{code[-4:]}"


def class_name(task: Task, code: str) -> str:
    """The code followed by its description, such as "BR  Breast", or the code alone if they are the same."""
    return "  ".join(dict.fromkeys((code, task.describe(code))))


def short_answer(answer: Answer | PatientAnswer, blind: bool) -> str:
    """The answer's code for a table cell.

    While it waits for review, this is the suggestion with a question mark, so that it never passes for a code. In a
    `blind` audit, the suggestion is hidden.
    """
    return short_code(answer.code) or (HIDDEN if blind else f"{short_code(answer.likely)}?")


def status_label(result: Result) -> str:
    return STATUS_LABELS[result.status]


def report_name(result: Result) -> str:
    """The report's id, or its file and place in that file if it has none."""
    report = result.report
    return report.report_id or f"{report.file}, {report.place}"


def patient_name(record: PatientRecord | None) -> str:
    """For a table cell: the name, or else the id."""
    return (record.name or record.patient_id) if record else ""


def patient_line(record: PatientRecord | None) -> str:
    """All that is known of a patient on one line: the name, sex, birth date and ids."""
    if not record:
        return "No patient id"
    ids = f"{'id' if record.name else 'Patient'} {', '.join(record.ids)}" if record.ids else "no id"
    return "  ·  ".join(filter(None, (record.name, record.sex, record.born and f"born {record.born}", ids)))


def percent(fraction: float) -> str:
    """A fraction as a whole percentage, never rounded to 0% or 100%."""
    return ">99%" if fraction > 0.99 else "<1%" if fraction < 0.01 else f"{fraction:.0%}"
