"""`regdesk classify`, `regdesk import` then `regdesk export`, and `regdesk.classify()` give the same rows."""

import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from regdesk import classify
from tests.intake.files import write_csv

pytestmark = pytest.mark.filterwarnings("ignore::regdesk.MergedRowsWarning", "ignore::regdesk.RejectedRowsWarning")

HEADERS = ["report_id", "patient_id", "lab", "collected", "status", "text"]
# Few values of each, so that rows often repeat, amend and contradict one another.
ROW = st.tuples(
    st.sampled_from(["S25-01", "S25-01", "S25-01", "S25-02", "N/A", ""]),
    st.sampled_from(["007", "007", "007", "7", "UNKNOWN", ""]),
    st.sampled_from(["North", "North", "South", ""]),
    st.sampled_from(["2025-01-23", "", "2025-06-30", "2025-02", "soon"]),
    st.sampled_from(["Final", "Final", "Final", "Preliminary", "Cancelled"]),
    st.sampled_from(["Site: BR", "Site: LU", "Nodes: BR positive", "Benign", "BR unsure", "GI hedged", "=== ME", ""]),
    st.sampled_from(["", "East", "-1"]),
)
# Each file is the name of its extra column, and its rows.
FILES = st.lists(
    st.tuples(st.sampled_from(["Ward", "tumor_group"]), st.lists(ROW, min_size=1, max_size=6)), min_size=1, max_size=3
)
# Neighboring rows with one accession are versions here, and not the lines of one report.
LAYOUT = ("--line-column", "none")


def row(report_id="S25-01", patient_id="007", lab="North", collected="2025-01-23", status="Final", text="Site: BR"):
    return report_id, patient_id, lab, collected, status, text, "East"


def one_file(*rows):
    return [("Ward", list(rows))]


def as_text(results):
    """The rows of a DataFrame of results, as the lists of cells that a CSV file holds."""

    def cell(value):
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "" if pd.isna(value) else str(value)

    return [list(results.columns), *([cell(value) for value in values] for values in results.itertuples(index=False))]


def csv_cells(path):
    """Without the apostrophe that guards a cell against a spreadsheet."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    return [list(table.columns), *([cell.removeprefix("'") for cell in cells] for cells in table.values)]


@settings(max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(files=FILES, one_import=st.booleans())
@example(files=one_file(row(), row(collected="", text="Site: LU")), one_import=True)
@example(files=one_file(row(status="Preliminary"), row(), row(), row(status="Cancelled")), one_import=True)
@example(files=one_file(row(), row(patient_id="8"), row(patient_id="9", lab="South")), one_import=True)
@example(files=one_file(row()) + one_file(row(patient_id="8"), row(collected="", text="Benign")), one_import=False)
def test_every_front_gives_the_same_rows(regdesk, word_model, tmp_path_factory, files, one_import):
    folder = tmp_path_factory.mktemp("run")
    workspace, output = folder / "workspace", folder / "results.csv"
    paths = [
        write_csv(folder / f"week{number}.csv", [[*HEADERS, extra], *rows])
        for number, (extra, rows) in enumerate(files)
    ]

    def written_by(*command):
        ran = regdesk(*command, "-o", output)
        assert ran.code == 0, ran.err
        return csv_cells(output)

    def from_python(reports, **options):
        return as_text(classify(reports, model=word_model, line_column="none", **options))

    for batch in [paths] if one_import else [[path] for path in paths]:
        ran = regdesk("import", *batch, "-w", workspace, "--model", word_model, *LAYOUT)
        assert ran.code == 0, ran.err
    classify_files = ("classify", *paths, "--model", word_model, *LAYOUT)

    per_report = written_by(*classify_files, "--with-text", "--keep-columns")
    assert written_by("export", "-w", workspace, "--with-text", "--keep-columns") == per_report
    assert from_python(paths, with_text=True, keep_columns=True) == per_report

    # With no patient at all, classify refuses to go by patient.
    all_rows = [each for _, rows in files for each in rows]
    has_patients = any(each[1] not in ("", "UNKNOWN") for each in all_rows)
    if has_patients:
        by_patient = written_by(*classify_files, "--by-patient")
        assert sorted(written_by("export", "-w", workspace, "--by-patient")) == sorted(by_patient)
        assert from_python(paths, by_patient=True) == by_patient

    # A frame is one table. Its rows count from 0, so two leading rows make each place read as it does in the file.
    whole = write_csv(folder / "DataFrame.csv", [[*HEADERS, "Ward"], *all_rows])
    frame = pd.DataFrame([[None] * 7] * 2 + [[cell or None for cell in each] for each in all_rows])
    frame.columns = [*HEADERS, "Ward"]
    classify_whole = ("classify", whole, "--model", word_model, *LAYOUT)

    def without_suffix(table):
        return [[cell.replace("DataFrame.csv", "DataFrame") for cell in cells] for cells in table]

    per_report = without_suffix(written_by(*classify_whole, "--with-text", "--keep-columns"))
    assert from_python(frame, with_text=True, keep_columns=True) == per_report
    if has_patients:
        assert from_python(frame, by_patient=True) == without_suffix(written_by(*classify_whole, "--by-patient"))
