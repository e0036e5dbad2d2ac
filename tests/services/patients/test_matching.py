"""Which patient is which, and what a person can do about it."""

import pytest

from regdesk.domain.errors import UserError
from regdesk.services.patients import merging
from regdesk.services.patients.lists import PatientFilter, PatientList, patient_page
from regdesk.services.review import browsing
from tests.benchmarks.patients import errors, store_and_link
from tests.intake.files import write_csv, write_text
from tests.support.made_up_patients import sightings
from tests.support.session import PEOPLE_HEADERS, ScriptedModel, hl7_message, person_row
from tests.support.word_model import write_model

IDA = person_row("A", "417", "Ash, Ida")


def test_among_5000_people_no_two_are_merged_and_the_duplicates_are_found(session):
    seen = sightings(5000)
    wrongly_merged, found, _, duplicates = errors(session.workspace, seen, store_and_link(session.workspace, seen)[0])
    assert (wrongly_merged, found >= 0.98, duplicates > 1500) == (0, True, True)


@pytest.mark.parametrize(
    ("other", "outcome"),
    [
        (("00417", "IDA ASH"), "one"),
        (("417", "Ida, Ash"), "one"),
        (("417", "Mrs Ída M. Ash", "1957"), "one"),
        (("417", "Ash, I."), "one"),
        (("417", "Asch, Ida"), "one"),
        (("417", "", "", ""), "one"),
        (("417", "UNKNOWN", "1900-01-01", "U"), "one"),
        (("417", "Ash, Ada"), "conflict"),
        (("417", "Birch, Ida"), "conflict"),
        (("417", "Ash, Ida", "1987-02-11"), "conflict"),
        (("417", "Ash, Ida", "1957-07-06", "M"), "conflict"),
        (("417", "Birch, Una", "1940-01-13"), "conflict"),
        (("900", "Ash, Ida"), "duplicate"),
        (("900", "Ida, Asch", "1957-06-07"), "duplicate"),
        (("900", "Birch, Ida"), "duplicate"),
        (("", "Ash, Ida"), "duplicate"),
        (("900", "Ash, Ida", "1987-02-11"), "two"),
        (("900", "Birch, Una"), "two"),
    ],
)
def test_one_id_is_one_patient_unless_something_says_otherwise_and_doubt_goes_to_a_person(session, other, outcome):
    session.take_people(IDA, person_row("B", *other, lab="Hill"))
    assert session.patients() == (["A B"] if outcome == "one" else ["A", "B"])
    assert [kind for kind, *_ in session.doubts()] == ([] if outcome in ("one", "two") else [outcome])


def test_one_id_at_two_hospitals_is_two_patients_with_no_false_late_metastasis(regdesk, session, tmp_path, csv_rows):
    feed = write_text(
        tmp_path / "feed.hl7",
        hl7_message("A", "BR", "100", lab="North", collected="20230101", issuer="North", who="Ash^Ida")
        + hl7_message("B", "GI positive", "100", lab="South", issuer="South", who="Birch^Udo")
        + hl7_message("C", "NONE", "100", lab="South"),
    )
    session.take_files(feed)
    assert session.patients() == ["A", "B C"]
    assert patient_page(session.workspace, PatientFilter(PatientList.LATE_METASTASIS), None).rows == []
    regdesk("classify", feed, "--by-patient", "-o", tmp_path / "out.csv", "--model", write_model(tmp_path / "model"))
    rows = [(each["labs"], each["tumor_group"], each["flags"]) for each in csv_rows(tmp_path / "out.csv")]
    assert rows == [
        (lab, group, "Another patient has this id too") for lab, group in (("North", "BR"), ("South", "GI"))
    ]


