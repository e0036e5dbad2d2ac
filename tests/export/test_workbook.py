"""What a workbook holds, and what is left behind when writing one fails."""

import errno
import os
import subprocess
import sys
import tempfile
import tracemalloc
import zipfile
from datetime import UTC, date, datetime
from pathlib import Path

import openpyxl
import psutil
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from regdesk import atomic_file
from regdesk.domain.errors import Cancelled, UserError
from regdesk.export import tables
from regdesk.export.tables import OutputTable, write_tables
from regdesk.intake.formats.xlsx import xlsx_sheets

# Python reports an error in a finalizer, such as a ZipFile's, on standard error.
pytestmark = pytest.mark.filterwarnings("error")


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
        ("x_xFFFE_\ufffd_x0001_", datetime(2025, 3, 4), datetime(2025, 3, 4, 18)),
        ("1899-01-02", None, 0),
    ]
    formats = [sheet[cell].number_format for cell in ("A2", "B2", "C2", "B3", "C3")]
    assert formats == ["@", "0.0000", "General", "yyyy-mm-dd", "yyyy-mm-dd hh:mm"]


def test_a_figure_that_is_no_number_does_not_corrupt_the_workbook(tmp_path):
    assert list(written(tmp_path, [[float("nan"), float("-inf"), 1.5]])["Results"].values)[1] == ("nan", "-inf", 1.5)


def read_back(tmp_path, texts):
    """With regdesk's own reader, since openpyxl does not undo a workbook's escapes."""
    write_tables(tmp_path / "out.xlsx", [OutputTable("Results", ["text"], [[text] for text in texts])])
    (sheet,) = xlsx_sheets(tmp_path / "out.xlsx")
    return [row.cells[0] for row in sheet.rows()][1:]


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(["_x0041", "_x005F", "_", "x0042_", "<r>", "</r>", "&", " ", "\n", "é"]), min_size=1))
@example(["_x0041_x0042_"])
@example(["<r><t>a</t></r>"])
def test_look_alikes_of_escapes_and_rich_text_survive(tmp_path, pieces):
    assert read_back(tmp_path, ["".join(pieces)]) == ["".join(pieces)]


def test_control_characters_survive(tmp_path):
    texts = ["".join(map(chr, range(160))), "_x0041_\r\n", "\ufffe\uffff😀"]
    assert read_back(tmp_path, texts) == texts


def test_a_control_character_that_would_complete_an_escape_shows_as_its_own(tmp_path):
    assert read_back(tmp_path, ["_x0041\1"]) == ["_x0041_x0001_"]


@pytest.mark.parametrize("start", ["", "a"])
def test_a_cut_never_leaves_half_an_emoji(tmp_path, start):
    (text,) = read_back(tmp_path, [start + "😀" * 20_000])
    assert text.endswith("😀 [cut here: too long for an Excel cell]")


def test_a_text_at_the_cell_limit_is_whole(tmp_path):
    assert read_back(tmp_path, ["a" * 32_767]) == ["a" * 32_767]


def test_rows_that_just_fill_their_sheets_leave_no_empty_one(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "ROWS_PER_SHEET", 3)
    assert written(tmp_path, [["1", "", ""]] * 6).sheetnames == ["Results", "Results (continued 2)"]
    assert list(written(tmp_path, [])["Results"].values) == [("id", "text", "after")]


def test_a_sheet_has_its_filters_drop_downs_widths_and_wrapping(tmp_path):
    rows = [["S24-0000001", "word " * 60, ""], ["2", "short", ""]]
    table = OutputTable("Review", ["id", "text", "code"], rows, {"text": 90}, {"code": ["01", "1-2"]}, wrapped=True)
    write_tables(tmp_path / "out.xlsx", [table])
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["Review"]
    (drop_down,) = sheet.data_validations.dataValidation
    assert (sheet.auto_filter.ref, sheet.freeze_panes, sheet.dimensions) == ("A1:C3", "B2", "A1:C3")
    assert (str(drop_down.sqref), drop_down.formula1) == ("C2:C3", '"01,1-2"')
    assert [int(sheet.column_dimensions[letter].width) for letter in "ABC"] == [13, 90, 8]
    assert sheet.column_dimensions["C"].number_format == "@"
    assert [bool(sheet[cell].alignment.wrap_text) for cell in ("B2", "B3")] == [True, False]


