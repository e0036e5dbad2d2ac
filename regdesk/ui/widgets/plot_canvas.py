"""Draws a `Plot` with pyqtgraph. Titles and legends are escaped, because pyqtgraph reads them as HTML."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QBrush, QColor
from PySide6.QtWidgets import QFrame

from regdesk.evaluation.result_table import Plot
from regdesk.ui.theme import LIGHT, current_colors
from regdesk.ui.widgets.controls import characters_width
from regdesk.ui.widgets.layouts import vbox

_MAX_NAME_CHARACTERS, _BAR_GROUP_HEIGHT = 26, 0.76
_QUARTER_TICKS = [(0.25, ""), (0.5, "50%"), (0.75, ""), (1, "100%")]


@dataclass(frozen=True)
class _SeriesAppearance:
    """A series' color in each theme, and the patterns that tell it apart without color."""

    on_light: str
    on_dark: str
    hatching: Qt.BrushStyle
    marker: str
    dashes: Qt.PenStyle

    @property
    def color(self) -> QColor:
        return QColor(self.on_light if current_colors() is LIGHT else self.on_dark)


_APPEARANCES = (
    _SeriesAppearance("#1F5F8B", "#6CB2E6", Qt.BrushStyle.SolidPattern, "o", Qt.PenStyle.SolidLine),
    _SeriesAppearance("#B35F00", "#F0BE62", Qt.BrushStyle.BDiagPattern, "s", Qt.PenStyle.DashLine),
    _SeriesAppearance("#2E7D57", "#7CCBA2", Qt.BrushStyle.Dense4Pattern, "t1", Qt.PenStyle.DotLine),
    _SeriesAppearance("#8E4A9E", "#CFA0DC", Qt.BrushStyle.VerPattern, "d", Qt.PenStyle.DashDotLine),
    _SeriesAppearance("#586573", "#A0ABB7", Qt.BrushStyle.NoBrush, "x", Qt.PenStyle.DashDotDotLine),
    _SeriesAppearance("#B23A48", "#F0909A", Qt.BrushStyle.DiagCrossPattern, "star", Qt.PenStyle.SolidLine),
)


class _PlotAxis(pg.AxisItem):  # type: ignore[misc]
    """An axis whose ticks can be labelled as percentages, or at whole numbers only."""

    as_percent = whole_numbers = False

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        if self.as_percent:
            return [f"{round(value * 100, 6):g}%" if -1e-9 < value < 1 + 1e-9 else "" for value in values]
        return ["" if self.whole_numbers and value % 1 else f"{round(value, 9):,g}" for value in values]


