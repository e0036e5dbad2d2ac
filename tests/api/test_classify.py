"""regdesk.classify(), as an analyst calls it."""

import ast
import doctest
import inspect
import json
import pickle
import shutil
import socket
import subprocess
import sys
import tempfile
import warnings
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regdesk as package
from regdesk import LayoutError, MergedRowsWarning, ModelError, RejectedRowsWarning, UnreadableFileError, UserError, api
from regdesk.cli import classify as command
from regdesk.paths import SAMPLE_REPORTS
from tests.intake.files import COLON, HEADERS, write_csv, write_text, write_xlsx, write_zip

pytestmark = pytest.mark.filterwarnings("error")

ROWS = [
    ["S25-01", "007", "2025-01-23", "=== Site: BR positive"],
    ["S25-02", "008", "2025-02", "Site: BR unsure"],
    ["S25-03", "007", "", "Site: LU"],
]


@pytest.fixture
def classify(word_model):
    return partial(package.classify, model=word_model)


@pytest.fixture
def frame():
    return pd.DataFrame(ROWS, columns=HEADERS)


def cells(column):
    return [None if pd.isna(value) else value for value in column]


def failure(error_class, classify, *arguments, **options):
    """Gives the error, once it has been through another process."""
    with pytest.raises(error_class) as caught:
        classify(*arguments, **options)
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, error_class) and isinstance(error, UserError)
    assert (str(error), vars(error)) == (str(caught.value), vars(caught.value))
    assert " --" not in str(error) and "\n" not in str(error)
    return error


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE_REPORTS, "week12.csv")
    Path("labs").mkdir()
    write_text(Path("labs/S25-0999.txt"), COLON)
    page = Path(__file__).parents[2] / "docs" / "python.md"
    with warnings.catch_warnings(record=True, action="always") as caught:
        failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    merged = {str(each.message) for each in caught if each.category is MergedRowsWarning}
    assert merged == {"Read 4: 3 new, 0 duplicate, 1 amended, 0 rejected."}
    assert failed == 0 and attempted > 10


