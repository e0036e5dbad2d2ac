"""Findings as a workbook: a summary, then each exhibit on a sheet with its chart."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regdesk import __version__
from regdesk.domain.exhibit import Exhibit, decimals, in_words
from regdesk.export.charts import Charts
from regdesk.export.tables import ACCENT, Table, is_csv, write_tables

if TYPE_CHECKING:
    from regdesk.export.workbook import Workbook

_PAGE_CHARACTERS, _WIDEST_COLUMN, _LINE_POINTS, _SHEET_NAME = 95, 45, 15, 31
_HEADER_ROW = 3


def write_findings(
    path: Path, summary: Sequence[str], exhibits: Sequence[Exhibit], tables: Sequence[Table] = ()
) -> None:
    """A CSV file holds the first exhibit's table alone."""

    def cover(workbook: "Workbook") -> None:
        names = [_sheet_name(number, exhibit.title) for number, exhibit in enumerate(exhibits, start=1)]
        contents = [*zip(names, (each.title for each in exhibits), strict=True), *((t.name, t.name) for t in tables)]
        _add_summary(workbook, summary, contents)
        charts = Charts(workbook)
        for name, exhibit in zip(names, exhibits, strict=True):
            _add_exhibit(workbook, name, exhibit, charts)

    if is_csv(path):
        tables = [Table(each.title, each.headers, each.rows) for each in exhibits[:1]] or [Table("", [], [])]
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


def _add_exhibit(workbook: "Workbook", name: str, exhibit: Exhibit, charts: Charts) -> None:
    style = workbook.book.add_format
    sheet = _add_page(workbook, name, exhibit.title)
    widths = []
    for column, header in enumerate(exhibit.headers):
        longest = max(map(len, [header, *(in_words(row[column]) for row in exhibit.rows)]))
        widths.append(min(max(longest + 3, 7), _WIDEST_COLUMN))
        sheet.set_column(column, column, widths[-1])
    wrapped = style({"text_wrap": True, "valign": "top"})
    sheet.set_row(1, _height(exhibit.note, sum(widths)))
    sheet.merge_range(1, 0, 1, max(len(widths) - 1, 1), "", wrapped)
    workbook.write_text(sheet, 1, 0, exhibit.note, wrapped)

    sides = ["right" if exhibit.is_figures(column) else "left" for column in range(len(widths))]
    for column, (header, side) in enumerate(zip(exhibit.headers, sides, strict=True)):
        heading = style({"bold": True, "font_color": "white", "bg_color": ACCENT, "align": side})
        workbook.write_text(sheet, _HEADER_ROW, column, header, heading)
    ruled = {"bottom": 1, "bottom_color": "#DDDDDD"}
    text = {side: style({**ruled, "align": side}) for side in ("left", "right")}
    shares = {places: style({**ruled, "num_format": f"0.{'0' * places}%"}) for places in (1, 2)}
    count = style({**ruled, "num_format": "#,##0"})
    for row, values in enumerate(exhibit.rows, start=_HEADER_ROW + 1):
        for column, value in enumerate(values):
            if isinstance(value, int | float):
                sheet.write_number(row, column, value, shares[decimals(value)] if isinstance(value, float) else count)
            elif value:
                workbook.write_text(sheet, row, column, value, text[sides[column]])
            else:
                sheet.write_blank(row, column, None, count)
    if exhibit.plot and any(len(series.x) for series in exhibit.plot.series):
        below = len(exhibit.rows) <= 10  # A long table would push the chart off the screen.
        place = (_HEADER_ROW + len(exhibit.rows) + 2, 0) if below else (1, len(widths) + 1)
        sheet.insert_chart(*place, charts.chart(exhibit.plot), {"description": exhibit.title})


def _height(text: str, characters: int) -> int:
    """Excel does not fit a merged row to its text."""
    return _LINE_POINTS * (len(text) // characters + 1) + 4
