"""The workbook of an evaluation."""

from zipfile import ZipFile

import openpyxl

from regdesk.evaluation.result_table import Plot, ResultTable, Series
from regdesk.export.evaluation_report import write_evaluation_report
from regdesk.export.tables import OutputTable

NAMES = ["=1+1", "<r>a</r>", "Summary!A1"]


def test_names_stay_text_in_cells_sheet_names_and_charts(tmp_path):
    plot = Plot(NAMES[0], NAMES[2], [Series(name, NAMES, [0.5, None, 1.0]) for name in NAMES])
    result_table = ResultTable("'[a]/b: " + "long " * 10, NAMES[0], NAMES, [NAMES, ["x", 1200, 0.25]], plot)
    write_evaluation_report(
        tmp_path / "out.xlsx", NAMES, [result_table, result_table], [OutputTable("More", ["id"], [["007"]])]
    )

    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    summary, first, _, more = (sheet for sheet in book if sheet.sheet_state == "visible")
    assert [cell.value for cell in summary["A"][2:5]] == NAMES
    assert [list(row) for row in first.values][3:] == [NAMES, NAMES, ["x", 1200, 0.25]]
    assert first["C6"].number_format == "0.0%"
    assert more["A2"].value == "007"
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    with ZipFile(tmp_path / "out.xlsx") as parts:
        chart = parts.read("xl/charts/chart2.xml").decode()
    assert chart.count("<c:f>") == chart.count("<c:f>'Chart data'!") == 3 * 3 + 2
    assert chart.count("<c:v>0.5</c:v>") == 3  # The copy of the figures that a preview draws from.
