"""Shows exhibits: a chooser, a note, a plot and a table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from regdesk.evaluation.result_table import Plot, ResultTable, Series, Value, format_value
from regdesk.ui.widgets.basics import characters, column, combo, frame, label, row, split
from regdesk.ui.widgets.table import Column, RecordTable

if TYPE_CHECKING:
    from regdesk.ui.widgets.plot_canvas import Canvas

_WIDEST_COLUMN = 34


class PlotView(QWidget):
    """Loads pyqtgraph when it first has something to draw, since that would slow the window's start."""

    def __init__(self) -> None:
        super().__init__()
        self.canvas: Canvas | None = None
        self._box = column()
        self.setLayout(self._box)
        self.setMinimumSize(300, 160)

    def show_plot(self, plot: Plot, percents: bool = True) -> None:
        if self.canvas is None:
            from regdesk.ui.widgets.plot_canvas import Canvas

            self.canvas = Canvas()
            self._box.addWidget(self.canvas)
        self.canvas.draw(plot, percents)
        self.canvas.show()


class LivePlot(PlotView):
    """Lines that grow as measurements arrive."""

    def __init__(self, x_title: str = "Pass through the reports", y_title: str = "") -> None:
        super().__init__()
        self._titles = (x_title, y_title)
        self.points: dict[str, tuple[list[float], list[float]]] = {}
        waiting = label("The line begins after the first pass.", "quiet")
        waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._waiting = frame(row(waiting), "card")
        self._box.addWidget(self._waiting)

    def add(self, series: str, x: float, y: float) -> None:
        xs, ys = self.points.setdefault(series, ([], []))
        xs.append(x)
        ys.append(y)
        self._waiting.hide()
        self.show_plot(Plot(*self._titles, [Series(name, *each) for name, each in self.points.items()]), percents=False)

    def clear(self) -> None:
        self.points = {}
        self._waiting.show()
        if self.canvas:
            self.canvas.hide()


class ResultTablesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._exhibits: Sequence[ResultTable] = ()
        self.chooser = combo("Results to show", self._show_chosen, characters=30)
        self.note = label(kind="quiet", wrap=True)
        self.plot = PlotView()
        self.table: RecordTable[Sequence[Value]] = RecordTable("Results", when_empty="Nothing has been measured yet.")
        self.table.horizontalHeader().setStretchLastSection(False)
        self._panes = split((self.table, 3), (self.plot, 2))
        self.setLayout(
            column(row(self.chooser, self.note, spacing=12, stretch=self.note), self._panes, stretch=self._panes)
        )
        self._show_chosen()

    def show_exhibits(self, result_tables: Sequence[ResultTable]) -> None:
        """Stays on the exhibit of the same title, so that two models' results are easy to compare."""
        chosen = self.chooser.currentText()
        self._exhibits = result_tables
        self.chooser.clear()
        self.chooser.addItems([result_table.title for result_table in result_tables])
        self.chooser.setCurrentIndex(max(self.chooser.findText(chosen), 0))
        self._show_chosen()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_table()

    def _show_chosen(self) -> None:
        result_table = (
            self._exhibits[self.chooser.currentIndex()] if self._exhibits else ResultTable("Results", "", (), ())
        )
        self.chooser.setEnabled(bool(self._exhibits))
        self.note.setText(result_table.note)
        self.table.setAccessibleName(result_table.title)
        self.table.set_columns(result_table_columns(result_table), result_table.rows)
        self._fit_table()
        self.table.setShowGrid(result_table.plot is None)
        self.plot.setVisible(result_table.plot is not None)
        if result_table.plot:
            self.plot.show_plot(result_table.plot)

    def _fit_table(self) -> None:
        """It gets the room that its columns need, and the plot gets the rest."""
        header = self.table.horizontalHeader()
        header.resizeSections(QHeaderView.ResizeMode.ResizeToContents)
        widest = characters(self, _WIDEST_COLUMN)
        for at in range(header.count()):
            header.resizeSection(at, min(header.sectionSize(at) + 3, widest))
        room = self.width() - self._panes.handleWidth()
        needed = min(header.length() + self.table.verticalScrollBar().sizeHint().width() + 8, room * 7 // 10)
        self._panes.setSizes([needed, room - needed])


def result_table_columns(result_table: ResultTable) -> list[Column[Sequence[Value]]]:
    return [_column(result_table, at) for at in range(len(result_table.headers))]


def _column(result_table: ResultTable, at: int) -> Column[Sequence[Value]]:
    return Column(
        result_table.headers[at],
        lambda values: format_value(values[at]),
        _WIDEST_COLUMN,
        figures=result_table.is_figures(at),
    )
