"""Saves an evaluation as a workbook: a summary, then each result table on a sheet with its chart."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from regdesk import __version__
from regdesk.evaluation.result_table import ResultTable, decimals, format_value
from regdesk.export.charts import ChartMaker
from regdesk.export.tables import OutputTable, add_tables, check_destination, is_csv, write_tables
from regdesk.export.workbook import HEADER_STYLE, Workbook, Worksheet, write_text, write_workbook

_SUMMARY_WIDTH, _WIDEST_COLUMN = 95, 45  # In characters.
_LINE_HEIGHT = 15  # In points.
_LONGEST_SHEET_NAME = 31
_NOTE_ROW, _HEADER_ROW = 1, 3
_MOST_ROWS_ABOVE_A_CHART = 10  # A longer table would push its chart off the screen, so the chart goes beside it.


def write_evaluation_report(
    path: Path, summary: Sequence[str], result_tables: Sequence[ResultTable], tables: Sequence[OutputTable] = ()
) -> None:
    """Saves a workbook with the `summary` sentences, a sheet for each result table, and then `tables`.

    A CSV file holds the first result table alone.
    """

    def fill(workbook: Workbook) -> None:
        by_sheet_name = {_sheet_name(number, each.title): each for number, each in enumerate(result_tables, start=1)}
        titles = {name: each.title for name, each in by_sheet_name.items()}
        _add_summary(workbook, summary, titles | {table.name: table.name for table in tables})
        charts = ChartMaker(workbook)
        for name, result_table in by_sheet_name.items():
            _add_result_table(workbook, name, result_table, charts)
        add_tables(workbook, tables)

    check_destination(path)
    if is_csv(path):
        first = result_tables[0] if result_tables else ResultTable("", "", [], [])
        write_tables(path, [OutputTable(first.title, first.headers, first.rows)])
    else:
        write_workbook(path, fill)


def _sheet_name(number: int, title: str) -> str:
    """The title without the signs that Excel forbids. The number keeps shortened titles apart."""
    return " ".join([str(number), *re.findall(r"[0-9A-Za-zÀ-\u1fff-]+", title)])[:_LONGEST_SHEET_NAME].rstrip()


def _add_summary(workbook: Workbook, summary: Sequence[str], titles: dict[str, str]) -> None:
    """Adds the sentences, and a link to each sheet. `titles` has the links' text by sheet name."""
    sheet = workbook.add_titled_sheet("Summary", "What regdesk measured")
    sheet.set_column(0, 0, _SUMMARY_WIDTH)
    wrapped = workbook.book.add_format({"text_wrap": True, "valign": "top"})
    made = f"Made on {datetime.now():%Y-%m-%d %H:%M}, by regdesk {__version__}."
    for row, sentence in enumerate([*summary, made], start=2):
        sheet.set_row(row, _row_height(sentence, _SUMMARY_WIDTH))
        write_text(sheet, row, 0, sentence, wrapped)
    header_row = len(summary) + 4
    write_text(sheet, header_row, 0, "Sheets", workbook.header_format)
    for row, (name, title) in enumerate(titles.items(), start=header_row + 1):
        sheet.write_url(row, 0, f"internal:'{name}'!A1")
        write_text(sheet, row, 0, title, workbook.book.get_default_url_format())


def _add_result_table(workbook: Workbook, name: str, table: ResultTable, charts: ChartMaker) -> None:
    """Adds a sheet with the table's title, note, cells and chart."""
    sheet = workbook.add_titled_sheet(name, table.title)
    widths = []
    for column, header in enumerate(table.headers):
        longest = max(map(len, [header, *(format_value(row[column]) for row in table.rows)]))
        widths.append(min(max(longest + 3, 7), _WIDEST_COLUMN))
        sheet.set_column(column, column, widths[-1])
    wrapped = workbook.book.add_format({"text_wrap": True, "valign": "top"})
    sheet.set_row(_NOTE_ROW, _row_height(table.note, sum(widths)))
    sheet.merge_range(_NOTE_ROW, 0, _NOTE_ROW, max(len(widths) - 1, 1), "", wrapped)
    write_text(sheet, _NOTE_ROW, 0, table.note, wrapped)
    _write_cells(workbook, sheet, table)
    if table.plot and any(len(series.x) for series in table.plot.series):
        below = len(table.rows) <= _MOST_ROWS_ABOVE_A_CHART
        row, column = (_HEADER_ROW + len(table.rows) + 2, 0) if below else (_NOTE_ROW, len(widths) + 1)
        sheet.insert_chart(row, column, charts.chart(table.plot), {"description": table.title})


def _write_cells(workbook: Workbook, sheet: Worksheet, table: ResultTable) -> None:
    """Writes the headers and rows, with shares as percentages."""
    add_format = workbook.book.add_format
    alignments = ["right" if table.is_figures(column) else "left" for column in range(len(table.headers))]
    for column, (header, alignment) in enumerate(zip(table.headers, alignments, strict=True)):
        write_text(sheet, _HEADER_ROW, column, header, add_format({**HEADER_STYLE, "align": alignment}))
    ruled = {"bottom": 1, "bottom_color": "#DDDDDD"}
    text_formats = {alignment: add_format({**ruled, "align": alignment}) for alignment in ("left", "right")}
    share_formats = {places: add_format({**ruled, "num_format": f"0.{'0' * places}%"}) for places in (1, 2)}
    count_format = add_format({**ruled, "num_format": "#,##0"})
    for row, values in enumerate(table.rows, start=_HEADER_ROW + 1):
        for column, value in enumerate(values):
            if isinstance(value, float):
                sheet.write_number(row, column, value, share_formats[decimals(value)])
            elif isinstance(value, int):
                sheet.write_number(row, column, value, count_format)
            elif value:
                write_text(sheet, row, column, value, text_formats[alignments[column]])
            else:
                sheet.write_blank(row, column, None, count_format)


def _row_height(text: str, characters_per_line: int) -> int:
    """In points. Excel does not fit a merged row to its text."""
    return _LINE_HEIGHT * (len(text) // characters_per_line + 1) + 4