def many_rows(count):
    return ([f"S-{number}", os.urandom(100).hex(), number] for number in range(count))


def test_zip64_is_used_only_for_a_sheet_that_needs_it(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100_000)
    assert written(tmp_path, many_rows(400))["Results"].max_row == 401
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        large = [part.filename for part in archive.infolist() if part.extract_version >= zipfile.ZIP64_VERSION]
    assert large == ["xl/worksheets/sheet1.xml"]


def test_memory_does_not_grow_with_the_rows(tmp_path):
    def peak(count):
        tracemalloc.start()
        write_tables(tmp_path / "out.xlsx", [OutputTable("Results", ["id", "text", "n"], many_rows(count))])
        _, size = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    peak(1)  # Loads XlsxWriter.
    assert peak(5000) < peak(500) + 50_000


def test_rows_wait_beside_the_output_and_never_in_the_temp_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))  # Any use of it would fail.
    staged_text, fractions = set(), []

    def progress(doing, fraction):
        fractions.append(fraction)
        staged_text.update(b"S-399" in part.read_bytes() for part in tmp_path.glob(".regdesk-*.part/*"))

    write_tables(tmp_path / "out.xlsx", [OutputTable("Results", ["id", "text", "n"], many_rows(400))], progress)
    assert True in staged_text
    assert fractions == sorted(fractions) and fractions[0] == 0 and 0.5 < fractions[-1] < 1
    assert list(tmp_path.iterdir()) == [tmp_path / "out.xlsx"]


@pytest.fixture
def earlier_output(tmp_path, monkeypatch):
    """An output that a failed export must leave alone. As on Windows, a folder with an open file cannot be deleted."""
    remove = atomic_file.shutil.rmtree

    def remove_unless_open(folder, **options):
        assert not [file for file in psutil.Process().open_files() if Path(file.path).parent == folder]
        remove(folder, **options)

    monkeypatch.setattr(atomic_file.shutil, "rmtree", remove_unless_open)
    path = tmp_path / "out.xlsx"
    path.write_text("earlier")
    yield path
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


@pytest.mark.parametrize("error", [Cancelled, KeyboardInterrupt, ValueError])
def test_stopping_among_the_rows_leaves_nothing_behind(earlier_output, error):
    def rows():
        yield from many_rows(300)
        raise error

    with pytest.raises(error):
        write_tables(earlier_output, [OutputTable("First", ["id"], [["1"]]), OutputTable("Last", [*"abc"], rows())])


@pytest.mark.parametrize("from_fraction", [0, 0.5])
def test_cancelling_the_saving_leaves_nothing_behind(earlier_output, from_fraction):
    def progress(doing, fraction):
        if fraction >= from_fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        write_tables(earlier_output, [OutputTable("Results", [*"abc"], many_rows(300))], progress)


@pytest.mark.parametrize(
    ("rows", "sheets", "largest_file"),
    [(300, 1, 50_000), (1, 1, 3_000), (1, 1, 500), (20, 12, 20_000)],
    ids=["among the rows", "in a large part", "in a small part", "in the output"],
)
def test_a_full_disk_gives_a_clear_error_and_leaves_nothing_behind(earlier_output, rows, sheets, largest_file):
    """A limit on the size of files stands in for the disk."""
    resource = pytest.importorskip("resource")
    to_write = [OutputTable(f"Sheet {number}", [*"abc"], many_rows(rows)) for number in range(sheets)]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(UserError) as raised:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, limits[1]))
        try:
            write_tables(earlier_output, to_write)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    cause = os.strerror(errno.EFBIG)
    assert str(raised.value) == f"Cannot write out.xlsx: {cause}. Free some space, or choose another folder."


def test_a_csv_export_loads_neither_xlsxwriter_nor_pandas(tmp_path):
    script = (
        "import pathlib, sys, regdesk.export.results, regdesk.export.evaluation_report as report;"
        "report.write_evaluation_report(pathlib.Path(sys.argv[1]), [], []);"
        "print(sorted({'xlsxwriter', 'pandas'}.intersection(sys.modules)))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "out.csv"], text=True)
    assert output.strip() == "[]"
