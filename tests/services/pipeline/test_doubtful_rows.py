"""Rows whose ids or order could hide a cancer, or give it to a stranger."""

import pytest

from regdesk.services.patients.lists import PatientFilter, patient_page
from regdesk.services.review import browsing
from tests.intake.files import write_csv, write_xlsx
from tests.support.session import BENIGN, BREAST, HEADERS, row


def test_import_asks_about_a_column_that_could_be_an_id(regdesk, refusal, folder, tmp_path):
    path = write_csv(tmp_path / "a.csv", [["Accession", "Chart Ref", "Age", "Report"], ["B1", "7654321", "61", BREAST]])
    assert '--patient-column "Chart Ref" or --patient-column none' in refusal("import", path, "-w", folder)
    assert not folder.exists()
    assert "No patient column" in regdesk("import", path, "-w", folder, "--patient-column", "none").out
    assert "No patient column" in regdesk("classify", path, "-o", tmp_path / "o.csv").out


@pytest.mark.parametrize("nobody", ["UNKNOWN", "N/A", "-", "0", "Not known"])
def test_a_placeholder_pools_nobody(open_workspace_session, export, regdesk, csv_rows, tmp_path, nobody):
    rows = [row("", "BR", nobody), row("", "BR", nobody), row("A-3", "GI", "NA"), row("A-4", "GI", "NA")]
    with open_workspace_session() as session:
        assert session.take(*rows).new == 4
        assert [each.patient_id for each in patient_page(session.workspace, PatientFilter(), None).rows] == ["NA"]
        assert not browsing.detail(session.workspace, session.listed()[-1].key).others
    regdesk("classify", tmp_path / "week1.csv", "--by-patient", "-o", tmp_path / "o.csv")
    for patients in (export("--by-patient"), csv_rows(tmp_path / "o.csv")):
        assert sorted(each["reports"] for each in patients) == ["1", "1", "2"]
        assert {each["patient_id"].lstrip("'") for each in patients} == {nobody, "NA"}


def test_a_finding_that_addenda_replace_stays_first_in_the_queue_with_its_text(open_workspace_session, export):
    versions = ["BR positive", "stains hedged", "more stains"]
    with open_workspace_session() as session:
        session.take(row("A-1", "hedged"), row("A-2", "GI unsure"), *(row("A-3", text) for text in versions))
    queue = export("--queue")
    assert [each["report_id"] for each in queue] == ["A-3", "A-2", "A-1"]
    assert queue[0]["earlier_text"] == "BR positive\n\n(Next version)\nstains hedged"


def test_a_file_with_the_newest_first_is_held_with_both_texts(regdesk, tmp_path, csv_rows):
    path = write_csv(tmp_path / "a.csv", [HEADERS, row("A-1", BREAST), row("A-1", BENIGN)])
    regdesk("classify", path, "--with-text", "-o", tmp_path / "o.csv")
    (result,) = csv_rows(tmp_path / "o.csv")
    assert (result["tumor_group_status"], result["earlier_text"], result["text"]) == ("review", BREAST, BENIGN)


def test_a_conflict_gives_its_sheets_number(open_workspace_session, regdesk, folder, tmp_path):
    rows = [["regdesk_key", "tumor_group", "metastasis"], ["k0-1-1", "BR", ""]]
    ran = regdesk("import-decisions", write_xlsx(tmp_path / "q.xlsx", Mine=rows, Yours=rows[:1]), "-w", folder)
    assert "Row 2 of sheet 1:" in ran.err and "Read 1 row:" in ran.out
