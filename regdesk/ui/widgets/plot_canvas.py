"""Draws a plot with pyqtgraph, which reads titles and legends as markup."""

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
from regdesk.ui.theme import LIGHT, colors
from regdesk.ui.widgets.basics import characters, column

_NAME_CHARACTERS, _BARS_FILL = 26, 0.76
_QUARTERS = [(0.25, ""), (0.5, "50%"), (0.75, ""), (1, "100%")]


@dataclass(frozen=True)
class _Look:
    """No series is told apart by its color alone."""

    on_light: str
    on_dark: str
    hatching: Qt.BrushStyle
    marker: str
    dashes: Qt.PenStyle

    @property
    def color(self) -> QColor:
        return QColor(self.on_light if colors() is LIGHT else self.on_dark)


_LOOKS = (
    _Look("#1F5F8B", "#6CB2E6", Qt.BrushStyle.SolidPattern, "o", Qt.PenStyle.SolidLine),
    _Look("#B35F00", "#F0BE62", Qt.BrushStyle.BDiagPattern, "s", Qt.PenStyle.DashLine),
    _Look("#2E7D57", "#7CCBA2", Qt.BrushStyle.Dense4Pattern, "t1", Qt.PenStyle.DotLine),
    _Look("#8E4A9E", "#CFA0DC", Qt.BrushStyle.VerPattern, "d", Qt.PenStyle.DashDotLine),
    _Look("#586573", "#A0ABB7", Qt.BrushStyle.NoBrush, "x", Qt.PenStyle.DashDotDotLine),
    _Look("#B23A48", "#F0909A", Qt.BrushStyle.DiagCrossPattern, "star", Qt.PenStyle.SolidLine),
)


class _Axis(pg.AxisItem):  # type: ignore[misc]
    percents = counts = False

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        if self.percents:
            return [f"{round(value * 100, 6):g}%" if -1e-9 < value < 1 + 1e-9 else "" for value in values]
        return ["" if self.counts and value % 1 else f"{round(value, 9):,g}" for value in values]


class Canvas(QFrame):
    _drawn: tuple[Plot, bool] | None = None

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._axes = {side: _Axis(side) for side in ("left", "bottom")}
        self.view = pg.PlotWidget(background=None, enableMenu=False, axisItems=self._axes)
        self.view.setAntialiasing(True)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # There is nothing to do in it.
        self.view.setStyleSheet("background: transparent")
        self.item = self.view.getPlotItem()
        self.item.setMouseEnabled(False, False)
        self.item.hideButtons()
        self.item.setContentsMargins(0, 4, 18, 0)
        self.legend = pg.LegendItem(colCount=2, frame=False, verSpacing=-4)
        self.item.layout.addItem(self.legend, 4, 0, 1, 2, Qt.AlignmentFlag.AlignRight)
        box = column(self.view)
        box.setContentsMargins(6, 6, 6, 6)
        self.setLayout(box)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.PaletteChange and self._drawn:
            self.draw(*self._drawn)
        super().changeEvent(event)

    def draw(self, plot: Plot, percents: bool) -> None:
        """With `percents`, an axis of shares is marked in percent."""
        self._drawn = (plot, percents)
        self.item.clear()
        self.legend.clear()
        self.legend.setLabelTextColor(colors().text)
        names = plot.categories
        drawn = self._bars(plot, names) if names else self._lines(plot)
        for series, item in zip(plot.series, drawn, strict=True):
            self.item.addItem(item)
            if len(plot.series) > 1 or series.name != plot.y_title:
                self.legend.addItem(_swatch(item) if names else item, html.escape(self._shortened(series.name)))
        # The bars lie on their side, so that long names can be read.
        x_axis, y_axis = (self._axes[side] for side in (("left", "bottom") if names else ("bottom", "left")))
        for axis, title, is_share in ((x_axis, plot.x_title, plot.x_is_share), (y_axis, plot.y_title, plot.y_is_share)):
            axis.percents = percents and is_share
            axis.enableAutoSIPrefix(False)
            axis.setPen(colors().line)
            axis.setTextPen(colors().text)
            axis.setLabel(html.escape(title), color=colors().quiet)
            axis.setStyle(maxTickLevel=0, hideOverlappingLabels=False)
            axis.setTickDensity(2)
            axis.setTicks(None)
            axis.setZValue(-1000)
        x_axis.counts = all(isinstance(x, int) for series in plot.series for x in series.x)
        y_axis.counts = all(isinstance(y, int) for series in plot.series for y in series.y)
        self.item.invertY(bool(names))
        self.item.showGrid(x=True, y=not names, alpha=0.7)
        self.item.enableAutoRange()
        ticks = [self._shortened(name) for name in names]
        widest = max(map(self.fontMetrics().horizontalAdvance, ticks or ["100.0%"]))
        self._axes["left"].setWidth(widest + 2 * self.fontMetrics().height())
        if names:
            x_axis.setTicks([list(enumerate(ticks))])
            y_axis.setTicks([_QUARTERS] if y_axis.percents else None)
            longest = max((value or 0 for series in plot.series for value in series.y), default=0)
            self.item.setRange(xRange=(0, (1 if y_axis.percents else longest or 1) * 1.12), padding=0)
            self.item.setRange(yRange=(-0.6, len(names) - 0.4), padding=0)
        self.view.setAccessibleName(f"Plot: {', '.join(filter(None, (plot.y_title, plot.x_title)))}")
        self.view.setAccessibleDescription(", ".join(series.name for series in plot.series))

    def _bars(self, plot: Plot, names: Sequence[str]) -> list[Any]:
        height = _BARS_FILL / len(plot.series)
        return [
            pg.BarGraphItem(
                x0=0,
                width=[value or 0 for value in plot.bars(series)],
                y0=[at - _BARS_FILL / 2 + number * height for at in range(len(names))],
                height=height * 0.85,
                pen=look.color,
                brush=QBrush(look.color, look.hatching),
            )
            for number, (series, look) in enumerate(zip(plot.series, cycle(_LOOKS)))
        ]

    def _lines(self, plot: Plot) -> list[Any]:
        return [
            pg.PlotDataItem(
                [x for x, y in zip(series.x, series.y, strict=True) if y is not None],
                [y for y in series.y if y is not None],
                antialias=True,
                pen=pg.mkPen(look.color, width=2, style=look.dashes),
                symbol=look.marker if len(series.x) <= 60 else None,
                symbolSize=7,
                symbolPen=look.color,
                symbolBrush=look.color if look is _LOOKS[0] else None,  # Hollow, so that none hides another.
            )
            for series, look in zip(plot.series, cycle(_LOOKS))
        ]

    def _shortened(self, name: str) -> str:
        return self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, characters(self, _NAME_CHARACTERS))


def _swatch(bars: Any) -> Any:
    """The legend would strike a line through a bar's own sample."""
    return pg.ScatterPlotItem(symbol="s", size=13, pen=bars.opts["pen"], brush=bars.opts["brush"])
