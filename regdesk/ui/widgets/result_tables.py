"""Shows the tables of a model's evaluation."""

from collections.abc import Sequence

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from regdesk.evaluation.result_table import ResultTable, Value, format_value
from regdesk.ui.widgets.controls import characters_width, combo_box, label
from regdesk.ui.widgets.layouts import hbox, splitter, vbox
from regdesk.ui.widgets.plots import PlotView
from regdesk.ui.widgets.record_table import RecordTable, TableColumn

_MAX_COLUMN_CHARACTERS = 34


class ResultTablesView(QWidget):
    """Shows one `ResultTable` at a time, with its note and its plot. A combo box chooses which."""

    def __init__(self) -> None:
        super().__init__()
        self._tables: Sequence[ResultTable] = ()
        self.chooser = combo_box("Results to show", self._show_current, min_characters=30)
        self.note = label(kind="quiet", wrap=True)
        self.plot = PlotView()
        self.table: RecordTable[Sequence[Value]] = RecordTable("Results", empty_text="Nothing has been measured yet.")
        self.table.horizontalHeader().setStretchLastSection(False)
        self._splitter = splitter((self.table, 3), (self.plot, 2))
        self.setLayout(
            vbox(hbox(self.chooser, self.note, spacing=12, stretch=self.note), self._splitter, stretch=self._splitter)
        )
        self._show_current()

    def show_tables(self, result_tables: Sequence[ResultTable]) -> None:
        """Replaces the tables, and stays on the one of the same title, so that two models are easy to compare."""
        current_title = self.chooser.currentText()
        self._tables = result_tables
        self.chooser.clear()
        self.chooser.addItems([result_table.title for result_table in result_tables])
        self.chooser.setCurrentIndex(max(self.chooser.findText(current_title), 0))
        self._show_current()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_table()

    def _show_current(self) -> None:
        result_table = self._tables[self.chooser.currentIndex()] if self._tables else ResultTable("Results", "", (), ())
        self.chooser.setEnabled(bool(self._tables))
        self.note.setText(result_table.note)
        self.table.setAccessibleName(result_table.title)
        self.table.set_columns(result_table_columns(result_table), result_table.rows)
        self._fit_table()
        self.table.setShowGrid(result_table.plot is None)
        self.plot.setVisible(result_table.plot is not None)
        if result_table.plot:
            self.plot.show_plot(result_table.plot)

    def _fit_table(self) -> None:
        """Gives the table the width that its columns need, up to 70%, and the plot the rest."""
        header = self.table.horizontalHeader()
        header.resizeSections(QHeaderView.ResizeMode.ResizeToContents)
        max_width = characters_width(self, _MAX_COLUMN_CHARACTERS)
        for index in range(header.count()):
            header.resizeSection(index, min(header.sectionSize(index) + 3, max_width))
        available = self.width() - self._splitter.handleWidth()
        needed = min(header.length() + self.table.verticalScrollBar().sizeHint().width() + 8, available * 7 // 10)
        self._splitter.setSizes([needed, available - needed])


def result_table_columns(result_table: ResultTable) -> list[TableColumn[Sequence[Value]]]:
    """The columns with which a `RecordTable` shows the rows of `result_table`."""
    return [_column(result_table, index) for index in range(len(result_table.headers))]


def _column(result_table: ResultTable, index: int) -> TableColumn[Sequence[Value]]:
    return TableColumn(
        result_table.headers[index],
        lambda values: format_value(values[index]),
        _MAX_COLUMN_CHARACTERS,
        numeric=result_table.is_figures(index),
    )
