import csv
import unicodedata
from datetime import date

import openpyxl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from regdesk.domain.errors import UserError
from regdesk.export.tables import OutputTable, write_tables
from tests.intake.files import COLON, HEADERS, ROWS, read, write_csv, write_xlsx

quick = settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
awkward = st.sampled_from(["=", "+", "-", "@", "'", '"', ",", ";", "|", " ", "\t", "\n", "0", "_x000D_", "NA", '="1"'])
pieces = st.lists(awkward | st.characters(exclude_categories=["Cs", "Cc"]), max_size=12).map("".join)
cells = pieces.map(lambda text: unicodedata.normalize("NFC", text).replace("\xa0", " ").strip())
days = st.dates(date(1901, 1, 1), date(2026, 12, 31)).map(str) | st.just("")


def exported(path, rows):
    write_tables(path, [OutputTable("Reports", HEADERS, rows)])
    return path


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@quick
@given(
    st.lists(st.tuples(cells, cells.filter(bool), days, cells), min_size=1, max_size=5, unique_by=lambda row: row[1])
)
@example([("=1+1", "'@a", "", "-"), ("007", "'", "2025-01-02", '="x"')])
def test_any_ids_and_text_survive_export_and_import(tmp_path, suffix, rows):
    reading = read(exported(tmp_path / f"a.{suffix}", rows))
    assert (reading.rows, reading.account.rejects) == ([list(row) for row in rows], [])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@quick
@given(st.text(st.characters(max_codepoint=160), max_size=30))
def test_what_was_read_once_does_not_change_again(tmp_path, suffix, text):
    first = read(write_csv(tmp_path / "lab.csv", [HEADERS, ["B1", "7", "", f"a{text}z"]])).rows
    assert first[0][3].endswith("z")
    assert read(exported(tmp_path / f"a.{suffix}", first)).rows == first


def test_text_that_starts_like_a_formula_stays_text(tmp_path):
    cell = openpyxl.load_workbook(exported(tmp_path / "a.xlsx", ROWS)).active["D3"]
    assert (cell.data_type, cell.value) == ("s", ROWS[1][3])
    with exported(tmp_path / "a.csv", ROWS).open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[2][3] == "'" + ROWS[1][3]
    assert read(tmp_path / "a.csv").rows == ROWS


def test_a_text_that_the_sheet_had_to_cut_is_not_read_back_as_whole(tmp_path):
    (report,) = read(exported(tmp_path / "a.xlsx", [["B1", "7", "", COLON * 900]])).reports
    assert "cut off" in str(report.problem)


def test_results_read_back_with_no_question_whatever_rides_along(tmp_path):
    others = {"tumor_group_suggested": "GI", "tumor_group_evidence": COLON, "MRN": "5", "Report": COLON + " Again."}
    assert read(write_csv(tmp_path / "a.csv", [[*HEADERS, *others], [*ROWS[2], *others.values()]])).rows == [ROWS[2]]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "hl7"])
@quick
@given(st.integers(0, 9999), st.integers(0, 40), st.binary(max_size=6))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, suffix, position, lost, gained):
    path = tmp_path / f"a.{suffix}"
    if suffix == "hl7":
        path.write_bytes(b"MSH|^~\\&||L|||||ORU\rPID|||7^^^^MR\rOBR|||B1||||2025\rOBX||CE|1^a||x^y\\.br\\z\rBTS|1\r")
    elif suffix == "csv":
        write_csv(path, [HEADERS, *ROWS])
    else:
        write_xlsx(path, Data=[HEADERS, *ROWS])
    content = path.read_bytes()
    position %= len(content)
    path.write_bytes(content[:position] + gained + content[position + lost :])
    try:
        assert read(path).account.read > 0
    except UserError as error:
        assert "\n" not in str(error)