def test_neither_the_package_nor_a_command_loads_pandas(word_model, tmp_path):
    arguments = ["classify", str(SAMPLE_REPORTS), "--model", str(word_model), "-o", str(tmp_path / "results.csv")]
    script = f"""
import sys, regdesk
from regdesk.cli import main
try:
    main({arguments})
except SystemExit as ended:
    print(ended.code, "pandas" in sys.modules)
regdesk.classify
print([name for name in ("pandas", "torch", "PySide6", "sqlalchemy") if name in sys.modules])
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert ran.stdout.splitlines()[-2:] == ["0 False", "['pandas']"]


def test_type_checkers_and_completion_see_what_can_be_imported():
    stub = ast.parse(Path(package.__file__).with_suffix(".pyi").read_text("utf-8"))
    declared = [name.asname for node in stub.body if isinstance(node, ast.ImportFrom) for name in node.names]
    assert sorted(declared) == package.__all__ == api.__all__
    assert set(declared) <= set(dir(package)) and not hasattr(package, "clasify")


def test_the_keywords_are_the_commands_options():
    options = set(inspect.signature(command.classify).parameters) - {"files", "output", "rejects"}
    assert set(inspect.signature(package.classify).parameters) == {"reports", *options}


def test_it_leaves_no_trace(classify, frame, tmp_path, monkeypatch, capfd):
    for name in ("REGDESK_HOME", "TMPDIR", "SQLITE_TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(socket, "socket", pytest.fail)
    monkeypatch.chdir(tmp_path)
    frame = frame.set_index("report_id")
    before = frame.copy()
    assert len(classify(frame, with_text=True)) == 3
    pd.testing.assert_frame_equal(frame, before)
    assert (frame.attrs, list(tmp_path.iterdir()), tuple(capfd.readouterr())) == ({}, [], ("", ""))


def test_nothing_is_guessed_or_made_up(classify, frame):
    results = classify(frame, with_text=True)
    assert cells(results["patient_id"]) == ["007", "008", "007"]
    assert cells(results["collected"]) == ["2025-01-23", "2025-02", None]
    assert cells(results["tumor_group"]) == ["BR", None, "LU"]
    assert cells(results["tumor_group_suggested"]) == ["BR", "BR", "LU"]
    assert cells(results["source"]) == [f"DataFrame, row {position}" for position in range(3)]
    assert results["text"][0] == "=== Site: BR positive"
    assert len(results[results["tumor_group"] != "NONE"]) == 3


@pytest.mark.parametrize(
    ("by_patient", "not_text"),
    [
        (False, {"decided_at": "datetime64[us, UTC]", "report_entry": "int64"}),
        (True, {"reports": "int64", "possible_second_primary": "bool"}),
    ],
)
def test_dtypes_are_the_same_for_any_input(classify, frame, by_patient, not_text):
    not_text = not_text | {"tumor_group_confidence": "float64", "metastasis_confidence": "float64"}
    usual = classify(frame, by_patient=by_patient).dtypes
    assert {name: str(dtype) for name, dtype in usual.items() if dtype != "str"} == not_text
    for other in (frame[["patient_id", "text"]][1:2], frame[:0], pd.DataFrame(), SAMPLE_REPORTS):
        pd.testing.assert_series_equal(classify(other, by_patient=by_patient).dtypes, usual)


def test_by_patient(classify, frame):
    results = classify(frame, by_patient=True)
    assert results[["patient_id", "reports", "possible_second_primary"]].values.tolist() == [
        ["007", 2, True],
        ["008", 1, False],
    ]
    assert cells(results["first_metastasis"]) == ["2025-01-23", None]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ([1234.0, np.nan, 5.0], ["1234", None, "5"]),
        ([1234, 2**62 + 1, 5], ["1234", "4611686018427387905", "5"]),
        (pd.array([1234, pd.NA, 5], "Int64"), ["1234", None, "5"]),
        (pd.array(["007", pd.NA, "NA"], "string"), ["007", None, "NA"]),
        (pd.Categorical([1234.0, None, 5.0]), ["1234", None, "5"]),
        ([Decimal("1234.00"), Decimal("NaN"), Decimal("1E+3")], ["1234", None, "1000"]),
        ([b"007", pd.NaT, np.float32(12)], ["007", None, "12"]),
        ([float("inf"), 12.5, "a\udce9"], ["inf", "12.5", "a?"]),
    ],
)
def test_ids_are_text_whatever_pandas_made_of_them(classify, frame, ids, expected):
    assert cells(classify(frame.assign(patient_id=ids))["patient_id"]) == expected


@pytest.mark.parametrize("ids", [np.float64([1, 2, 12345678901234567891]), np.float32([1, 2, 123456789])])
def test_an_id_that_lost_digits_as_a_float_goes_to_review(classify, frame, ids):
    assert cells(classify(frame.assign(patient_id=ids))["metastasis_status"]) == ["auto", "auto", "review"]


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (pd.to_datetime(["2025-03-04 00:00", None, "2025-03-05 23:59"]), ["2025-03-04", None, "2025-03-05"]),
        (pd.DatetimeIndex(["2025-03-04 23:30"] * 3, tz="America/Vancouver"), ["2025-03-04"] * 3),
        (
            [date(2025, 3, 4), np.datetime64("2025-03"), datetime(2025, 3, 5, 8)],
            ["2025-03-04", "2025-03", "2025-03-05"],
        ),
        (pd.PeriodIndex(["2025-03", None, "2025-12"], freq="M"), ["2025-03", None, "2025-12"]),
        ([pd.Period("2025-03-04"), pd.Period("2025Q2"), pd.Period("2025", "Y-MAR")], ["2025-03-04", "2025", None]),
        ([20250304.0, np.nan, 2025.0], ["2025-03-04", None, "2025"]),
        (pd.Categorical(["04/03/2025", "14/03/2025", None]), ["2025-03-04", "2025-03-14", None]),
    ],
)
def test_dates_of_any_type(classify, frame, dates, expected):
    assert cells(classify(frame.assign(collected=dates))["collected"]) == expected


def test_the_columns_are_the_header_even_if_a_row_looks_more_like_one(classify):
    frame = pd.DataFrame([["MRN", "Report text"], ["7", "Site: BR"]])
    results = classify(frame, patient_column=0, text_column=1)
    assert results[["patient_id", "tumor_group"]].values.tolist() == [["MRN", "NONE"], ["7", "BR"]]


def test_column_labels_of_any_kind(classify):
    labels = pd.MultiIndex.from_tuples([("Patient", "ID"), ("Report", "")])
    assert cells(classify(pd.DataFrame([["7", "Site: BR"]], columns=labels))["patient_id"]) == ["7"]
    frame = pd.DataFrame([["Site: BR", 1, 2.5, True, [3], "GI"]], columns=["text", "a", "a", None, 9, "tumor_group"])
    kept = classify(frame, keep_columns=True).iloc[0, -5:].to_dict()
    assert kept == {"a": "1", "a (3)": "2.5", "Column 4": "True", "9": "[3]", "input_tumor_group": "GI"}


@pytest.mark.parametrize(("names", "drop"), [("report_id", True), ("report_id", False), (HEADERS[:2], True)])
def test_a_named_index_is_read_as_columns(classify, frame, names, drop):
    indexed = frame.set_index(names, drop=drop)
    results = classify(indexed)
    pd.testing.assert_frame_equal(results.reset_index(drop=True), classify(frame))
    assert cells(indexed.assign(group=results["tumor_group"])["group"]) == ["BR", None, "LU"]
    assert results.groupby("report_id").size().tolist() == [1, 1, 1]


@pytest.mark.parametrize("index", [[30, 10, 20], ["a", "a", "b"], pd.date_range("2020", periods=3), [None, 1.5, ()]])
def test_results_keep_any_index(classify, frame, index):
    indexed = frame.set_axis(index)
    results = classify(indexed)
    assert results.index.equals(indexed.index) and cells(results["collected"]) == ["2025-01-23", "2025-02", None]


def test_a_report_has_the_label_of_its_current_version(classify):
    rows = [*ROWS, ROWS[1], [*ROWS[0][:3], "Amended: BR positive"]]
    with pytest.warns(MergedRowsWarning, match="Read 5: 3 new, 1 duplicate, 1 amended, 0 rejected") as caught:
        results = classify(pd.DataFrame(rows, columns=HEADERS, index=list("abcde")))
    assert results["report_id"].to_dict() == {"e": "S25-01", "b": "S25-02", "c": "S25-03"}
    assert caught[0].filename == __file__


def test_a_report_in_several_rows_has_the_label_of_its_first(classify):
    rows = [["S25-01", 2, "BR"], ["S25-02", 1, "Site: LU"], ["S25-01", 1, "Site:"]]
    with pytest.warns(MergedRowsWarning, match="joined"):
        results = classify(pd.DataFrame(rows, columns=["Accession", "Line", "Text"], index=list("abc")), with_text=True)
    assert results["text"].to_dict() == {"a": "Site:\nBR", "b": "Site: LU"}


def test_an_empty_row_is_a_reject_and_equal_texts_stay_apart(classify):
    with pytest.warns(RejectedRowsWarning, match="Rejected: row 1: The row is empty."):
        results = classify(pd.DataFrame({"text": ["Site: BR", None, "Site: BR"]}))
    assert results["tumor_group"].to_dict() == {0: "BR", 2: "BR"}
    assert json.loads(json.dumps(pd.concat([results, pickle.loads(pickle.dumps(results))]).attrs)) == {
        "account": {"read": 3, "new": 2, "duplicate": 0, "amended": 0, "rejected": 1},
        "rejected": [{"file": "DataFrame", "place": "row 1", "code": "empty_row", "reason": "The row is empty."}],
    }
    assert pd.DataFrame(results.attrs["rejected"])["code"].tolist() == ["empty_row"]


def test_every_call_that_loses_rows_warns_by_default(word_model, monkeypatch):
    monkeypatch.delenv("PYTHONWARNINGS", raising=False)
    script = f"""
