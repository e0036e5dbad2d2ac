"""Plots as Excel's own charts."""

from collections.abc import Sequence
from itertools import count, cycle
from typing import TYPE_CHECKING, Any

from regdesk.evaluation.result_table import Plot, Value

if TYPE_CHECKING:
    from regdesk.export.workbook import Workbook

_DATA = "Chart data"
_TOP_DOWN = {"reverse": True, "crossing": "max", "interval_unit": 1, "major_gridlines": {"visible": False}}
# Color, fill, marker and dashes: a series is still told apart on a gray printout.
_LOOKS = (
    ("#1F5F8B", None, "circle", "solid"),
    ("#C26A00", "wide_upward_diagonal", "square", "dash"),
    ("#2E7D57", "small_check", "triangle", "round_dot"),
    ("#8E4A9E", "dark_vertical", "diamond", "dash_dot"),
    ("#586573", "wide_downward_diagonal", "x", "long_dash"),
    ("#B23A48", "percent_25", "star", "long_dash_dot_dot"),
)


class Charts:
    """Keeps their figures on a hidden sheet. Names go there too, where none can be taken for a formula."""

    def __init__(self, workbook: "Workbook") -> None:
        self._workbook = workbook
        self._sheet = workbook.book.add_worksheet(_DATA)
        self._sheet.hide()
        self._rows = count()

    def chart(self, plot: Plot) -> Any:
        names = plot.categories
        kind = {"type": "bar"} if names else {"type": "scatter", "subtype": "straight_with_markers"}
        chart = self._workbook.book.add_chart(kind)
        for series, (color, pattern, marker, dashes) in zip(plot.series, cycle(_LOOKS)):
            if not len(series.x):
                continue
            look: dict[str, Any]
            if names:
                hatched = {"pattern": {"pattern": pattern, "fg_color": color, "bg_color": "#FFFFFF"}}
                look = {"gap": 60, "border": {"color": color}, **(hatched if pattern else {"fill": {"color": color}})}
            else:
                look = {
                    "line": {"color": color, "width": 1.75, "dash_type": dashes},
                    "marker": {"type": marker, "size": 5, "fill": {"color": color}, "border": {"color": color}},
                }
            x, y = (names, plot.bars(series)) if names else (series.x, series.y)
            places = {"name": self._stored([series.name]), "categories": self._stored(x), "values": self._stored(y)}
            chart.add_series({**places, **look})
        x_axis, y_axis = self._axis(plot.x_title, plot.x_is_share), self._axis(plot.y_title, plot.y_is_share)
        if names:  # The bars lie on their side, so that long names can be read.
            chart.set_y_axis({**x_axis, **_TOP_DOWN})
            chart.set_x_axis({**y_axis, "min": 0})
        else:
            chart.set_x_axis(x_axis)
            chart.set_y_axis(y_axis)
        chart.set_title({"none": True})
        chart.set_legend({"position": "bottom", "none": [each.name for each in plot.series] == [plot.y_title]})
        chart.set_size({"width": 680, "height": max(360, 130 + len(names) * (10 + 10 * len(plot.series)))})
        return chart

    def _axis(self, title: str, is_share: bool) -> dict[str, Any]:
        named = {"name": self._stored([title]), "data": [title], "name_font": {"bold": False}} if title else {}
        shares = {"num_format": "0%", "max": 1} if is_share else {}
        return {**named, **shares, "major_gridlines": {"visible": True, "line": {"color": "#DDDDDD"}}}

    def _stored(self, values: Sequence[Value]) -> str:
        """Writes them along a new row, and gives a reference to it."""
        from xlsxwriter.utility import xl_range_abs

        row = next(self._rows)
        for column, value in enumerate(values):
            if isinstance(value, str):
                self._workbook.write_text(self._sheet, row, column, value)
            elif value is not None:
                self._sheet.write_number(row, column, value)
        return f"='{_DATA}'!{xl_range_abs(row, 0, row, len(values) - 1)}"
