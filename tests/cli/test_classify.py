import subprocess
import sys
import zipfile
from datetime import datetime

import openpyxl
import pytest

from regdesk.export import rows as export_rows
from regdesk.paths import SAMPLE_REPORTS
from tests.intake.files import HEADERS, write_csv, write_xlsx

BREAST = "Right breast, core biopsy: invasive ductal carcinoma, grade 3."
COLON = "Sigmoid colon, resection: adenocarcinoma.\nMetastatic carcinoma in 5 of 16 lymph nodes."
BENIGN = "Gallbladder, cholecystectomy: chronic cholecystitis and cholelithiasis."
ROWS = [
    ["A-1", "0042", "2025-01-31", BREAST],
    ["A-2", "0042", "2025-03-01", BENIGN],
    ["A-3", "0777", "2025-04", COLON],
    ["A-4", "=1+1", "", ""],
]


@pytest.fixture
def reports(tmp_path):
    return write_csv(tmp_path / "reports.csv", [HEADERS, *ROWS])


@pytest.fixture
def classify(regdesk, tmp_path, csv_rows):
    def run(rows, *options, headers=HEADERS):
        ran = regdesk(
            "classify", write_csv(tmp_path / "in.csv", [headers, *rows]), "-o", tmp_path / "out.csv", *options
        )
        assert ran.code == 0, ran.err
        return csv_rows(tmp_path / "out.csv")

    return run


def test_each_report_gets_answers_with_evidence_or_a_reason(classify, starter):
    breast, benign, colon, empty = classify(ROWS)
    assert [(row["tumor_group"], row["metastasis"]) for row in (breast, benign, colon, empty)] == [
        ("BR", "negative"),
        ("NONE", "negative"),
        ("GI", "positive"),
        ("", ""),
    ]
    assert (breast["patient_id"], breast["collected"], breast["model_version"]) == (
        "0042",
        "2025-01-31",
        starter.version,
    )
    assert "5 of 16" in colon["metastasis_evidence"]
    assert colon["metastasis_evidence"] in COLON
    assert (empty["tumor_group_status"], empty["tumor_group_reason"]) == ("review", "The report has no text")
    assert empty["tumor_group_suggested"]
    assert empty["patient_id"] == "'=1+1"
    assert "text" not in breast


def test_the_closing_count_adds_up(regdesk, tmp_path):
    reports = write_csv(tmp_path / "in.csv", [HEADERS, *ROWS, ROWS[0], ["A-9", "1", "", "too", "many"]])
    ran = regdesk("classify", reports, "-o", tmp_path / "out.xlsx", "--rejects", tmp_path / "rejects.csv")
    assert "Read 6: 4 new, 1 duplicate, 0 amended, 1 rejected." in ran.out
    assert "3 auto-coded, 1 for review" in ran.out
    assert "row 7" in (tmp_path / "rejects.csv").read_text(encoding="utf-8")
    assert "Rejected" in openpyxl.load_workbook(tmp_path / "out.xlsx").sheetnames


def test_a_later_version_cannot_quietly_hide_a_cancer(classify):
    (row,) = classify([ROWS[0], [*ROWS[0][:3], BENIGN], [*ROWS[0][:3], BENIGN + " Signed."]])
    assert (row["tumor_group"], row["tumor_group_suggested"]) == ("", "NONE")
    assert "earlier version read as BR" in row["tumor_group_reason"]


def test_one_accession_under_two_patients_is_two_flagged_reports(classify):
    rows = classify([ROWS[0], ["A-1", "0043", "2025-01-31", BREAST]])
    assert ["another patient" in row["flags"] for row in rows] == [True, True]


def test_other_columns_and_text_come_only_when_asked_and_never_pass_for_answers(classify):
    headers, rows = [*HEADERS, "Ward", "tumor_group"], [[*ROWS[0], "4 East", "GI"]]
    assert "Ward" not in classify(rows, headers=headers)[0]
    (row,) = classify(rows, "--keep-columns", "--with-text", headers=headers)
    assert (row["Ward"], row["tumor_group"], row["input_tumor_group"], row["text"]) == ("4 East", "BR", "GI", BREAST)


