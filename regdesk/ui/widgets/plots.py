"""Plot widgets that import pyqtgraph only when they first draw, since it would slow the window's start."""

from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from regdesk.evaluation.result_table import Plot, Series
from regdesk.ui.widgets.controls import label
from regdesk.ui.widgets.layouts import frame, hbox, vbox

if TYPE_CHECKING:
    from regdesk.ui.widgets.plot_canvas import PlotCanvas


class PlotView(QWidget):
    """Shows one `Plot` at a time."""

    def __init__(self) -> None:
        super().__init__()
        self.canvas: PlotCanvas | None = None
        self._layout = vbox()
        self.setLayout(self._layout)
        self.setMinimumSize(300, 160)

    def show_plot(self, plot: Plot, as_percent: bool = True) -> None:
        if self.canvas is None:
            from regdesk.ui.widgets.plot_canvas import PlotCanvas

            self.canvas = PlotCanvas()
            self._layout.addWidget(self.canvas)
        self.canvas.draw(plot, as_percent)
        self.canvas.show()


class LivePlot(PlotView):
    """A line plot that grows as measurements arrive. `points` holds each series' x values and y values, by name."""

    def __init__(self, x_title: str = "Pass through the reports", y_title: str = "") -> None:
        super().__init__()
        self._titles = (x_title, y_title)
        self.points: dict[str, tuple[list[float], list[float]]] = {}
        placeholder = label("The line begins after the first pass.", "quiet")
        placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._placeholder = frame(hbox(placeholder), "card")
        self._layout.addWidget(self._placeholder)

    def add_point(self, series: str, x: float, y: float) -> None:
        xs, ys = self.points.setdefault(series, ([], []))
        xs.append(x)
        ys.append(y)
        self._placeholder.hide()
        self.show_plot(
            Plot(*self._titles, [Series(name, *each) for name, each in self.points.items()]), as_percent=False
        )

    def clear(self) -> None:
        self.points = {}
        self._placeholder.show()
        if self.canvas:
            self.canvas.hide()


def preload_plotting() -> None:
    """Imports pyqtgraph. Call it in a background job, so that the first plot does not freeze the window."""
    import_module("pyqtgraph")
