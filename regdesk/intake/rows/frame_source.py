"""Reports from a pandas DataFrame, read as any other table is. Only the Python interface imports this, and pandas."""

from collections.abc import Generator, Iterator
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regdesk.domain.messages import FileProblem
from regdesk.domain.report import Reject, Report
from regdesk.intake.formats.sheet import Row, Sheet
from regdesk.intake.options import LayoutOptions
from regdesk.intake.rows.report_lines import ReportRows
from regdesk.intake.rows.table_source import TableSource
from regdesk.intake.tables.table import InputTable, has_content

_NAME = "DataFrame"  # Stands where a file's name would, in messages and in the `source` column.


class FrameSource(TableSource):
    """The reports in a DataFrame, which is left unchanged. Its rows are numbered from 0, as `iloc` takes them."""

    digest = ""  # A run reads one frame, so the row alone identifies a report that has no ids.

    def __init__(self, frame: pd.DataFrame, options: LayoutOptions) -> None:
        self._sheet = _FrameSheet(frame)
        self._first_rows: dict[str, int] = {}  # By Report.place.
        super().__init__(_NAME, [InputTable(self._sheet)], options)

    def position_of(self, report: Report) -> int:
        """Gives the position of the row that a report was read from, or of the first if it has several."""
        return self._first_rows[report.place]

    def _read(self) -> Iterator[Report | Reject]:
        yield from super()._read()
        # An empty line in a file is nothing, but whoever passes a frame has counted its rows.
        for row in self._sheet.rows():
            if not has_content(row):
                yield self._reject(row._replace(fault=FileProblem.EMPTY_ROW()))

    def _report_from_rows(self, report_rows: ReportRows) -> Report:
        report = super()._report_from_rows(report_rows)
        self._first_rows[report.place] = min(row.number for row in report_rows.rows)
        return report


class _FrameSheet(Sheet):
    """A frame's columns as text, followed by the named levels of its index, where ids are often kept."""

    in_workbook = False

    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(Path(_NAME))
        headers = [header_text(label) for label in frame.columns]
        # `array` keeps each value's own type, such as float32.
        columns = [frame.iloc[:, position].array for position in range(len(headers))]
        for level, name in enumerate(frame.index.names):
            if name is not None and header_text(name) not in headers:
                headers.append(header_text(name))
                columns.append(frame.index.get_level_values(level).array)
        self.header = Row(-1, headers)
        self._rows = [list(map(_cell_text, values)) for values in zip(*columns, strict=True)]

    def rows(self) -> Generator[Row]:
        for position, cells in enumerate(self._rows):
            self.fraction_read = position / len(self._rows)
            yield Row(position, cells)

    def size(self) -> int:
        return len(self._rows)

    def last_saved(self) -> tuple[int, int]:
        return 0, 0


def header_text(label: object) -> str:
    """Gives a column's label as text. The levels of a MultiIndex label are joined with spaces."""
    levels = label if isinstance(label, tuple) else (label,)
    return " ".join(filter(None, map(_cell_text, levels)))


def _cell_text(value: Any) -> str:
    """Gives a value as a file would hold it: "" if it is missing, 1234.0 as "1234", and a date in ISO form."""
    if isinstance(value, str):
        # str() turns a subclass into plain text. A lone surrogate, left by a bad decoding, cannot be tokenized.
        return str(value) if value.isascii() else value.encode(errors="replace").decode()
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float | np.floating):
        return _float_text(value)
    if isinstance(value, Decimal) and value == value.to_integral_value():  # As a database gives a number.
        return f"{value.to_integral_value():f}"
    if isinstance(value, datetime):  # The day is that of the value's own time zone.
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    if isinstance(value, pd.Period):
        return _period_text(value.start_time.date(), value.end_time.date())
    return str(value)


def _float_text(number: float | np.floating[Any]) -> str:
    """A number too long for its type has lost digits. It is spelled as Excel spells one, and as an id is flagged."""
    if np.isfinite(number) and np.spacing(np.abs(number)) > 1:
        return np.format_float_scientific(number, trim="-").upper()
    return str(int(number)) if float(number).is_integer() else str(number)


def _period_text(first: date, last: date) -> str:
    """Gives the day, month or year that holds the whole period, so that no part of a date is made up."""
    for length in (len("YYYY-MM-DD"), len("YYYY-MM"), len("YYYY")):
        if first.isoformat()[:length] == last.isoformat()[:length]:
            return first.isoformat()[:length]
    return f"{first}/{last}"