def test_by_patient_finds_the_cancer_among_benign_reports_and_defers_two_primaries(classify):
    benign = [[f"B-{n}", "0042", "2025-05-01", BENIGN] for n in range(12)]
    two = [["C-1", "9", "2025-01-01", BREAST], ["C-2", "9", "2026-01-01", COLON]]
    one, both, nameless = classify([ROWS[0], *benign, *two, ["D-1", "", "", BENIGN]], "--by-patient")
    assert (one["reports"], one["tumor_group"], one["tumor_group_reports"]) == ("13", "BR", "A-1")
    assert (both["tumor_group"], both["possible_second_primary"]) == ("", "yes")
    assert (both["metastasis"], both["first_metastasis"]) == ("positive", "2026-01-01")
    assert (nameless["tumor_group"], nameless["tumor_group_reports"]) == ("NONE", "D-1")


def test_a_patient_with_an_unread_report_is_not_nothing_found(classify):
    (patient,) = classify([ROWS[1], ["A-5", "0042", "", ""]], "--by-patient")
    assert (patient["tumor_group"], patient["metastasis"]) == ("", "")


def test_the_workbook_is_ready_to_hand_on(regdesk, tmp_path, starter):
    output = tmp_path / "out.xlsx"
    assert regdesk("classify", write_xlsx(tmp_path / "in.xlsx", Reports=[HEADERS, *ROWS]), "-o", output).code == 0
    book = openpyxl.load_workbook(output)
    assert book.sheetnames == ["Summary", "Results", "Needs review"]
    results = book["Results"]
    assert (results.freeze_panes, results.auto_filter.ref[:3]) == ("B2", "A1:")
    assert [cell.value for cell in results[2][:3]] == ["A-1", "0042", datetime(2025, 1, 31)]
    assert (results["C4"].value, results["B5"].value, results["B5"].data_type) == ("2025-04", "=1+1", "s")
    assert [row[0].value for row in book["Needs review"]] == ["report_id", "A-4"]
    summary = {row[0]: row[1:5] for row in book["Summary"].values}
    assert summary["Breast (BR)"] == (1, 0, 0, 1)
    assert summary["Total"] == (3, 0, 1, 4)
    assert summary["Model"][0] == starter.version
    assert "unmeasured" in summary["Accuracy"][0]
    assert "xl/charts/chart1.xml" in zipfile.ZipFile(output).namelist()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("missing.csv", None),
        ("empty.csv", b""),
        ("photo.csv", b"\x89PNG\r\n\x1a\n" + bytes(99)),
        ("cut.xlsx", b"PK\3\4.."),
    ],
)
def test_a_missing_empty_or_wrong_file_gets_one_line(regdesk, tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    ran = regdesk("classify", tmp_path / name, "-o", tmp_path / "out.csv")
    assert (ran.code, ran.out, ran.err.count("\n")) == (1, "", 1)
    assert name in ran.err
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("output", ["reports.csv", "sub/../reports.csv", "out.pdf", "nowhere/out.csv"])
def test_a_bad_destination_is_refused_and_the_input_is_untouched(regdesk, reports, output):
    (reports.parent / "sub").mkdir()
    before = reports.read_bytes()
    ran = regdesk("classify", reports, "-o", reports.parent / output)
    assert (ran.code, ran.err.count("\n"), reports.read_bytes()) == (1, 1, before)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device"), KeyError("0042")])
def test_a_cancelled_or_failed_run_leaves_the_old_output_and_nothing_else(
    regdesk, reports, monkeypatch, suffix, failure
):
    output = reports.with_name("out").with_suffix(suffix)
    output.write_text("last week")

    def fail_on_the_third(report):
        if report.report_id == "A-3":
            raise failure
        return ""

    monkeypatch.setattr(export_rows, "source", fail_on_the_third)
    ran = regdesk("classify", reports, "-o", output)
    assert ran.code != 0
    assert "0042" not in ran.err
    assert output.read_text() == "last week"
    assert sorted(reports.parent.iterdir()) == [output, reports]


def test_classifying_loads_no_torch_qt_or_database(tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "regdesk",
        "classify",
        SAMPLE_REPORTS,
        "-o",
        tmp_path / "o.csv",
    ]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "transformers", "PySide6", "sqlalchemy", "keyring"}
