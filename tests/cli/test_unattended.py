"""An import that nobody watches, and what its messages may say."""

import subprocess
import sys

import pytest

from tests.intake.files import COLON, HEADERS, SKIN, message, obr, obx, write_csv, write_hl7, write_text, write_xlsx

UNCLEAR = [HEADERS, ["B25-7", "70001", "03/04/2025", SKIN], ["B25-8", "70002", "05/06/2025", SKIN]]


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def test_an_empty_inbox_is_a_success(regdesk, inbox):
    ran = regdesk("import", inbox)
    assert (ran.code, ran.err) == (0, "") and "Read 0:" in ran.out
    assert regdesk("export", "-o", inbox.parent / "out.csv").code == 0


def test_a_file_that_needs_a_question_is_set_aside_and_named(regdesk, inbox, csv_rows):
    write_csv(inbox / "a week 2025-03.csv", UNCLEAR)
    write_csv(inbox / "b 70001.csv", UNCLEAR)
    write_csv(inbox / "c.csv", [HEADERS, ["B25-1", "7", "", COLON]])
    ran = regdesk("import", inbox, "--rejects", rejects := inbox.parent / "rejects.csv")
    assert ran.code == 3 and "1 new" in ran.out
    assert "Set aside: file 1, whole file (a week 2025-03.csv): " in ran.err and "--date-order day-first" in ran.err
    assert "Set aside: file 2, whole file: " in ran.err and "70001" not in ran.err
    assert [row["file"] for row in csv_rows(rejects)] == ["a week 2025-03.csv", "b 70001.csv"]
    assert regdesk("import", inbox, "--date-order", "day-first").code == 0


def test_a_question_far_down_a_file_does_not_stop_the_next(regdesk, inbox):
    write_csv(inbox / "a.csv", [HEADERS, *[["B25-1", "7", "2025-01-23", SKIN]] * 250, UNCLEAR[1]])
    write_csv(inbox / "b.csv", [HEADERS, ["B25-2", "7", "", COLON]])
    ran = regdesk("import", inbox)
    assert ran.code == 3 and "2 new" in ran.out and "everything after row" in ran.err


def test_a_rejected_file_shows_in_the_exit_code_and_a_rejected_row_does_not(regdesk, inbox):
    write_csv(inbox / "a.csv", [HEADERS, ["B25-1", "7", "", COLON], ["Total", "1", "", ""]])
    assert regdesk("import", inbox).code == 0
    (inbox / "b.png").write_bytes(b"\x89PNG\r\n")
    assert regdesk("import", inbox).code == 3


def test_a_status_that_comes_alone_on_a_later_night_keeps_the_stored_text(regdesk, inbox, csv_rows):
    for segments in (message(obr(status="P"), obx(COLON)), message(obr(), obx("", status="U"))):
        regdesk("import", write_hl7(inbox / "feed.hl7", *segments))
    regdesk("export", "--with-text", "-o", out := inbox.parent / "out.csv")
    assert [(row["tumor_group"], row["text"].endswith(COLON)) for row in csv_rows(out)] == [("GI", True)]


@pytest.mark.parametrize("second_sex", ["Female", "Male"])
def test_no_message_quotes_a_row(regdesk, inbox, csv_rows, second_sex):
    path = write_text(
        inbox / "a.csv", f"Test One,Female,Invasive ductal carcinoma\nTest Two,{second_sex},Benign skin nevus"
    )
    ran = regdesk("classify", path, "-o", out := inbox / "out.csv")
    assert "--text-column 3" in ran.err and not any(word in ran.err for word in ("Test", "Female", "ductal"))
    regdesk("classify", path, "-o", out, "--text-column", "3")
    assert len(csv_rows(out)) == 2


@pytest.mark.parametrize(
    "options", [[], ["--sheet", "Third"], ["--sheet", "1"], ["--sheet", "3"], ["--sheet=1", "--sheet=2"]]
)
def test_no_message_quotes_a_sheets_name(regdesk, inbox, options):
    rows = [HEADERS, ["B25-1", "7", "soon", SKIN], HEADERS]
    path = write_xlsx(inbox / "a.xlsx", Private1=rows, Private2=rows, Private3=[])
    ran = regdesk("classify", path, "-o", inbox / "out.csv", *options)
    assert "sheet" in ran.err.lower() and "Private" not in ran.out + ran.err


KILLED_EXPORT = """
import os, sys
from pathlib import Path
from regdesk.atomic_file import staged_file, staging_folder
with staged_file(Path(sys.argv[1])) as staged, staging_folder(Path(sys.argv[1])) as folder:
    staged.write_text("clear text"), (folder / "rows").write_text("clear text")
    print(flush=True), sys.stdin.read(), os._exit(9)
"""


def test_the_next_start_deletes_what_a_killed_export_left_but_not_a_running_ones(regdesk, inbox):
    command = [sys.executable, "-c", KILLED_EXPORT, inbox / "out.xlsx"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as export:
        export.stdout.readline()
        regdesk("--version")
        assert len(list(inbox.iterdir())) == 2
    assert len(list(inbox.iterdir())) == 2
    regdesk("--version")
    assert list(inbox.iterdir()) == []
