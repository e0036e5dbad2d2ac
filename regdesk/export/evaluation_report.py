"""Findings as a workbook: a summary, then each exhibit on a sheet with its chart."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regdesk import __version__
from regdesk.evaluation.result_table import ResultTable, decimals, format_value
from regdesk.export.charts import Charts
from regdesk.export.tables import ACCENT, OutputTable, is_csv, write_tables

if TYPE_CHECKING:
    from regdesk.export.workbook import Workbook

_PAGE_CHARACTERS, _WIDEST_COLUMN, _LINE_POINTS, _SHEET_NAME = 95, 45, 15, 31
_HEADER_ROW = 3


def write_evaluation_report(
    path: Path, summary: Sequence[str], result_tables: Sequence[ResultTable], tables: Sequence[OutputTable] = ()
) -> None:
    """A CSV file holds the first exhibit's table alone."""

    def cover(workbook: "Workbook") -> None:
        names = [_sheet_name(number, result_table.title) for number, result_table in enumerate(result_tables, start=1)]
        contents = [
            *zip(names, (each.title for each in result_tables), strict=True),
            *((t.name, t.name) for t in tables),
        ]
        _add_summary(workbook, summary, contents)
        charts = Charts(workbook)
        for name, result_table in zip(names, result_tables, strict=True):
            _add_exhibit(workbook, name, result_table, charts)

    if is_csv(path):
        tables = [OutputTable(each.title, each.headers, each.rows) for each in result_tables[:1]] or [
            OutputTable("", [], [])
        ]
    write_tables(path, tables, cover)


def _sheet_name(number: int, title: str) -> str:
    """Excel bars some signs, and the number keeps shortened titles apart."""
    return " ".join([str(number), *re.findall(r"[0-9A-Za-zÀ-\u1fff-]+", title)])[:_SHEET_NAME].rstrip()


def _add_page(workbook: "Workbook", name: str, title: str) -> Any:
    sheet = workbook.book.add_worksheet(name)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    workbook.write_text(sheet, 0, 0, title, workbook.book.add_format({"bold": True, "font_size": 16}))
    return sheet


def _add_summary(workbook: "Workbook", summary: Sequence[str], contents: Sequence[tuple[str, str]]) -> None:
    sheet = _add_page(workbook, "Summary", "What regdesk measured")
    sheet.set_column(0, 0, _PAGE_CHARACTERS)
    wrapped = workbook.book.add_format({"text_wrap": True, "valign": "top"})
    made = f"Made on {datetime.now():%Y-%m-%d %H:%M}, by regdesk {__version__}."
    for row, sentence in enumerate([*summary, made], start=2):
        sheet.set_row(row, _height(sentence, _PAGE_CHARACTERS))
        workbook.write_text(sheet, row, 0, sentence, wrapped)
    top = len(summary) + 4
    sheet.write_string(top, 0, "Sheets", workbook.header)
    for row, (name, title) in enumerate(contents, start=top + 1):
        sheet.write_url(row, 0, f"internal:'{name}'!A1")
        workbook.write_text(sheet, row, 0, title, workbook.book.get_default_url_format())


def _add_exhibit(workbook: "Workbook", name: str, result_table: ResultTable, charts: Charts) -> None:
    style = workbook.book.add_format
    sheet = _add_page(workbook, name, result_table.title)
    widths = []
    for column, header in enumerate(result_table.headers):
        longest = max(map(len, [header, *(format_value(row[column]) for row in result_table.rows)]))
        widths.append(min(max(longest + 3, 7), _WIDEST_COLUMN))
        sheet.set_column(column, column, widths[-1])
    wrapped = style({"text_wrap": True, "valign": "top"})
    sheet.set_row(1, _height(result_table.note, sum(widths)))
    sheet.merge_range(1, 0, 1, max(len(widths) - 1, 1), "", wrapped)
    workbook.write_text(sheet, 1, 0, result_table.note, wrapped)

    sides = ["right" if result_table.is_figures(column) else "left" for column in range(len(widths))]
    for column, (header, side) in enumerate(zip(result_table.headers, sides, strict=True)):
        heading = style({"bold": True, "font_color": "white", "bg_color": ACCENT, "align": side})
        workbook.write_text(sheet, _HEADER_ROW, column, header, heading)
    ruled = {"bottom": 1, "bottom_color": "#DDDDDD"}
    text = {side: style({**ruled, "align": side}) for side in ("left", "right")}
    shares = {places: style({**ruled, "num_format": f"0.{'0' * places}%"}) for places in (1, 2)}
    count = style({**ruled, "num_format": "#,##0"})
    for row, values in enumerate(result_table.rows, start=_HEADER_ROW + 1):
        for column, value in enumerate(values):
            if isinstance(value, int | float):
                sheet.write_number(row, column, value, shares[decimals(value)] if isinstance(value, float) else count)
            elif value:
                workbook.write_text(sheet, row, column, value, text[sides[column]])
            else:
                sheet.write_blank(row, column, None, count)
    if result_table.plot and any(len(series.x) for series in result_table.plot.series):
        below = len(result_table.rows) <= 10  # A long table would push the chart off the screen.
        place = (_HEADER_ROW + len(result_table.rows) + 2, 0) if below else (1, len(widths) + 1)
        sheet.insert_chart(*place, charts.chart(result_table.plot), {"description": result_table.title})


def _height(text: str, characters: int) -> int:
    """Excel does not fit a merged row to its text."""
    return _LINE_POINTS * (len(text) // characters + 1) + 4
