"""Undoing an import, and correcting its dates."""

import pytest

from regdesk.domain.dates import DateOrder
from regdesk.domain.errors import Cancelled, UserError
from regdesk.domain.messages import Reason
from regdesk.services.imports.dates import correct_dates
from regdesk.services.imports.undoing import plan_undo, undo_import
from regdesk.services.review import decisions
from tests.intake.files import write_csv, write_text
from tests.support.session import PEOPLE_HEADERS, ScriptedModel, cancel_at, hl7_message, person_row, reconciles, row


def undo(session, record, **how):
    plan = undo_import(session.workspace, plan_undo(session.workspace, record.key), ScriptedModel(), **how)
    session.check_filters()
    assert reconciles(session.workspace)
    return plan


def test_an_undo_lists_what_goes_and_leaves_the_rest_as_it_was(session):
    session.take(row("A", "BR unsure"), row("B", "LU"), row("C", "GI", "P3"))
    session.decide("A", "BR")
    decisions.add_note(session.workspace, session.result("A").key, "Stays")
    before = sorted(session.listed(), key=lambda each: each.key)
    wrong = session.take(
        row("A", "LU zebra", collected="2025-01-02"), row("B", "Addendum: zebra"), row("D", "GI", "P4")
    )
    session.decide("A", "LU")
    session.decide("D", "GU")
    decisions.add_note(session.workspace, session.result("D").key, "Goes")

    plan = undo(session, wrong)
    assert [(each.report.report.report_id, each.content) for each in plan.lost] == [
        ("A", "LU"),
        ("D", "GU"),
        ("D", "Goes"),
    ]
    assert sorted(session.listed(), key=lambda each: each.key) == before
    assert (session.ids(search="zebra"), session.patients()) == ([], ["A B", "C"])
    with pytest.raises(UserError, match="undone already"):
        undo(session, wrong)
    again = session.take_files(session.folder / "week2.csv")
    assert (again.new, again.amended) == (1, 2)


def test_an_undo_is_refused_after_a_decision_that_its_list_lacks_and_a_cancelled_one_changes_nothing(session):
    done = session.take(row("A", "BR"))
    plan = plan_undo(session.workspace, done.key)
    session.decide("A", "LU")
    with pytest.raises(UserError, match="since the list"):
        undo_import(session.workspace, plan, ScriptedModel())
    with pytest.raises(Cancelled):
        undo(session, done, progress=cancel_at("Removing"))
    assert session.group("A").code == "LU"


def test_a_report_that_another_import_brought_too_stays_until_both_are_undone(session):
    week, month, year = (session.take(*(row(name, "BR") for name in names)) for names in ("AB", "BC", "BD"))
    session.decide("B", "LU")
    undo(session, year)
    assert (undo(session, week).lost, sorted(session.ids()), session.group("B").code) == ([], ["B", "C"], "LU")
    assert sorted(session.ids(import_key=month.key)) == ["B", "C"]
    assert (len(undo(session, month).lost), session.ids()) == (1, [])


def test_undoing_an_earlier_import_takes_its_text_out_of_a_later_addendum(session):
    first = session.take(row("A", "BR zebra"), row("B", "GI"))
    session.take(row("A", "Addendum: LU"), row("B", "GI signed"))
    for name, code in (("A", "BR"), ("B", "GU")):
        session.decide(name, code)
    undo(session, first)
    assert (session.ids(search="zebra"), session.group("B").code) == ([], "GU")
    assert session.group("A").reason == Reason.AMENDED_AFTER_DECISION(decided="BR")


def test_an_undo_takes_back_a_name_that_a_duplicate_filled_in(session):
    session.take_people(person_row("A", "1", ""))
    wrong = session.take_people(person_row("A", "1", "Birch, Una"))
    assert (wrong.duplicate, session.ids(search="birch")) == (1, ["A"])
    undo(session, wrong)
    assert (session.result("A").patient.name, session.ids(search="birch")) == ("", [])


def test_undoing_a_correction_moves_the_report_back(session):
    session.take_hl7(hl7_message("A", "BR"), hl7_message("B", "BR"))
    undo(session, session.take_hl7(hl7_message("A", "BR", "P2", "C")))
    assert (session.patients(), session.group("A").code) == (["A B"], "BR")


def test_the_command_line_undoes_only_after_its_list(regdesk, open_workspace_session, folder, export):
    with open_workspace_session() as session:
        session.take(row("A", "BR"))
        session.decide("A", "LU")
    asked = regdesk("imports", "undo", 1, "-w", folder)
    assert (asked.code, "A: tumor_group decided as LU" in asked.out, len(export())) == (1, True, 1)
    assert (regdesk("imports", "undo", 1, "-w", folder, "--yes").code, export()) == (0, [])
    assert " undone " in regdesk("imports", "list", "-w", folder).out
    assert "no import with that number" in regdesk("imports", "undo", 2, "-w", folder).err


@pytest.fixture
def misread(tmp_path):
    rows = [
        person_row(name, "1", "Ash, Ida", "03/04/1957", collected=day)
        for name, day in (("A", "01/11/2024"), ("", "02/03/2024"))
    ]
    return write_csv(tmp_path / "open.csv", [PEOPLE_HEADERS, *rows])


def dates(export):
    return [(each["collected"], each["birth_date"]) for each in export("--with-names")]


@pytest.mark.parametrize("by_importing_again", [False, True])
def test_a_wrong_day_first_answer_is_corrected_and_stays_so(regdesk, folder, export, misread, by_importing_again):
    wrong = ("import", misread, "-w", folder, "--date-order", "day-first")
    regdesk(*wrong)
    assert dates(export) == [("2024-11-01", "1957-04-03"), ("2024-03-02", "1957-04-03")]
    command = ("import", misread) if by_importing_again else ("imports", "correct-dates", 1)
    assert regdesk(*command, "-w", folder, "--date-order", "month-first").code == 0
    assert "2 duplicate" in regdesk(*wrong).out
    assert dates(export) == [("2024-01-11", "1957-03-04"), ("2024-02-03", "1957-03-04")]
    assert len(export("--by-patient")) == 1


def test_correcting_dates_keeps_decisions_and_leaves_files_that_show_their_own_order(session, misread, tmp_path):
    shown = write_csv(
        tmp_path / "shown.csv",
        [PEOPLE_HEADERS, *(person_row(day, "2", "", "", collected=day) for day in ("01/11/2024", "25/11/2024"))],
    )
    letter = write_text(tmp_path / "letter.txt", "Accession: S24-0009  Collected: 05/06/2024\nDIAGNOSIS:\nBR")
    done = session.take_files(misread, shown, letter, usual_date_order=DateOrder.DAY_FIRST)
    session.decide("A", "LU")
    assert correct_dates(session.workspace, done.key, DateOrder.MONTH_FIRST) == 3
    collected = [session.result(name).report.collected for name in ("A", "01/11/2024", "S24-0009")]
    assert (collected, session.group("A").code) == (["2024-01-11", "2024-11-01", "2024-05-06"], "LU")
    with pytest.raises(UserError, match="No date in that import"):
        correct_dates(session.workspace, session.take(row("B", "BR")).key, DateOrder.DAY_FIRST)
