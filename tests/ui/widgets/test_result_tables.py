"""The tables and plots of an evaluation."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment

from regdesk.evaluation.result_table import Plot, ResultTable, Series
from regdesk.ui.theme import DARK, LIGHT, apply_theme
from regdesk.ui.widgets.plots import LivePlot
from regdesk.ui.widgets.result_tables import ResultTablesView

MARKUP = "<b>A</b> & B"
BARS = Plot(MARKUP, "Share", [Series(MARKUP, ["x", "y"], [0.5, None]), Series("Old", ["y"], [1.0])])
LINES = Plot("Sent", "Right", [Series("Recall", [0.0, 0.5], [None, None]), Series("Empty", [], [])])
TABLES = [
    ResultTable("Bars", MARKUP, ["Model", "Reports", "Right"], [[MARKUP, 1200, 0.5], ["Old", 0, None]], BARS),
    ResultTable("Lines", "", ["Sent"], [[0.5]], LINES),
    ResultTable("Table", "", ["Only"], []),
]


@pytest.fixture
def view(configured_app, qtbot):
    widget = ResultTablesView()
    qtbot.addWidget(widget)
    widget.show()
    widget.show_tables(TABLES)
    return widget


def plain_text(markup):
    return QTextDocumentFragment.fromHtml(markup).toPlainText().strip()


def legend(plot):
    return [plain_text(label.text) for _, label in plot.canvas.legend.items]


def test_names_are_shown_as_typed(view):
    rows = view.table.model()
    assert [rows.index(0, column).data() for column in range(3)] == [MARKUP, "1,200", "50.0%"]
    assert legend(view.plot) == [MARKUP, "Old"]
    assert plain_text(view.plot.canvas.plot_item.getAxis("left").labelText) == MARKUP


def test_the_arrow_keys_go_through_the_tables(view, qtbot):
    qtbot.keyClick(view.chooser, Qt.Key.Key_Down)
    view.grab()
    assert legend(view.plot) == ["Recall", "Empty"]
    qtbot.keyClick(view.chooser, Qt.Key.Key_Down)
    view.show_tables(TABLES[::-1])
    assert (view.table.accessibleName(), view.plot.isVisible()) == ("Table", False)
    view.show_tables([])
    assert not view.chooser.isEnabled()


def test_a_plot_follows_the_theme(view, qapp):
    try:
        for theme in (DARK, LIGHT):
            apply_theme(qapp, theme)
            qapp.processEvents()
            assert view.plot.canvas.plot_item.getAxis("bottom").textPen().color().name() == theme.text.lower()
    finally:
        apply_theme(qapp, LIGHT)


def test_a_live_plot_grows_and_starts_again(configured_app, qtbot):
    plot = LivePlot()
    qtbot.addWidget(plot)
    for point in (("Loss", 1, 2.0), ("Accuracy", 1, 0.5), ("Loss", 2, 1.0)):
        plot.add_point(*point)
    assert [list(line.yData) for line in plot.canvas.plot_item.listDataItems()] == [[2.0, 1.0], [0.5]]
    plot.clear()
    plot.add_point("Accuracy", 1, 0.7)
    assert legend(plot) == ["Accuracy"]
