"""The table columns that lists of reports and of patients share."""

from collections.abc import Iterable, Sequence
from typing import Any

from regdesk.domain.patient import Patient
from regdesk.domain.result import Result
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.ui.widgets.record_table import TableColumn
from regdesk.ui.wording import MAX_CODE_CHARACTERS, patient_name, report_name, short_answer, status_label

_SHORT_TITLES = {TUMOR_GROUP.name: "Group", METASTASIS.name: "Mets"}


def answer_columns(tasks: Sequence[Task], *after_second: TableColumn[Any]) -> list[TableColumn[Any]]:
    """A column for each task's answer, for rows that are results or patients. A missing answer is left blank.

    The `after_second` columns follow the first two tasks, so that any further tasks are the ones that scroll out of
    view.
    """

    def answer_column(name: str, title: str, codes: Iterable[str]) -> TableColumn[Result | Patient]:
        return TableColumn(
            title,
            lambda row: short_answer(row.answers[name], row.blind) if name in row.answers else "",
            min(max(len(title), *map(len, codes)), MAX_CODE_CHARACTERS) + 1,
            lambda row: name in row.answers and bool(row.answers[name].reason),
        )

    columns = [answer_column(task.name, _SHORT_TITLES.get(task.name, task.title), task.classes) for task in tasks]
    return [*columns[:2], *after_second, *columns[2:]]


REPORT_COLUMN = TableColumn[Result]("Report", report_name, 12)


PATIENT_COLUMN = TableColumn[Result]("Patient", lambda result: patient_name(result.patient), 13)


COLLECTED_COLUMN = TableColumn[Result]("Collected", lambda result: result.report.collected, 10)


STATUS_COLUMN = TableColumn[Result]("Status", status_label, 11, lambda result: result.waiting)
