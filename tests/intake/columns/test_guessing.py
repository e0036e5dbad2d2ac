import os
from pathlib import Path

import pytest

from regdesk.intake.opening import open_source, remember
from regdesk.intake.options import DateOrder, LayoutOptions, Role, layout_options
from tests.intake.files import COLON, HEADERS, ROWS, SKIN, read, refusal, write_csv

TWO_IDS = [["Accession", "MRN", "PHN", "Report"], ["B25-01", "11", "9001", COLON], ["B25-02", "12", "9002", SKIN]]


@pytest.fixture
def table(tmp_path):
    return lambda *rows: write_csv(tmp_path / "a.csv", rows)


def test_other_columns_ride_along_and_stay_out_of_the_text(table):
    others = {"hospital": "A7", "diagnosis": "Colon cancer", "Date of birth": "1950-01-31"}
    (report,) = read(table([*HEADERS, *others, "SSN"], [*ROWS[2], *others.values(), "078-05-1120"])).reports
    assert (report.text, report.collected, report.extra) == (COLON, "2025-12-01", others)


def test_sections_are_joined_under_their_headings(table):
    headers = ["Lab No", "Patient Name", "Clinical History", "Gross", "Final Diagnosis", "Comments", "Addendum"]
    (report,) = read(table(headers, ["B25-01", "Doe, J", "Melanoma in 2019", "One core", COLON, "", "MSS"])).reports
    assert report.report_id == "B25-01"
    assert report.text == (
        f"Clinical History:\nMelanoma in 2019\n\nGross:\nOne core\n\nFinal Diagnosis:\n{COLON}\n\nAddendum:\nMSS"
    )


def test_numbered_text_columns_and_an_addendum_are_all_read(table):
    assert read(table(["text1", "text2"], [COLON, SKIN])).texts == [f"{COLON}\n{SKIN}"]
    assert read(table(["Report", "Addendum"], [SKIN, "Revised: melanoma."])).texts[0].endswith("Revised: melanoma.")


def test_unknown_names_are_matched_by_content(table):
    path = table(
        ["Dossier", "Né le (naissance)", "Prélevé", "Compte rendu"], ["B25-01", "1950-01-31", "23.01.2025", COLON]
    )
    assert read(path).rows == [["B25-01", "", "2025-01-23", COLON]]


def test_a_column_called_report_may_hold_the_accession(table):
    assert read(table(["Report", "Diagnosis"], ["B25-01", COLON])).rows == [["B25-01", "", "", COLON]]


def test_names_are_not_taken_for_patient_ids_nor_jar_numbers_for_accessions(table):
    reading = read(table(["Patient", "Specimen No", "text"], ["Doe, J", "1", COLON], ["Roe, R", "1", SKIN]))
    assert reading.rows == [["", "", "", COLON], ["", "", "", SKIN]]


def test_two_candidate_id_columns_are_asked_about(table):
    path = table(*TWO_IDS)
    assert "--patient-column MRN or --patient-column PHN" in refusal(path)
    source = open_source(path)
    (question,) = source.questions
    assert (source.headers, source.preview) == (TWO_IDS[0], TWO_IDS[1:])
    settled = open_source(path, LayoutOptions().answered(question, "PHN"))
    assert (settled.questions, settled.columns[Role.PATIENT_ID]) == ([], ("PHN",))


def test_two_columns_of_prose_are_asked_about(table):
    assert "--text-column" in refusal(table(["Befund", "Beurteilung"], [COLON, SKIN]))


def test_a_diagnosis_beside_the_report_is_asked_about_unless_the_report_has_it(table):
    assert "--text-column" in refusal(table(["Narrative", "Final Diagnosis"], [SKIN, COLON]))
    assert read(table(["Narrative", "Final Diagnosis"], [SKIN + COLON, COLON])).texts == [SKIN + COLON]


def test_a_column_called_text_is_the_text_however_short(table):
    assert read(table(["text", "Remark"], ["Benign.", COLON])).texts == [f"Benign.\n\nRemark:\n{COLON}"]


def test_options_outrank_the_guess(table):
    path = table([*HEADERS, "Other words"], ["B1", "7", "03/02/2025", COLON, SKIN])
    options = layout_options(patient_column="none", text_column=["other_words"], date_order=DateOrder.DAY_FIRST)
    assert read(path, **vars(options)).rows == [["B1", "", "2025-02-03", SKIN]]


def test_a_column_that_is_not_there_is_named_with_those_that_are(table):
    message = refusal(table(HEADERS, *ROWS), columns={Role.REPORT_ID: ("Case",)})
    assert 'no column "Case"' in message and "Check --id-column" in message and "report_id, patient_id" in message


def test_a_message_never_quotes_a_row_that_may_be_data(table):
    assert "Doe" not in refusal(table(["Doe", "F"], ["Roe", "M"]))


def test_a_confirmed_layout_is_remembered_without_data(table):
    remember(open_source(table(*TWO_IDS), LayoutOptions(columns={Role.PATIENT_ID: ("PHN",)})))
    next_week = table([header.upper() for header in TWO_IDS[0]], ["B25-09", "13", "9003", SKIN])
    assert read(next_week).rows == [["B25-09", "9003", "", SKIN]]
    assert read(next_week, columns={Role.PATIENT_ID: ("MRN",)}).reports[0].patient_id == "13"
    (saved,) = Path(os.environ["REGDESK_HOME"]).rglob("*.json")
    assert "9001" not in saved.read_text() and "Colon" not in saved.read_text()
    saved.write_text("[damaged")
    assert "--patient-column" in refusal(next_week)
