"""Names, birth dates and sex, from columns, HL7 and documents' headings."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.domain.identity.ids import PatientId
from regdesk.domain.identity.names import compare_names
from regdesk.domain.report import Report
from regdesk.intake.options import Role
from tests.intake.files import COLON, read, write_csv, write_text
from tests.support.session import hl7_message


def details(path, **options):
    report = read(path, **options).reports[0]
    return report.name, report.born, report.sex


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Patient Name": "ASH, IDA", "DOB": "25/07/1957", "Sex": "F"}, ("ASH, IDA", "1957-07-25", "F")),
        (
            {"First name": "Ida", "Last Name": "Ash", "Date of birth": "7/25/57", "Gender": "female"},
            ("Ash, Ida", "1957-07-25", "F"),
        ),
        ({"FamN": "Ash", "FirstN": "Udo", "BirthD": "19579999", "Sex": "1"}, ("Ash, Udo", "1957", "M")),
        ({"Surname": "Ash", "Name": "Ida", "Birth date": "25-Jul-1957"}, ("Ash, Ida", "1957-07-25", "")),
        ({"PAT_NAME": "Ash^Ida^M", "D.O.B.": "unknown", "SEX": "U"}, ("Ash, Ida", "", "")),
        ({"Name": "Una Birch", "Patient name": "Ida Ash", "DOB": "18276"}, ("Ida Ash", "1950-01-13", "")),
        ({"Name": "Surgical pathology", "Physician name": "Birch, Una"}, ("", "", "")),
    ],
)
def test_columns(tmp_path, columns, expected):
    path = write_csv(tmp_path / "a.csv", [["MRN", *columns, "text"], ["417", *columns.values(), COLON]])
    assert (details(path), read(path).texts, read(path).reports[0].extra) == (expected, [COLON], columns)


def test_columns_can_be_named_or_turned_off(tmp_path):
    path = write_csv(
        tmp_path / "a.csv", [["MRN", "Vorname", "Nachname", "Sex", "text"], ["417", "Ida", "Ash", "F", COLON]]
    )
    assert details(path, columns={Role.NAME: ("Nachname", "Vorname"), Role.SEX: ()}) == ("Ash, Ida", "", "")


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("Patient: ASH, IDA   MRN: 0000417\nDOB: 1957-07-25   Sex: F", "ASH, IDA"),
        ("Patient name: Ida Ash MRN: 0000417 D.O.B.: 25/07/1957 Age/Sex: 67/F", "Ida Ash"),
        (
            "Physician name: Una Birch\nSurname: Ash\tForename: Ida\nDate of birth: 25 July 1957\nGender: Female",
            "Ash, Ida",
        ),
        ("Name\tMRN\tDOB\tSex\nAsh, Ida\t0000417\t25/07/1957\tF", "Ash, Ida"),
        ("Hospital Name: City General\nPt Name: Ash, Ida\nDOB: 25/07/1957\nSex: F", "Ash, Ida"),
        ("Requested by\nName: Una Birch\nPatient Name: Ash, Ida\nDOB: 25/07/1957\nSex: F", "Ash, Ida"),
        ("Name:\nAsh, Ida\nDOB 07/25/1957\nSex: F", "Ash, Ida"),
    ],
)
def test_headings_give_them_and_the_model_does_not_see_them(tmp_path, heading, name):
    path = write_text(
        tmp_path / "a.txt",
        f"BAY LABORATORY\n{heading}\nAccession: S25-0001\nDIAGNOSIS:\n{COLON} Mrs Ash was told.\nName: Dr Elm",
    )
    assert details(path) == (name, "1957-07-25", "F")
    assert read(path).reports[0].report_id == "S25-0001"
    seen = read(path).reports[0].text_for_model
    assert COLON in seen and not any(each in seen.lower() for each in ("ash", "ida", "1957"))


def test_hl7_gives_the_legal_name_the_issuer_and_other_ids_but_none_of_a_visit(tmp_path):
    message = hl7_message("S1", COLON, who="Birch^Ida^^^^^M~Ash^Ida^May^^^^L||195707250830|F")
    ids = "555^^^^AN~123456789^^^^SS~777^^^ON^JHN|417^^^North&1.2.3&ISO^MR"
    (report,) = read(write_text(tmp_path / "a.hl7", message.replace("P1^^^^MR|", ids))).reports
    assert report.person[:4] == ((PatientId("777", "ON"), PatientId("417", "North")), "Ash, Ida May", "1957-07-25", "F")


NAMES = st.text("abAé ,'-.^(\\", max_size=12)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(NAMES, NAMES, st.text(max_size=20))
def test_any_names_can_be_compared_and_blanked_without_moving_the_text(one, other, text):
    assert bool(compare_names(one, other)) == bool(compare_names(other, one))
    whole = f"{text} Name: {one} {text}"
    assert len(Report(whole, name=one, born="1957", patient_id=other).text_for_model) == len(whole)
