"""regdesk evaluate, on a file of five labelled reports."""

import csv
import shutil
import subprocess
import sys

import openpyxl
import pytest

from regdesk.paths import STARTER_MODEL

BREAST = "Left breast, core biopsy: invasive ductal carcinoma, grade 2. ER positive, PR positive, HER2 negative."
PROSTATE = "Prostate, needle biopsy: acinar adenocarcinoma, Gleason score 3+4=7, in 4 of 12 cores."
COLON = "Sigmoid colon, resection: invasive adenocarcinoma. Metastatic carcinoma in 5 of 14 lymph nodes."
HEADERS = ["report_id", "patient_id", "lab", "text", "Tumor Group", "metastasis"]
ROWS = [
    ["S24-001", "P1", "North", BREAST, "br", "Negative"],
    ["S24-002", "P2", "North", PROSTATE, " genitourinary", ""],
    ["S24-003", "P3", "South", COLON, "GI", "POSITIVE"],
    ["S24-004", "P4", "South", BREAST, "LU", "undetermined"],
    ["S24-005", "P5", "South", PROSTATE, "", ""],
]


@pytest.fixture
def labelled(tmp_path):
    def write(headers=HEADERS, rows=ROWS):
        with (tmp_path / "labelled.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([headers, *rows])
        return tmp_path / "labelled.csv"

    return write


def test_it_scores_each_task_and_lists_the_wrong_codes(regdesk, labelled, tmp_path):
    ran = regdesk("evaluate", labelled(), "-o", tmp_path / "out.xlsx")
    assert "Tumor group, starter: 4 reports, accuracy 75.00%, macro-F1 66.67%" in ran.out
    assert "Metastasis, starter: 3 reports, accuracy 100.00%" in ran.out
    assert "Tumor group: left out 1 report with no label." in ran.out
    assert "S24" not in ran.out + ran.err
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    wrong = [row[:6] for row in book["Auto-coded wrongly"].values if row[2] == "tumor_group"]
    assert wrong == [("S24-004", "P4", "tumor_group", "starter", "LU", "BR")]
    assert {"Tumor group: By lab", "Metastasis: By cancer type"} <= {sheet["A1"].value for sheet in book}


def test_it_counts_as_auto_coded_what_classify_would(regdesk, labelled, csv_rows, tmp_path):
    rows = [[*row, "Final" if index else "Preliminary"] for index, row in enumerate(ROWS[:4])]
    file = labelled([*HEADERS, "status"], rows)
    regdesk("classify", file, "-o", tmp_path / "coded.csv")
    regdesk("evaluate", file, "-o", tmp_path / "out.csv")
    statuses = [row["tumor_group_status"] for row in csv_rows(tmp_path / "coded.csv")]
    tumor_group, metastasis = csv_rows(tmp_path / "out.csv")
    assert statuses[0] == "review"
    assert float(tumor_group["Auto-coded"]) == statuses.count("auto") / 4
    assert metastasis["Task"] == "Metastasis"


def test_several_models_stand_side_by_side(regdesk, labelled, csv_rows, tmp_path):
    ours = shutil.copytree(STARTER_MODEL, tmp_path / "ours")
    options = ["--model", ours, "--model", "starter", "--task", "Tumour group"]
    regdesk("evaluate", labelled(), *options, "-o", tmp_path / "out.csv")
    rows = csv_rows(tmp_path / "out.csv")
    assert [(row["Model"], row["Accuracy"]) for row in rows] == [("ours", "0.75"), ("starter", "0.75")]


def test_wordy_labels_are_not_taken_for_the_report(regdesk, labelled, tmp_path):
    file = labelled(["report_id", "tumor_group"], [["S24-001", "Other or unknown primary"]])
    ran = regdesk("evaluate", file, "-o", tmp_path / "out.csv")
    assert ran.code == 1
    assert "report text" in ran.err
    file = labelled(["report_id", "wording", "tumor_group"], [["S24-001", BREAST, "Other or unknown primary"]])
    assert "accuracy 0.00%" in regdesk("evaluate", file, "-o", tmp_path / "out.csv").out


def test_a_column_of_answers_does_not_join_the_sections_of_the_report(regdesk, labelled, tmp_path):
    rows = [["S24-001", BREAST, "Prostate acinar adenocarcinoma, Gleason 9", "BR"], ["S24-002", COLON, "Bowel", "GI"]]
    file = labelled(["report_id", "microscopy", "diagnosis", "tumor_group"], rows)
    ran = regdesk("evaluate", file, "--type-column", "diagnosis", "-o", tmp_path / "out.xlsx")
    assert "accuracy 100.00%" in ran.out
    assert "Bowel" in [row[0] for row in openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets[-2].values]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (4, [], "column named tumor_group or metastasis"),
        (5, ["--task", "metastasis", "--task", "tumor_group"], "column named metastasis."),
        (6, ["--task", "grade"], 'no task "grade"'),
        (6, ["--type-column", "kind"], 'no column "kind"'),
    ],
)
def test_what_is_lacking_is_named(regdesk, labelled, tmp_path, columns, options, message):
    file = labelled(HEADERS[:columns], [row[:columns] for row in ROWS])
    ran = regdesk("evaluate", file, *options, "-o", tmp_path / "out.xlsx")
    assert ran.code == 1
    assert message in ran.err
    assert not (tmp_path / "out.xlsx").exists()


def test_a_model_is_not_checked_against_its_own_answers(regdesk, labelled, tmp_path):
    regdesk("classify", labelled(), "--with-text", "-o", tmp_path / "coded.csv")
    assert "its own answers" in regdesk("evaluate", tmp_path / "coded.csv", "-o", tmp_path / "out.csv").err


def test_it_needs_no_training_library(labelled, tmp_path):
    block_imports = "import sys; sys.modules.update(dict.fromkeys(['torch', 'scipy', 'kneed', 'PySide6']))"
    command = [sys.executable, "-c", f"{block_imports}; from regdesk.cli import main; main()"]
    assert subprocess.run([*command, "evaluate", labelled(), "-o", tmp_path / "out.xlsx"]).returncode == 0