@pytest.mark.parametrize(
    ("names", "patients"),
    [
        (["Brown, Anna", "Brown, A", "Brown, Alice"], 2),
        (["Stone", "Stone, Kim", "Stone, Liz"], 2),
        (["Miller, Mary A", "Miller, Anne"], 2),
        (["Smith, John", "Smith, John Jr"], 2),
        (["Baker, Twin 1", "Baker, Twin 2"], 2),
        (["शर्मा, राम", "वर्मा, श्याम"], 2),
        (["Müller, Jürgen", "Mueller, Juergen", "Muller, Jurgen"], 1),
        (["O‘Brien, Pat", "OBRIEN, PAT", "O'Brien, Pat M", "Obrien, Pat Mary"], 1),
    ],
)
def test_names_under_one_id_with_no_birth_date(session, names, patients):
    session.take_people(*(person_row(f"R{at}", "417", name, "", "") for at, name in enumerate(names)))
    assert len(session.patients()) == patients


def test_one_number_for_plainly_different_people_waits_only_within_a_lab(session):
    session.take_people(IDA, person_row("B", "417", "Birch, Udo", "1940-01-13", lab="Hill"))
    assert (len(session.doubts()), merging.count_doubts(session.workspace)) == (1, 0)
    session.take_people(person_row("C", "417", "Cedar, Eva", "1980-03-23"))
    assert (len(session.doubts()), merging.count_doubts(session.workspace)) == (3, 1)


def test_a_bare_id_that_two_patients_have_joins_neither(session):
    session.take_people(IDA, person_row("B", "417", "Birch, Una", "1940", lab="Hill"))
    session.take_people(*(person_row(name, "417", "", "", "", lab="West") for name in "CD"))
    assert (session.patients(), len(session.doubts())) == (["A", "B", "C D"], 3)


def test_a_health_number_links_two_record_numbers(session):
    session.take_hl7(*(hl7_message(name, "BR", f"777^^^ON^JHN~{name}1", issuer=name, who="Ash^Ida") for name in "AB"))
    assert (session.patients(), session.result("A").patient.ids) == (["A B"], ["A1", "777", "B1"])


@pytest.mark.parametrize(
    "typed", ["ash", "IDA ash", "417", "0417", "1957-07-06", "o'neil", "oneil", "müller", "muller"]
)
def test_a_search_finds_a_patient_and_all_their_reports(session, typed):
    session.take_people(person_row("B", "417", "", "", ""), person_row("C", "9", "Birch, Una", "1940"))
    session.take_people(person_row("A", "0417", "Ash O'Neil-Müller, Ida"))
    assert [each.patient_id for each in patient_page(session.workspace, PatientFilter(search=typed), None).rows] == [
        "417"
    ]
    assert sorted(session.ids(search=typed)) == ["A", "B"]


def test_names_reach_no_model_and_no_log_and_are_exported_only_on_request(open_workspace_session, export, tmp_path):
    read = []

    class Spy(ScriptedModel):
        def predict(self, texts):
            read.extend(texts)
            return super().predict(texts)

    heading = "Patient: SMALL, ZELDA   MRN: 0048151\nDOB: 06-Jul-1957   Sex: F\nAccession: S25-0001\n"
    letter = write_text(tmp_path / "letter.txt", f"{heading}DIAGNOSIS:\nLU small cell carcinoma.")
    with open_workspace_session() as session:
        session.take_files(letter, model=Spy())
        session.take_people(person_row("B", "9", "Small, Zelda"))
        merging.undo(session.workspace, merging.merge(session.workspace, 1, 2))
    exported = str(
        [export(), export("--by-patient"), [(each["event"], each["detail"]) for each in export("--log")]]
    ).lower()
    for private in ("zelda", "1957"):
        assert private not in read[0].lower() and private not in exported
    assert "48151" not in read[0] and "small cell" in read[0] and len(read[0]) == len(letter.read_text())
    for options in ((), ("--by-patient",)):
        first = export("--with-names", *options)[0]
        assert (first["patient_name"], first["birth_date"], first["sex"]) == ("SMALL, ZELDA", "1957-07-06", "F")


