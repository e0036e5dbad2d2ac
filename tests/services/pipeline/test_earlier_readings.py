"""Files that 0.3.0 imported, imported again."""

import shutil

from tests.storage.earlier_files import write_all
from tests.storage.freeze import FROZEN, PASSPHRASE


def test_reports_that_lost_text_are_amended_and_none_is_stored_twice(regdesk, tmp_path, monkeypatch, csv_rows):
    monkeypatch.setenv("REGDESK_PASSPHRASE", PASSPHRASE)
    workspace = shutil.copytree(FROZEN / "earlier-reading", tmp_path / "workspace")
    (inbox := tmp_path / "inbox").mkdir()
    write_all(inbox)

    # The two new ones had been merged into others: the second order of a message, and the second report of a file.
    assert "Read 18: 2 new, 7 duplicate, 9 amended, 0 rejected." in regdesk("import", inbox, "-w", workspace).out
    assert "Read 18: 0 new, 18 duplicate" in regdesk("import", inbox, "-w", workspace).out
    regdesk("export", "-w", workspace, "-o", tmp_path / "out.csv")
    stored = [
        (row["report_id"], row["patient_id"], row["tumor_group_suggested"]) for row in csv_rows(tmp_path / "out.csv")
    ]
    assert {row["collected"] for row in csv_rows(tmp_path / "out.csv")} == {"", "2025-01-23"}  # Not 2060 or 2068.
    assert sorted(stored) == sorted(
        [
            *[("A-1", "1", "ME"), ("A-2", "2", "NONE"), ("", "3", "ME"), ("", "4", "NONE"), ("A-5", "5", "GI")],
            *[("B25-61", "6", "NONE"), ("C-7", "7", "GI"), ("", "7", "NONE"), ("C-8", "8", "ME")],
            *[("", "9", "GI"), ("", "9", "NONE"), ("C-10", "10", "NONE"), ("C-11", "", "NONE")],
            *[("D25-012", "12", "GI"), ("D25-013", "13", "NONE"), ("E25-014", "14", "NONE"), ("F25-015", "15", "NONE")],
        ]
    )
