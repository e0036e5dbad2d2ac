"""Draws the plots of an evaluation as Excel's own charts."""

from collections.abc import Sequence
from itertools import count, cycle
from typing import Any, NamedTuple

from regdesk.evaluation.result_table import Plot, Value
from regdesk.export.workbook import ACCENT_COLOR, Workbook, write_text

_DATA_SHEET = "Chart data"
_TOP_DOWN_AXIS = {"reverse": True, "crossing": "max", "interval_unit": 1, "major_gridlines": {"visible": False}}


class _SeriesStyle(NamedTuple):
    """More than a color, so that a series is still told apart on a gray printout."""

    color: str
    pattern: str | None
    marker: str
    dashes: str

    def bar_options(self) -> dict[str, Any]:
        options = {"gap": 60, "border": {"color": self.color}}
        if self.pattern:
            return {**options, "pattern": {"pattern": self.pattern, "fg_color": self.color, "bg_color": "#FFFFFF"}}
        return {**options, "fill": {"color": self.color}}

    def line_options(self) -> dict[str, Any]:
        return {
            "line": {"color": self.color, "width": 1.75, "dash_type": self.dashes},
            "marker": {"type": self.marker, "size": 5, "fill": {"color": self.color}, "border": {"color": self.color}},
        }


_SERIES_STYLES = (
    _SeriesStyle(ACCENT_COLOR, None, "circle", "solid"),
    _SeriesStyle("#C26A00", "wide_upward_diagonal", "square", "dash"),
    _SeriesStyle("#2E7D57", "small_check", "triangle", "round_dot"),
    _SeriesStyle("#8E4A9E", "dark_vertical", "diamond", "dash_dot"),
    _SeriesStyle("#586573", "wide_downward_diagonal", "x", "long_dash"),
    _SeriesStyle("#B23A48", "percent_25", "star", "long_dash_dot_dot"),
)


class ChartMaker:
    """Makes a workbook's charts, and adds a hidden sheet for their figures.

    Names and titles go on that sheet too, where none can be taken for a formula.
    """

    def __init__(self, workbook: Workbook) -> None:
        self._book = workbook.book
        self._data_sheet = workbook.add_sheet(_DATA_SHEET)
        self._data_sheet.hide()
        self._free_rows = count()

    def chart(self, plot: Plot) -> Any:
        """An XlsxWriter chart to insert in a sheet: bars if the plot has categories, and otherwise lines."""
        categories = plot.categories
        kind = {"type": "bar"} if categories else {"type": "scatter", "subtype": "straight_with_markers"}
        chart = self._book.add_chart(kind)
        for series, style in zip(plot.series, cycle(_SERIES_STYLES)):
            if not len(series.x):
                continue
            options = style.bar_options() if categories else style.line_options()
            x, y = (categories, plot.bars(series)) if categories else (series.x, series.y)
            for option, values in (("name", [series.name]), ("categories", x), ("values", y)):
                options[option] = self._store(values)
                # A chart holds a copy of its cells for previews, and XlsxWriter cannot read streamed cells back.
                options[f"{option}_data"] = list(values)
            chart.add_series(options)
        x_axis, y_axis = self._axis(plot.x_title, plot.x_is_share), self._axis(plot.y_title, plot.y_is_share)
        if categories:  # The bars lie on their side, so that long names can be read.
            chart.set_y_axis({**x_axis, **_TOP_DOWN_AXIS})
            chart.set_x_axis({**y_axis, "min": 0})
        else:
            chart.set_x_axis(x_axis)
            chart.set_y_axis(y_axis)
        chart.set_title({"none": True})
        legend_repeats_axis = [series.name for series in plot.series] == [plot.y_title]
        chart.set_legend({"position": "bottom", "none": legend_repeats_axis})
        chart.set_size({"width": 680, "height": max(360, 130 + len(categories) * (10 + 10 * len(plot.series)))})
        return chart

    def _axis(self, title: str, is_share: bool) -> dict[str, Any]:
        options: dict[str, Any] = {"major_gridlines": {"visible": True, "line": {"color": "#DDDDDD"}}}
        if title:
            options |= {"name": self._store([title]), "data": [title], "name_font": {"bold": False}}
        if is_share:
            options |= {"num_format": "0%", "max": 1}
        return options

    def _store(self, values: Sequence[Value]) -> list[str | int]:
        """Writes the values along a new row of the hidden sheet, and returns their range as XlsxWriter takes it."""
        row = next(self._free_rows)
        for column, value in enumerate(values):
            if isinstance(value, str):
                write_text(self._data_sheet, row, column, value)
            elif value is not None:
                self._data_sheet.write_number(row, column, value)
        return [_DATA_SHEET, row, 0, row, len(values) - 1]
