"""What happens only with very many reports, tried with lowered limits."""

from pathlib import Path

import openpyxl
import pytest

from regdesk.export import tables
from regdesk.storage.sqlite import spool
from tests.intake.files import HEADERS, read, write_csv
from tests.support.word_model import write_model

ROWS = [
    ["A-1", "7", "2025-01-01", "BR"],
    ["A-2", "8", "2025-01-02", "LU unsure"],
    ["A-3", "", "", "GI unsure"],
    ["A-4", "7", "2024-01-01", "ME unsure"],
    ["A-1", "7", "2025-01-01", "GI positive"],
    ["A-2", "9", "2025-01-02", "LU unsure"],
    ["A-4", "7", "2024-01-01", "ME unsure"],
]


@pytest.fixture
def given(tmp_path):
    return write_csv(tmp_path / "in.csv", [HEADERS, *ROWS]), "--model", write_model(tmp_path / "model")


@pytest.fixture
def short_sheets(monkeypatch):
    monkeypatch.setattr(tables, "ROWS_PER_SHEET", 2)


@pytest.mark.parametrize(
    ("option", "column", "order"),
    [
        ("--with-text", "report_id", ["A-1", "A-2", "A-3", "A-4", "A-2"]),
        ("--by-patient", "patient_id", ["7", "8", "", "9"]),
    ],
)
def test_results_are_the_same_when_they_wait_on_disk(
    regdesk, given, tmp_path, monkeypatch, csv_rows, option, column, order
):
    assert regdesk("classify", *given, option, "-o", tmp_path / "held.csv").code == 0
    monkeypatch.setattr(spool, "HELD_BYTES", 900)
    assert regdesk("classify", *given, option, "-o", tmp_path / "spooled.csv").code == 0
    assert csv_rows(tmp_path / "spooled.csv") == csv_rows(tmp_path / "held.csv")
    assert [row[column] for row in csv_rows(tmp_path / "spooled.csv")] == order


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="The file has no name, and is reached through /proc.")
def test_what_waits_on_disk_is_encrypted_and_leaves_no_file():
    waiting = spool.Spool(f"carcinoma {number} " * 1000 for number in range(1500))
    links = [link for link in Path("/proc/self/fd").iterdir() if link.exists() and "etilqs" in link.readlink().name]
    on_disk = b"".join(link.read_bytes() for link in links)
    assert len(on_disk) > 10_000_000 and b"carcinoma" not in on_disk
    assert all(link.stat().st_nlink == 0 for link in links)
    assert [waiting[index].split()[1] for index in (1499, 0, 700)] == ["1499", "0", "700"]


def test_results_past_excels_limit_continue_say_so_and_read_back(regdesk, given, tmp_path, short_sheets):
    output = tmp_path / "out.xlsx"
    assert "they fill 3 sheets" in regdesk("classify", *given, "--with-text", "-o", output).out
    book = openpyxl.load_workbook(output)
    assert [(sheet.title, sheet.auto_filter.ref) for sheet in book.worksheets[1:]] == [
        ("Results", "A1:Y3"),
        ("Results (continued 2)", "A1:Y3"),
        ("Results (continued 3)", "A1:Y2"),
        ("Needs review", "A1:Y3"),
        ("Needs review (continued 2)", "A1:Y3"),
        ("Needs review (continued 3)", "A1:Y2"),
    ]
    assert book.active.title == book.sheetnames[0] == "Summary"
    summary = {row[0]: row[1:5] for row in book["Summary"].values}
    assert ("they fill 3 sheets" in summary["Sheets"][0], summary["Total"][3]) == (True, 5)
    assert read(output).texts == ["GI positive", "LU unsure", "GI unsure", "ME unsure", "LU unsure"]
    assert "Excel shows only the first 2 rows" in regdesk("classify", *given, "-o", tmp_path / "out.csv").out


def test_decisions_come_back_from_every_sheet_of_a_queue(regdesk, tmp_path, short_sheets):
    reports = write_csv(tmp_path / "in.csv", [HEADERS, *([f"A-{number}", number, "", ""] for number in range(1, 4))])
    workspace, queue = ("-w", tmp_path / "workspace"), tmp_path / "queue.xlsx"
    assert regdesk("import", reports, *workspace).code == 0
    assert "they fill 2 sheets" in regdesk("export", "--queue", *workspace, "-o", queue).out
    book = openpyxl.load_workbook(queue)
    assert book["Review (continued 2)"].data_validations.count == 2
    book["Review"]["H3"], book["Review (continued 2)"]["H2"] = "BR", "LU"
    book.save(queue)
    assert "2 applied, 0 already here, 1 left blank" in regdesk("import-decisions", queue, *workspace).out
