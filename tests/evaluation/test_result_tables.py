"""The figures in an evaluation's tables, and the form in which workspaces store them."""

import math
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.evaluation.labeled_predictions import LabeledPrediction, ModelPredictions
from regdesk.evaluation.model_tables import result_tables
from regdesk.evaluation.result_table import Plot, ResultTable, Series, format_value, tables_from_json, tables_to_json


def predicted(label, suggested, confidence=0.99, reason="", **more):
    return LabeledPrediction(label, Prediction(suggested, confidence, reason), **more)


def tables(task, *models):
    """By title, each table's rows as dictionaries. Each of `models` is a list of predictions."""
    built = result_tables(
        task, [ModelPredictions(f"model {number}", predictions) for number, predictions in enumerate(models)]
    )
    return {each.title: [dict(zip(each.headers, row, strict=True)) for row in each.rows] for each in built}


TEN = [
    *[predicted("positive", "positive")] * 2,
    predicted("positive", "negative", 0.6),
    predicted("positive", "words from the report", 0.0, "Could not be read"),
    *[predicted("negative", "negative")] * 3,
    predicted("negative", "positive", 0.55, "Unsure"),
    predicted("undetermined", "positive", 0.8),
    predicted("undetermined", "undetermined", 0.0, "Cannot tell"),
]


def test_the_figures_of_ten_predictions():
    by_title = tables(METASTASIS, TEN)
    assert by_title["Overall"][0] == {
        "Model": "model 0",
        "Reports": 10,
        "Accuracy": 5 / 8,
        "Macro-F1": pytest.approx((4 / 7 + 6 / 8) / 2, abs=1e-4),
        "Auto-coded": 0.7,
        "Right of those": pytest.approx(5 / 7, abs=1e-4),
        "At least": 0.341,
        "Missed": 0.25,
    }
    figures = [row[name] for row in by_title["Each class"] for name in ("Precision", "Recall")]
    assert figures == pytest.approx([3 / 4, 3 / 4, 2 / 3, 1 / 2, *[17 / 24, 5 / 8] * 2])
    assert [(row["Sent for review"], row["Auto-coded wrongly"]) for row in by_title["Review by class"]] == [
        (1, 0),
        (1, 1),
        (1, 1),
    ]
    assert [(row["Sent for review"], row["Recall"], row["Precision"]) for row in by_title["More review"]] == [
        (0.0, 2 / 4, 2 / 5),
        (0.2, 2 / 3, 2 / 4),
        (0.3, 2 / 3, 2 / 3),
        (0.4, 1.0, 2 / 3),
        (0.5, 1.0, 1.0),
    ]
    assert [(row["Reports"], row["Right"]) for row in by_title["Confidence"]] == [(1, 0.0), (2, 0.0), (5, 1.0)]
    assert "words from" not in str(by_title)
    assert "By lab" not in by_title


def test_a_class_that_the_model_lacks_counts_against_it():
    by_title = tables(
        TUMOR_GROUP, [predicted("BR", "BR"), predicted("BR", "BR"), predicted("BR", "BR"), predicted("Eye", "NONE")]
    )
    assert (by_title["Overall"][0]["Macro-F1"], by_title["Overall"][0]["Missed"]) == (0.5, 0.25)
    assert {row["Class"]: row["F1"] for row in by_title["Each class"]} == {
        "Breast (BR)": 1.0,
        "No cancer diagnosed (NONE)": None,
        "Eye": 0.0,
        "Average of classes (macro)": 0.5,
        "Average by size (weighted)": 0.75,
    }


def test_folds_give_their_mean_lowest_and_highest():
    predictions = [predicted("BR", "BR"), predicted("BR", "LU"), *[predicted("BR", "BR", fold=1)] * 8]
    breast = tables(TUMOR_GROUP, predictions)["Each class"][0]
    assert (breast["Recall"], breast["Recall range"]) == (0.75, "50.0–100.0%")