import pandas, regdesk
for _ in range(2):
    regdesk.classify(pandas.DataFrame({{"text": ["BR", ""]}}), model={str(word_model)!r})
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (ran.stdout, ran.stderr.count("RejectedRowsWarning")) == ("", 2)


def test_paths_of_any_kind(classify, tmp_path, monkeypatch):
    (tmp_path / "my labs").mkdir()
    path = write_csv(tmp_path / "my labs" / "week 1.csv", [HEADERS, *ROWS])
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for given in (str(path), [path], (str(path.parent),), path.parent.glob("*.csv"), "~/my labs"):
        pd.testing.assert_frame_equal(classify(given), classify(path))


def test_sheets(classify, tmp_path):
    book = write_xlsx(tmp_path / "a.xlsx", Jan=[HEADERS, ROWS[0]], Feb=[HEADERS, ROWS[1]])
    error = failure(LayoutError, classify, book)
    assert error.candidates == {"sheet": ("Jan", "Feb")}
    assert str(error).endswith("Pass sheet='1' or sheet='2', or a list.")
    assert len(classify(book, sheet=error.candidates["sheet"])) == 2
    with pytest.warns(RejectedRowsWarning, match="sheet 2: .* pass as sheet"):
        assert len(classify(book, sheet="Jan")) == 1


def test_each_open_question_comes_with_its_candidates(classify, frame):
    frame = frame.assign(MRN=["1", "2", "1"], collected="03/04/2025")
    error = failure(LayoutError, classify, frame)
    assert error.code == "open_questions"
    assert error.candidates == {"patient_column": ("patient_id", "MRN"), "date_order": ("day-first", "month-first")}
    assert "date_order='day-first' or" in str(error)
    results = classify(frame, **{argument: answers[1] for argument, answers in error.candidates.items()})
    assert results.loc[0, ["patient_id", "collected"]].tolist() == ["1", "2025-03-04"]


def test_a_date_order_that_is_first_needed_far_down_is_asked_for_alike(classify):
    frame = pd.DataFrame({"collected": ["2025-01-23"] * 300 + ["03/04/2025"], "text": "Site: BR"})
    assert list(failure(LayoutError, classify, frame).candidates) == ["date_order"]