class PlotCanvas(QFrame):
    """Shows one plot: horizontal bars if it has categories, or else lines. It is redrawn when the theme changes."""

    _last_plot: tuple[Plot, bool] | None = None

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._axes = {side: _PlotAxis(side) for side in ("left", "bottom")}
        self.view = pg.PlotWidget(background=None, enableMenu=False, axisItems=self._axes)
        self.view.setAntialiasing(True)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The plot is not interactive.
        self.view.setStyleSheet("background: transparent")
        self.plot_item = self.view.getPlotItem()
        self.plot_item.setMouseEnabled(False, False)
        self.plot_item.hideButtons()
        self.plot_item.setContentsMargins(0, 4, 18, 0)
        self.legend = pg.LegendItem(colCount=2, frame=False, verSpacing=-4)
        self.plot_item.layout.addItem(self.legend, 4, 0, 1, 2, Qt.AlignmentFlag.AlignRight)
        box = vbox(self.view)
        box.setContentsMargins(6, 6, 6, 6)
        self.setLayout(box)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.PaletteChange and self._last_plot:
            self.draw(*self._last_plot)
        super().changeEvent(event)

    def draw(self, plot: Plot, as_percent: bool) -> None:
        """Replaces the plot. With `as_percent`, an axis of fractions is labelled in percent."""
        self._last_plot = (plot, as_percent)
        self.plot_item.clear()
        self.legend.clear()
        self.legend.setLabelTextColor(current_colors().text)
        categories = plot.categories
        items = self._bar_items(plot, categories) if categories else self._line_items(plot)
        for series, item in zip(plot.series, items, strict=True):
            self.plot_item.addItem(item)
            if len(plot.series) > 1 or series.name != plot.y_title:
                self.legend.addItem(_legend_swatch(item) if categories else item, html.escape(self._elide(series.name)))
        # The bars are horizontal, so that long names can be read.
        x_axis, y_axis = (self._axes[side] for side in (("left", "bottom") if categories else ("bottom", "left")))
        for axis, title, is_share in ((x_axis, plot.x_title, plot.x_is_share), (y_axis, plot.y_title, plot.y_is_share)):
            axis.as_percent = as_percent and is_share
            axis.enableAutoSIPrefix(False)
            axis.setPen(current_colors().line)
            axis.setTextPen(current_colors().text)
            axis.setLabel(html.escape(title), color=current_colors().quiet)
            axis.setStyle(maxTickLevel=0, hideOverlappingLabels=False)
            axis.setTickDensity(2)
            axis.setTicks(None)
            axis.setZValue(-1000)
        x_axis.whole_numbers = all(isinstance(x, int) for series in plot.series for x in series.x)
        y_axis.whole_numbers = all(isinstance(y, int) for series in plot.series for y in series.y)
        self.plot_item.invertY(bool(categories))
        self.plot_item.showGrid(x=True, y=not categories, alpha=0.7)
        self.plot_item.enableAutoRange()
        ticks = [self._elide(name) for name in categories]
        widest = max(map(self.fontMetrics().horizontalAdvance, ticks or ["100.0%"]))
        self._axes["left"].setWidth(widest + 2 * self.fontMetrics().height())
        if categories:
            x_axis.setTicks([list(enumerate(ticks))])
            y_axis.setTicks([_QUARTER_TICKS] if y_axis.as_percent else None)
            longest = max((value or 0 for series in plot.series for value in series.y), default=0)
            self.plot_item.setRange(xRange=(0, (1 if y_axis.as_percent else longest or 1) * 1.12), padding=0)
            self.plot_item.setRange(yRange=(-0.6, len(categories) - 0.4), padding=0)
        self.view.setAccessibleName(f"Plot: {', '.join(filter(None, (plot.y_title, plot.x_title)))}")
        self.view.setAccessibleDescription(", ".join(series.name for series in plot.series))

    def _bar_items(self, plot: Plot, categories: Sequence[str]) -> list[Any]:
        height = _BAR_GROUP_HEIGHT / len(plot.series)
        return [
            pg.BarGraphItem(
                x0=0,
                width=[value or 0 for value in plot.bars(series)],
                y0=[position - _BAR_GROUP_HEIGHT / 2 + number * height for position in range(len(categories))],
                height=height * 0.85,
                pen=appearance.color,
                brush=QBrush(appearance.color, appearance.hatching),
            )
            for number, (series, appearance) in enumerate(zip(plot.series, cycle(_APPEARANCES)))
        ]

    def _line_items(self, plot: Plot) -> list[Any]:
        return [
            pg.PlotDataItem(
                [x for x, y in zip(series.x, series.y, strict=True) if y is not None],
                [y for y in series.y if y is not None],
                antialias=True,
                pen=pg.mkPen(appearance.color, width=2, style=appearance.dashes),
                symbol=appearance.marker if len(series.x) <= 60 else None,
                symbolSize=7,
                symbolPen=appearance.color,
                symbolBrush=appearance.color
                if appearance is _APPEARANCES[0]
                else None,  # Hollow, so that none hides another.
            )
            for series, appearance in zip(plot.series, cycle(_APPEARANCES))
        ]

    def _elide(self, name: str) -> str:
        return self.fontMetrics().elidedText(
            name, Qt.TextElideMode.ElideMiddle, characters_width(self, _MAX_NAME_CHARACTERS)
        )


def _legend_swatch(bars: Any) -> Any:
    """A square in the bars' style. The legend would draw a line through a bar item's own sample."""
    return pg.ScatterPlotItem(symbol="s", size=13, pen=bars.opts["pen"], brush=bars.opts["brush"])