def test_many_reports_of_few_patients_give_a_wide_range():
    def lowest(patients):
        predictions = [
            predicted("BR", "BR" if index < 160 else "LU", patient_id=str(index * patients // 200))
            for index in range(200)
        ]
        return float(tables(TUMOR_GROUP, predictions)["Each class"][0]["Recall range"].split("–")[0])

    assert lowest(patients=5) < 60 < 72 < lowest(patients=200) < 77


def test_hundreds_of_classes_and_labs_stay_readable():
    task = Task("site", "Site", {f"C{number}": f"C{number}" for number in range(300)})
    predictions = [predicted(f"C{index % 300}", f"C{index % 299}", lab=f"Lab {index % 100}") for index in range(900)]
    by_title = tables(task, predictions, predictions)
    assert "True and suggested" not in by_title
    assert len(by_title["Mix-ups"]) == 30
    assert len(by_title["By lab"]) == 2 * 41
    assert sum(row["Reports"] for row in by_title["By lab"]) == 2 * 900
    assert by_title["Overall"][0]["Missed"] is None


def test_a_rare_error_does_not_read_as_none():
    assert [format_value(share) for share in (0.0, 0.0002, 0.9998, 1.0)] == ["0.0%", "0.02%", "99.98%", "100.0%"]


CODES = st.sampled_from(["positive", "negative", "undetermined", "other"])
PREDICTIONS = st.builds(
    predicted,
    CODES,
    CODES,
    st.floats(0, 1),
    st.sampled_from(["", "Unsure"]),
    lab=st.text("ab", max_size=1),
    fold=st.integers(0, 1),
)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(PREDICTIONS, max_size=8))
def test_any_answers_give_shares_that_survive_being_stored(predictions):
    built = result_tables(METASTASIS, [ModelPredictions("one", predictions), ModelPredictions("none", [])])
    assert all(0 <= cell <= 1 for each in built for row in each.rows for cell in row if isinstance(cell, float))
    assert repr(tables_from_json(tables_to_json(built))) == repr(built)  # repr tells 1 from 1.0.


def test_equally_common_groups_keep_their_order_and_mix_ups_rank_by_harm():
    by_title = tables(
        TUMOR_GROUP,
        [
            predicted("LU", "BR", reason="Unsure", lab="North"),
            predicted("GI", "GU", reason="Unsure"),
            predicted("SA", "ME", lab="East"),
            *[predicted("undetermined", "BR", reason="Unsure", lab="West")] * 2,
        ],
    )
    assert [row["Lab"] for row in by_title["By lab"]] == ["West", "North", "(not given)", "East"]
    assert [list(row.values()) for row in by_title["Mix-ups"]] == [
        ["Sarcoma (SA)", "Melanoma (ME)", 1, 1],
        ["Gastrointestinal (GI)", "Genitourinary (GU)", 1, 0],
        ["Lung (LU)", "Breast (BR)", 1, 0],
    ]


STORED = (
    '[{"title": "Sweep", "note": "A note", "headers": ["Model", "Reports", "Right", "Missed"], '
    '"rows": [["New \\u2013 2", 1, 1.0, null]], "plot": {"x_title": "Percentile", "y_title": "Score", "series": ['
    '{"name": "Line", "x": [0, 1.0], "y": [1, 0.0]}, {"name": "Bars", "x": ["7"], "y": [null]}]}}, '
    '{"title": "Bare", "note": "", "headers": [], "rows": [], "plot": null}]'
)


def test_the_form_that_workspaces_store():
    plot = Plot("Percentile", "Score", [Series("Line", [0, 1.0], [1, 0.0]), Series("Bars", ["7"], [None])])
    expected = [
        ResultTable("Sweep", "A note", ["Model", "Reports", "Right", "Missed"], [["New – 2", 1, 1.0, None]], plot),
        ResultTable("Bare", "", [], []),
    ]
    assert tables_to_json(expected) == STORED
    assert repr(tables_from_json(STORED)) == repr(expected)  # repr tells a count of 1 from a share of 1.0.


def test_a_stored_score_that_is_no_number_still_opens():
    (table,) = tables_from_json(tables_to_json([ResultTable("Sweep", "", ["Score"], [[math.nan]])]))
    assert math.isnan(table.rows[0][0])


@pytest.mark.parametrize("text", ["[{", '[{"title": "Only"}]', STORED.replace('"A note"', "3")])
def test_damaged_stored_tables_are_refused(text):
    with pytest.raises(ValueError):
        tables_from_json(text)


def test_pandas_is_loaded_only_to_make_tables():
    script = "import sys, regdesk.evaluation.model_tables; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
