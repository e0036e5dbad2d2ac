"""How results and errors read on screen. Status is always in words, never in color alone."""

from collections.abc import Iterable, Sequence
from typing import Any

from regdesk.domain.patient import Patient, PatientAnswer
from regdesk.domain.result import Answer, Result, Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.ui.widgets.table import Column

HIDDEN = "hidden"
_CODE_CHARACTERS = 12
_SHORT_TITLES = {TUMOR_GROUP.name: "Group", METASTASIS.name: "Mets"}
STATUS = {
    Status.AUTO: "Auto-coded",
    Status.REVIEW: "Needs review",
    Status.CONFIRMED: "Confirmed",
    Status.CORRECTED: "Corrected",
}


def short_code(code: str) -> str:
    """A registry's own codes may be long, and often differ only at the end."""
    return code if len(code) <= _CODE_CHARACTERS else f"{code[: _CODE_CHARACTERS - 5]}…{code[-4:]}"


def class_name(task: Task, code: str) -> str:
    return "  ".join(dict.fromkeys((code, task.describe(code))))


def short_answer(answer: Answer | PatientAnswer, blind: bool) -> str:
    """A suggestion carries a question mark, so that it never looks like a code."""
    return short_code(answer.code) or (HIDDEN if blind else f"{short_code(answer.likely)}?")


def status(result: Result) -> str:
    statuses = {answer.status for answer in result.answers.values()}
    return STATUS[Status.REVIEW if result.waiting else max(statuses, key=list(Status).index)]


def report_name(result: Result) -> str:
    report = result.report
    return report.report_id or f"{report.file}, {report.place}"


def percent(share: float) -> str:
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


def is_blind(row: Result | Patient) -> bool:
    return row.blind if isinstance(row, Result) else any(result.blind for result in row.results)


def answer_columns(tasks: Sequence[Task], *after_two: Column[Any]) -> list[Column[Any]]:
    """For results or patients. Further tasks come last, where the list scrolls. A row may not have them all yet."""

    def of(name: str, title: str, codes: Iterable[str]) -> Column[Result | Patient]:
        return Column(
            title,
            lambda row: short_answer(row.answers[name], is_blind(row)) if name in row.answers else "",
            min(max(len(title), *map(len, codes)), _CODE_CHARACTERS) + 1,
            lambda row: name in row.answers and bool(row.answers[name].reason),
        )

    columns = [of(task.name, _SHORT_TITLES.get(task.name, task.title), task.classes) for task in tasks]
    return [*columns[:2], *after_two, *columns[2:]]


REPORT = Column[Result]("Report", report_name, 14)
COLLECTED = Column[Result]("Collected", lambda result: result.report.collected, 10)
STANDING = Column[Result]("Status", status, 11, lambda result: result.waiting)