def test_advice_names_the_keyword(classify, frame):
    error = failure(LayoutError, classify, frame, lab_column="Sender")
    assert (error.code, error.params["header"], error.candidates) == ("no_such_column", "Sender", {})
    assert str(error).endswith("Check lab_column.")
    assert "text_column" in str(failure(UnreadableFileError, classify, frame.drop(columns="text")))
    assert "patient_column" in str(failure(UserError, classify, frame, patient_column="none", by_patient=True))


def test_input_that_cannot_be_read(classify, tmp_path):
    error = failure(UnreadableFileError, classify, str(tmp_path / "week 1.csv"))
    assert (error.code, error.params) == ("no_such_path", {"path": tmp_path / "week 1.csv"})
    assert failure(UnreadableFileError, classify, tmp_path).code == "empty_folder"
    assert failure(UnreadableFileError, classify, tmp_path.glob("*.csv")).code == "no_paths"
    assert failure(UnreadableFileError, classify, "").code == "not_a_path"
    error = failure(UnreadableFileError, classify, write_zip(tmp_path / "a.doc", {"[Content_Types].xml": ""}))
    assert error.code == "office_document" and str(error).startswith("a.doc: ")


@pytest.mark.parametrize("texts", [COLON, [COLON * 100], f"{COLON}\nSee scan.pdf"])
def test_text_given_for_a_path_is_not_quoted(classify, texts):
    error = failure(UnreadableFileError, classify, texts)
    assert "DataFrame" in str(error) and "Colon" not in f"{error} {error!r}"


@pytest.mark.parametrize(
    ("error_class", "content"), [(UnreadableFileError, "<?xml ?><a/>"), (LayoutError, "MRN,PHN,text\n1,2,BR")]
)
def test_a_file_found_in_a_folder_is_not_named(classify, tmp_path, error_class, content):
    found = write_text(tmp_path / "Roe 7654321.csv", content)
    error = failure(error_class, classify, tmp_path)
    assert error.path == found and str(error).startswith("File 1, in ")
    assert "7654321" not in f"{error} {error!r} {error.params}"


def test_one_unreadable_file_among_others_is_a_reject(classify, tmp_path):
    write_csv(tmp_path / "a.csv", [HEADERS, *ROWS])
    write_text(tmp_path / "Roe 7654321.txt", "")
    with pytest.warns(RejectedRowsWarning, match="file 1, whole file") as caught:
        results = classify(tmp_path)
    assert len(results) == 3 and "7654321" not in str(caught[0].message)
    assert [each["file"] for each in results.attrs["rejected"]] == ["Roe 7654321.txt"]
    with warnings.catch_warnings(action="error", category=RejectedRowsWarning), pytest.raises(RejectedRowsWarning):
        classify(tmp_path)


def test_a_bad_model(classify, frame, word_model, tmp_path):
    assert failure(ModelError, classify, frame, model=str(tmp_path / "gone")).code == "not_a_model"
    assert failure(ModelError, classify, frame, model=write_text(tmp_path / "a.zip", "?")).code == "damaged_package"
    write_text(shutil.copytree(word_model, tmp_path / "copy") / "words.onnx", "?")
    assert failure(ModelError, classify, frame, model=tmp_path / "copy").code == "damaged_model"


def test_a_programming_mistake_is_pythons_own_error(classify, frame):
    for wrong in (frame["text"], {"text": [COLON]}, None, [frame], b"week.csv"):
        with pytest.raises(TypeError) as caught:
            classify(wrong)
        assert "Site" not in str(caught.value)
    with pytest.raises(ValueError, match="day-first, month-first"):
        classify(frame, date_order="dmy")


def test_pandas_own_word_for_a_missing_id_joins_nobody():
    ids = pd.Series([None, None], dtype="Int64").astype(object).map(str)
    reports = pd.DataFrame({"report_id": ids, "patient_id": ids, "text": [COLON, "Appendix: acute appendicitis."]})
    assert package.classify(reports).attrs["account"]["new"] == 2
    named = reports.assign(report_id=["A", "B"])
    assert (
        len(package.classify(pd.concat([named, named[:1].assign(report_id="C", patient_id="7")]), by_patient=True)) == 3
    )


def test_a_frames_column_is_never_taken_by_position():
    reports = pd.DataFrame({"Accession": ["A"], "MRN": ["7"], "Collected": ["2025-01-23"], "Report": [COLON]})
    with pytest.raises(ValueError, match="by label"):
        package.classify(reports, text_column=3)


def test_a_list_of_frames_or_an_open_file_is_a_plain_type_error():
    with pytest.raises(TypeError, match="must hold paths, not DataFrame"):
        package.classify([pd.DataFrame({"text": [COLON]})])
    with SAMPLE_REPORTS.open() as file, pytest.raises(TypeError, match="a path or a list of paths"):
        package.classify(file)
