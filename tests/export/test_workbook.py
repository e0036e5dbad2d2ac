from datetime import UTC, date, datetime

import openpyxl

from regdesk.export import tables
from regdesk.export.tables import OutputTable, write_tables


def written(tmp_path, rows):
    write_tables(tmp_path / "out.xlsx", [OutputTable("Results", ["id", "text", "after"], rows)])
    return openpyxl.load_workbook(tmp_path / "out.xlsx")


def test_an_overlong_cell_is_cut_visibly_and_its_row_survives(tmp_path):
    _, text, after = (cell.value for cell in written(tmp_path, [["1", "a😀" * 20_000, "kept"]])["Results"][2])
    assert text.endswith("too long for an Excel cell]")
    assert len(text.encode("utf-16-le")) <= 2 * 32_767
    assert after == "kept"


def test_look_alikes_of_formulas_links_and_markup_stay_text(tmp_path):
    texts = ["=SUM(A1)", "{=A1}", "http://example.org", "<r>a & b</r>", "007"]
    cells = [row[1] for row in written(tmp_path, [["1", text, ""] for text in texts])["Results"]][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(text, "s", None) for text in texts]


def test_rows_past_a_sheets_limit_continue_on_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "ROWS_PER_SHEET", 3)
    book = written(tmp_path, ([str(n), "", ""] for n in range(7)))
    assert book.sheetnames == ["Results", "Results (continued 2)", "Results (continued 3)"]
    assert [row[0] for sheet in book for row in list(sheet.values)[1:]] == list("0123456")


def test_spaces_control_characters_numbers_and_dates_keep_their_values(tmp_path):
    rows = [[" a<b & c ", 0.25, 7], ["x\ufffe\ud800\1", date(2025, 3, 4), datetime(2025, 3, 4, 18, tzinfo=UTC)]]
    sheet = written(tmp_path, [*rows, [date(1899, 1, 2), None, 0]])["Results"]
    assert list(sheet.values)[1:] == [
        (" a<b & c ", 0.25, 7),
        ("x_xFFFE__xD800__x0001_", datetime(2025, 3, 4), datetime(2025, 3, 4, 18)),
        ("1899-01-02", None, 0),
    ]
    formats = [sheet[cell].number_format for cell in ("A2", "B2", "C2", "B3", "C3")]
    assert formats == ["@", "0.0000", "General", "yyyy-mm-dd", "yyyy-mm-dd hh:mm"]


def test_a_figure_that_is_no_number_does_not_corrupt_the_workbook(tmp_path):
    assert list(written(tmp_path, [[float("nan"), float("-inf"), 1.5]])["Results"].values)[1] == ("nan", "-inf", 1.5)
