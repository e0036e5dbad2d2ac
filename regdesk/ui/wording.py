"""How results and errors read on screen. Status is always in words, never in color alone."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from regdesk.domain.patient import Patient, PatientAnswer
from regdesk.domain.result import Answer, Result, Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.domain.wording import without_options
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
# Where a message advises an option of the command line, this is what to do in the window.
_ADVICE = {
    r"Give it as the labels \(--labels\)\.": "Load it under Patients, or teach with it under Models.",
    r"name it with --text-column": 'name it "Report text" in the file, and try again',
    r"Name its column with --patient-column.*": "Export one row per report instead.",
    r"name them with --group-column, or [^.]*": 'name them "Tumor group", or "Site" and "Histology", in the file',
    r"Add --labels-sheet NAME\.": "Save the one that you want as a file of its own, and load that.",
    r"Choose it as the sheet \(--sheet\)\.": "Import the file again, and choose that sheet.",
}


def without_commands(message: str) -> str:
    for option, advice in _ADVICE.items():
        message = re.sub(option, advice, message)
    return without_options(message)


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
