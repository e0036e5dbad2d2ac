"""The workbook's first sheet: what was coded, by which model, and how far to trust it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from regdesk import __version__
from regdesk.domain.result import Status
from regdesk.domain.task import Task
from regdesk.export.tables import ACCENT

if TYPE_CHECKING:
    from regdesk.export.workbook import Workbook

_STATUS_COLUMNS = {
    "Auto-coded": (Status.AUTO,),
    "Decided by a person": (Status.CONFIRMED, Status.CORRECTED),
    "Needs review": (Status.REVIEW,),
}
_COLORS = (ACCENT, "#5BA37F", "#E0A030")


@dataclass
class Counts:
    total: int = 0
    waiting: int = 0
    answers: Counter[tuple[str, str, Status]] = field(default_factory=Counter)  # By task, likely code and status.


def add_summary(
    workbook: "Workbook", unit: str, tasks: Sequence[Task], counts: Counts, facts: Mapping[str, str]
) -> None:
    """`unit` is what a row of the results is: "Reports" or "Patients"."""
    book = workbook.book
    sheet = book.add_worksheet("Summary")
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.set_column(0, 0, 32)
    sheet.set_column(1, 4, 19)
    sheet.write_string(0, 0, "Pathology reports coded by regdesk", book.add_format({"bold": True, "font_size": 16}))
    lines = {
        unit: f"{counts.total:,}: {counts.total - counts.waiting:,} coded, {counts.waiting:,} for review",
        **facts,
        "Made": f"{datetime.now():%Y-%m-%d %H:%M}, by regdesk {__version__}",
    }
    label, wrapped = (
        book.add_format({"bold": True, "valign": "top"}),
        book.add_format({"text_wrap": True, "valign": "top"}),
    )
    for row, (name, fact) in enumerate(lines.items(), start=2):
        sheet.set_row(row, 15 * (len(fact) // 80 + 1))
        sheet.write_string(row, 0, name, label)
        sheet.merge_range(row, 1, row, 4, "", wrapped)
        sheet.write_string(row, 1, fact, wrapped)

    top = len(lines) + 3
    sheet.insert_chart(2, 6, _chart(book, tasks[0], top, unit))
    for task in tasks:
        top = _write_counts(workbook, sheet, top, task, counts.answers) + 2
    sheet.write_string(top, 0, "Those that need review are counted under their suggestion, which is not yet a code.")


def _write_counts(
    workbook: "Workbook", sheet: Any, top: int, task: Task, counts: Counter[tuple[str, str, Status]]
) -> int:
    book = workbook.book
    right = book.add_format({"bold": True, "font_color": "white", "bg_color": ACCENT, "align": "right"})
    sheet.write_string(top, 0, task.title, workbook.header)
    sheet.write_row(top, 1, [*_STATUS_COLUMNS, "Total"], right)
    number = book.add_format({"num_format": "#,##0"})
    codes = [*task.choices, *sorted({code for name, code, _ in counts if name == task.name} - {*task.choices})]
    rows = [
        [sum(counts[task.name, code, each] for each in statuses) for statuses in _STATUS_COLUMNS.values()]
        for code in codes
    ]
    for row, (code, values) in enumerate(zip(codes, rows, strict=True), start=top + 1):
        workbook.write_text(sheet, row, 0, task.describe(code) + f" ({code})" * (task.describe(code) != code))
        sheet.write_row(row, 1, [*values, sum(values)], number)
    totals = [sum(column) for column in zip(*rows, strict=True)]
    last = top + len(rows) + 1
    sheet.write_row(
        last, 0, ["Total", *totals, sum(totals)], book.add_format({"bold": True, "top": 1, "num_format": "#,##0"})
    )
    return last


def _chart(book: Any, task: Task, top: int, unit: str) -> Any:
    chart = book.add_chart({"type": "bar", "subtype": "stacked"})
    first, last = top + 1, top + len(task.classes)
    for column, color in enumerate(_COLORS, start=1):
        chart.add_series(
            {
                "name": ["Summary", top, column],
                "categories": ["Summary", first, 0, last, 0],
                "values": ["Summary", first, column, last, column],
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
