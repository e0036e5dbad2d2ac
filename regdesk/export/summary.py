"""The first sheet of a workbook of results: what was coded, by which model, and how far to trust it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from regdesk import __version__
from regdesk.domain.result import Status
from regdesk.domain.task import Task
from regdesk.export.workbook import ACCENT_COLOR, HEADER_STYLE, Workbook, Worksheet, write_text

if TYPE_CHECKING:
    from pandas import DataFrame

_SHEET_NAME = "Summary"
_STATUS_HEADERS = {
    Status.AUTO: "Auto-coded",
    Status.CONFIRMED: "Decided by a person",
    Status.CORRECTED: "Decided by a person",
    Status.REVIEW: "Needs review",
}
_STATUS_COLORS = (ACCENT_COLOR, "#5BA37F", "#E0A030")


@dataclass
class Counts:
    """How many rows of results were written, and how many of them wait for review."""

    total: int = 0
    waiting: int = 0
    # By task name, likely code and status. They are counted only for a workbook.
    answers: Counter[tuple[str, str, Status]] = field(default_factory=Counter)


def add_summary_sheet(workbook: Workbook) -> Worksheet:
    """Adds the sheet that `write_summary` fills."""
    return workbook.add_titled_sheet(_SHEET_NAME, "Pathology reports coded by regdesk")


def write_summary(
    workbook: Workbook, sheet: Worksheet, unit: str, tasks: Sequence[Task], counts: Counts, facts: Mapping[str, str]
) -> None:
    """Writes the totals and `facts`, a table of counts for each task, and a chart of the first task's.

    `unit` is what a row of the results stands for: "Reports" or "Patients".
    """
    sheet.set_column(0, 0, 32)
    sheet.set_column(1, 4, 19)
    lines = {
        unit: f"{counts.total:,}: {counts.total - counts.waiting:,} coded, {counts.waiting:,} for review",
        **facts,
        "Made": f"{datetime.now():%Y-%m-%d %H:%M}, by regdesk {__version__}",
    }
    bold = workbook.book.add_format({"bold": True, "valign": "top"})
    wrapped = workbook.book.add_format({"text_wrap": True, "valign": "top"})
    for row, (name, fact) in enumerate(lines.items(), start=2):
        sheet.set_row(row, 15 * (len(fact) // 80 + 1))
        write_text(sheet, row, 0, name, bold)
        sheet.merge_range(row, 1, row, 4, "", wrapped)
        write_text(sheet, row, 1, fact, wrapped)

    header_row = len(lines) + 3
    tables = [_counts_by_code(counts, task) for task in tasks]
    sheet.insert_chart(2, 6, _status_chart(workbook, header_row, tasks[0], tables[0], unit))
    for task, table in zip(tasks, tables, strict=True):
        header_row = _write_task_counts(workbook, sheet, header_row, task, table) + 2
    note = "Those that need review are counted under their suggestion, which is not yet a code."
    write_text(sheet, header_row, 0, note)


def _counts_by_code(counts: Counts, task: Task) -> "DataFrame":
    """The task's counts, with a column for each status header and a row for each code: the task's own, then others."""
    import pandas  # Here, so that start-up and CSV exports do without it.

    records = [
        (code, _STATUS_HEADERS[status], count)
        for (task_name, code, status), count in counts.answers.items()
        if task_name == task.name
    ]
    frame = pandas.DataFrame(records, columns=["code", "status", "count"])
    table = frame.pivot_table(index="code", columns="status", values="count", aggfunc="sum", fill_value=0)
    codes = [*task.choices, *sorted(set(frame["code"]).difference(task.choices))]
    return table.reindex(index=codes, columns=list(dict.fromkeys(_STATUS_HEADERS.values())), fill_value=0)


def _write_task_counts(workbook: Workbook, sheet: Worksheet, header_row: int, task: Task, table: "DataFrame") -> int:
    """Writes a table from `_counts_by_code` with its totals, and returns the index of the row of totals."""
    add_format = workbook.book.add_format
    table = table.assign(Total=table.sum(axis="columns"))
    write_text(sheet, header_row, 0, task.title, workbook.header_format)
    sheet.write_row(header_row, 1, table.columns.tolist(), add_format({**HEADER_STYLE, "align": "right"}))
    number = add_format({"num_format": "#,##0"})
    for row, (code, *values) in enumerate(table.itertuples(), start=header_row + 1):
        write_text(sheet, row, 0, _code_title(task, code))
        sheet.write_row(row, 1, values, number)
    totals_row = header_row + len(table) + 1
    ruled_number = add_format({"bold": True, "top": 1, "num_format": "#,##0"})
    sheet.write_row(totals_row, 0, ["Total", *table.sum().tolist()], ruled_number)
    return totals_row


def _code_title(task: Task, code: str) -> str:
    description = task.describe(code)
    return code if description == code else f"{description} ({code})"


def _status_chart(workbook: Workbook, header_row: int, task: Task, table: "DataFrame", unit: str) -> Any:
    """Stacked bars of the task's classes, from a table of `_counts_by_code` whose header is in `header_row`."""
    chart = workbook.book.add_chart({"type": "bar", "subtype": "stacked"})
    first_row, last_row = header_row + 1, header_row + len(task.classes)
    for column, (status, color) in enumerate(zip(table.columns, _STATUS_COLORS, strict=True), start=1):
        chart.add_series(
            {
                "name": [_SHEET_NAME, header_row, column],
                "categories": [_SHEET_NAME, first_row, 0, last_row, 0],
                "values": [_SHEET_NAME, first_row, column, last_row, column],
                # A chart holds a copy of its cells for previews, and XlsxWriter cannot read streamed cells back.
                "name_data": [status],
                "categories_data": [_code_title(task, code) for code in task.classes],
                "values_data": table.loc[list(task.classes), status].tolist(),
                "fill": {"color": color},
                "gap": 50,
            }
        )
    chart.set_title({"name": f"{unit} by {task.title.lower()}", "name_font": {"size": 12}})
    chart.set_y_axis({"reverse": True, "interval_unit": 1, "num_font": {"size": 8}})
    chart.set_x_axis({"major_gridlines": {"visible": True, "line": {"color": "#DDDDDD"}}, "num_format": "#,##0"})
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": 720, "height": 600})
    return chart
