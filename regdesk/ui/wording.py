"""How results read on screen. Status is always in words, never in color alone."""

from regdesk.domain.patient import PatientAnswer
from regdesk.domain.result import Answer, Result, Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.ui.widgets.table import Column

HIDDEN = "hidden"
STATUS = {
    Status.AUTO: "Auto-coded",
    Status.REVIEW: "Needs review",
    Status.CONFIRMED: "Confirmed",
    Status.CORRECTED: "Corrected",
}


def short_answer(answer: Answer | PatientAnswer, blind: bool) -> str:
    """A suggestion carries a question mark, so that it never looks like a code."""
    return answer.code or (HIDDEN if blind else f"{answer.likely}?")


def status(result: Result) -> str:
    statuses = {answer.status for answer in result.answers.values()}
    return STATUS[Status.REVIEW if result.waiting else max(statuses, key=list(Status).index)]


def report_name(result: Result) -> str:
    report = result.report
    return report.report_id or f"{report.file}, {report.place}"


def percent(share: float) -> str:
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


def _answer_column(task: Task, title: str) -> Column[Result]:
    return Column(
        title,
        lambda result: short_answer(result.answers[task.name], result.blind),
        max(len(title), *map(len, task.classes)) + 1,
        lambda result: bool(result.answers[task.name].reason),
    )


REPORT = Column[Result]("Report", report_name, 16)
GROUP, METS = _answer_column(TUMOR_GROUP, "Group"), _answer_column(METASTASIS, "Mets")
COLLECTED = Column[Result]("Collected", lambda result: result.report.collected, 10)
STANDING = Column[Result]("Status", status, 12, lambda result: result.waiting)
