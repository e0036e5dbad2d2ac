"""Files that 0.3.0 imported, imported again."""

import shutil

from tests.storage.earlier_files import write_all, write_people
from tests.storage.freeze import FROZEN, PASSPHRASE


def test_reports_that_lost_text_are_amended_and_none_is_stored_twice(regdesk, tmp_path, monkeypatch, csv_rows):
    monkeypatch.setenv("REGDESK_PASSPHRASE", PASSPHRASE)
    workspace = shutil.copytree(FROZEN / "earlier-reading", tmp_path / "workspace")
    (inbox := tmp_path / "inbox").mkdir()
    write_all(inbox)

    # The two new ones had been merged into others: the second order of a message, and the second report of a file.
    assert "Read 18: 2 new, 10 duplicate, 6 amended, 0 rejected." in regdesk("import", inbox, "-w", workspace).out
    assert "Read 18: 0 new, 18 duplicate" in regdesk("import", inbox, "-w", workspace).out
    for accession in ("B25-61", "C-11", "F25-015"):  # 0.3.0 had not read these.
        assert "Rows: 1." in regdesk("export", "-w", workspace, "-o", tmp_path / "out.csv", "--search", accession).out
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


def test_a_workspace_gains_its_patients_and_importing_again_gives_the_rest(
    regdesk, folder, export, tmp_path, monkeypatch
):
    def patients():
        return sorted(
            (each["patient_name"], each["birth_date"], each["reports"])
            for each in export("--by-patient", "--with-names")
        )

    monkeypatch.setenv("REGDESK_PASSPHRASE", PASSPHRASE)
    shutil.copytree(FROZEN / "earlier-patients", folder)
    from_columns = [("ASH, IDA", "1957-07-25", "2"), ("Ash, Ida", "1957-07-25", "1"), ("Birch, Udo", "1940-04-03", "1")]
    assert patients() == [("", "", "2"), *from_columns, ("Cedar, Eva", "", "1")]
    assert [each["doubt"] for each in export("--patients-to-check")] == ["duplicate", "conflict"]
    assert [each["report_id"] for each in export("--search", "birch")] == ["A-3"]

    # 0.3.0 kept no names from HL7, and had let the second use of an accession replace the first.
    (inbox := tmp_path / "inbox").mkdir()
    write_people(inbox)
    assert "Read 8: 1 new, 7 duplicate, 0 amended" in regdesk("import", inbox, "-w", folder).out
    assert patients() == [*from_columns, ("Cedar, Eva", "", "2"), ("Elm, Ona", "", "1"), ("Fir, Oto", "", "1")]