def test_a_merge_holds_for_later_reports_and_its_undo_takes_them_along(session):
    session.take_people(IDA, person_row("B", "900", "Birch, Ida", lab="Hill"))
    entry = merging.merge(session.workspace, 2, 1)
    session.take_people(person_row("C", "900", "Birch, Ida", lab="Hill"), person_row("D", "417", "Ash, Ida"))
    assert (session.patients(), session.doubts(), sorted(session.ids(search="birch"))) == (["A B C D"], [], [*"ABCD"])
    merging.undo(session.workspace, entry)
    assert (session.patients(), session.doubts()) == (["A D", "B C"], [("duplicate", 1, 2)])
    assert sorted(session.ids(search="birch")) == ["B", "C"]
    events = [each.event for each in browsing.recent_log(session.workspace)]
    assert "patients merged" in events and "patient decision undone" in events


def test_a_split_holds_for_later_reports_and_is_not_offered_again(session):
    session.take_people(IDA, person_row("B", "417", "", "", "", lab="Hill"))
    entry = merging.split(session.workspace, [session.result("B").key])
    session.take_people(person_row("C", "417", "", "", "", lab="Hill"))
    assert (session.patients(), session.doubts()) == (["A", "B C"], [])
    merging.undo(session.workspace, entry)
    assert session.patients() == ["A B C"]


def test_twins_who_were_kept_apart_stay_so_through_a_merge(session):
    session.take_people(IDA, person_row("B", "418", "Ash, Ada"), person_row("C", "9", "Ash, Ida", lab="Hill"))
    merging.keep_apart(session.workspace, 2, 3)
    merged = merging.merge(session.workspace, 1, 3)
    assert (session.patients(), session.doubts()) == (["A C", "B"], [])
    again = merging.merge(session.workspace, 1, 2)
    with pytest.raises(UserError, match="later one"):
        merging.undo(session.workspace, merged)
    for entry in (again, merged, None):
        merging.undo(session.workspace, entry)
    assert (session.patients(), len(session.doubts())) == (["A", "B", "C"], 3)


def test_the_command_line_lists_merges_splits_and_undoes(regdesk, refusal, open_workspace_session, folder, export):
    with open_workspace_session() as session:
        session.take_people(IDA, person_row("B", "900", "Ash, Ida"))
    (pair,) = export("--patients-to-check")
    assert (pair["doubt"], pair["first_patient_number"], pair["second_ids"]) == ("duplicate", "1", "900")
    assert regdesk("patients", "merge", 1, 2, "-w", folder).code == 0
    assert [(each["patient_id"], each["other_ids"]) for each in export("--by-patient")] == [("417", "900")]
    assert "Patient 1: Ash, Ida; 1957-07-06; F; 417, 900; Bay" in regdesk("patients", "find", "ash", "-w", folder).out
    assert "no report" in refusal("patients", "split", 1, 2, "-w", folder)
    assert "no such patient" in refusal("patients", "keep-apart", 1, 2, "-w", folder)
    assert regdesk("patients", "split", 2, "-w", folder).code == 0
    assert [regdesk("patients", "undo", "-w", folder).out for _ in range(2)] == [
        f"Undone: they are no longer {each}.\n" for each in ("split", "merged")
    ]
    assert "left to undo" in refusal("patients", "undo", "-w", folder)


def test_birth_dates_whose_order_is_open_keep_their_year_until_it_is_given(regdesk, folder, export, tmp_path):
    path = write_csv(tmp_path / "in.csv", [PEOPLE_HEADERS, person_row("A", "1", "Ash, Ida", "03/04/57")])
    assert "only years were kept" in regdesk("import", path, "-w", folder).out
    assert export("--with-names")[0]["birth_date"] == "1957"
    assert "1 duplicate" in regdesk("import", path, "-w", folder, "--date-order", "day-first").out
    assert export("--with-names")[0]["birth_date"] == "1957-04-03"
