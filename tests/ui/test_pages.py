"""Reports, Patients and Quality."""

import re
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QPlainTextEdit, QTableView
from sqlalchemy import event

from regdesk.services.review.browsing import PAGE_ROWS
from tests.ui.registrar import BREAST, CLEAR, COLON, blank_reports, cells

HISTORY = [("S-1", "P1", "2024-01-10", COLON), ("S-2", "P1", "2025-02-11", COLON), ("S-3", "P2", "2025-03-12", COLON)]


def everything_held(window):
    """Hidden pages too."""
    texts = [each.text() for kind in (QLabel, QLineEdit) for each in window.findChildren(kind)]
    texts += [each.toPlainText() for each in window.findChildren(QPlainTextEdit)]
    return "\n".join(texts + [str(cells(table)) for table in window.findChildren(QTableView)])


def visit_every_page(user):
    user.press("Ctrl+1", "Ctrl+2", "Ctrl+3", "Ctrl+5", "Ctrl+4")


def test_every_table_keeps_the_rules_of_a_qt_model(user, qtmodeltester):
    user.imports([*CLEAR, *blank_reports(PAGE_ROWS + 5)])
    visit_every_page(user)
    user.press("Ctrl+2", "B", "X", "Ctrl+Z")
    for table in user.window.findChildren(QTableView):
        qtmodeltester.check(table.model())
    user.wait()
    assert len(cells(user.window.reports.table)) == PAGE_ROWS + 8


def test_the_interfaces_thread_never_touches_the_workspace(user):
    user.imports([*CLEAR, *blank_reports(2)])
    threads = set()
    event.listen(user.window.session.workspace.engine, "begin", lambda _: threads.add(threading.current_thread()))
    user.imports(HISTORY)
    visit_every_page(user)
    user.press("Ctrl+2", "B", "Ctrl+Z", "Ctrl+E", "Return")
    user.name_file(user.folder / "all.xlsx")
    assert threads
    assert threading.main_thread() not in threads


def test_filters_narrow_the_reports(user):
    user.imports(CLEAR)
    user.press("Ctrl+3")
    user.choose("Tumor group", "BR")
    assert [row[0] for row in cells(user.window.reports.table)] == ["S-1"]
    user.choose("Tumor group", "All groups")
    for box, typed in (("Collected from", "2025-02"), ("Collected until", "2025-02")):
        user.tab_to(box)
        user.type(typed)
        user.press("Return")
    assert [row[0] for row in cells(user.window.reports.table)] == ["S-2"]


def test_users_text_is_never_markup_and_never_widens_the_window(user):
    name = "<b>R&D</b>" + "9" * 300
    visit_every_page(user)
    narrowest = user.window.minimumSizeHint().width()
    user.imports([(name, name, "2025-01-10", f"<h1>{BREAST}")])
    user.press("Ctrl+3", "F2")
    user.type("<i>" + "w" * 200)
    user.press("Return")
    visit_every_page(user)

    assert {each.textFormat() for each in user.window.findChildren(QLabel) if "<" in each.text()} == {
        Qt.TextFormat.PlainText
    }
    assert "&lt;b&gt;R&amp;D" in user.window.reports.table.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    assert user.window.reports.pane.text.toPlainText().startswith("<h1>")
    assert user.window.minimumSizeHint().width() < 2 * narrowest


def test_an_erased_patient_is_gone_from_every_page_and_the_backups_are_named(user):
    user.imports([("GONE-1", "GONE7", "2025-01-10", BREAST), ("GONE-2", "GONE7", "2025-01-11", ""), CLEAR[2]])
    user.press("Ctrl+B")
    user.name_file(user.folder / "before.regdesk-backup")
    user.press("Ctrl+2", "B", "Ctrl+3", "Ctrl+F")
    user.type("GONE")
    user.press("Return")
    visit_every_page(user)
    user.click("Erase patient")
    user.press("Return")
    assert len(user.stored()) == 3
    user.type("GONE7")
    user.press("Return")

    assert "before.regdesk-backup" in user.sees()
    user.press("Return")
    assert list(user.stored()) == ["S-3"]
    assert "GONE" not in everything_held(user.window.centralWidget()) + user.message
    assert BREAST not in everything_held(user.window)


def test_a_report_on_a_timeline_opens_where_it_can_be_corrected(user):
    user.imports(HISTORY)
    user.press("Ctrl+4")
    user.tab_to("Timeline")
    user.press("Ctrl+Home", "Return")
    assert (user.window.page.title, user.on_screen) == ("Reports", "S-1")
    assert [row[0] for row in cells(user.window.reports.table)] == ["S-2", "S-1"]
    user.press("Ctrl+1", "Ctrl+F")
    user.type("nowhere\r")
    assert "No report matches" in user.sees()
    user.press("Alt+C")
    assert len(cells(user.window.reports.table)) == len(HISTORY)


def test_tumors_in_unknown_columns_are_refused_with_advice_that_works(user):
    user.imports(HISTORY)
    for header, said in (("Team", 'name them "Tumor group"'), ("Tumor group", "Matched 2 of 3 reports")):
        user.press("Ctrl+4", "Alt+T")
        user.name_file(user.write([("P1", "GI")], "tumors.csv", ("patient_id", header)))
        assert said in user.sees() and "--" not in user.sees()
        user.press("Esc")


def test_the_late_metastasis_list_follows_the_days_and_the_registrys_dates(user, csv_rows):
    user.imports(HISTORY)
    user.press("Ctrl+4")
    user.choose("List", "Late metastasis")
    assert [(row[0], row[-1]) for row in cells(user.window.patients.table)] == [("P1", "Metastasis at 398 days")]

    user.click("Load the registry's tumors")
    tumors = [("P2", "C18.7", "8140/3", "2022-03-12")]
    user.name_file(user.write(tumors, "tumors.csv", ("patient_id", "site", "histology", "date of diagnosis")))
    user.press("Return")
    assert [row[0] for row in cells(user.window.patients.table)] == ["P1", "P2"]

    user.tab_to("Days after diagnosis")
    user.type("400")
    user.press("Return")
    user.click("Export this list")
    assert [row["patient_id"] for row in csv_rows(user.name_file(user.folder / "late.csv"))] == ["P2"]


@pytest.mark.parametrize("page", ["Ctrl+2", "Ctrl+3", "Ctrl+4"])
def test_an_audit_hides_the_models_answers(user, page):
    user.imports(HISTORY[:2])
    user.press("Ctrl+5", "Alt+D", "Return", page)
    shown = user.window.page

    assert "hidden" in everything_held(shown)
    for sign in ("GI", "positive", "%", "Gastrointestinal", "Metastasis at"):
        assert sign not in everything_held(shown)
    assert not [text for text in shown.findChildren(QPlainTextEdit) if text.extraSelections()]
    user.press("Return")
    assert not user.decisions()


def test_an_audit_hides_the_codes_of_the_patients_other_reports(user):
    user.imports(HISTORY[:1])
    user.press("Ctrl+5", "Alt+D", "Return")
    user.imports(HISTORY[1:2])
    user.press("Ctrl+2")
    context = user.window.review.pane.context
    assert cells(context.other_reports) == [["2025-02-11", "hidden", "hidden"]]
    assert not context.other_text.extraSelections()


def test_no_sample_is_drawn_until_that_is_confirmed(user):
    user.imports(CLEAR)
    user.press("Ctrl+5", "Alt+D", "Esc")
    assert not [each for each in user.stored().values() if each.blind]


def test_the_slider_moves_what_it_said_it_would_and_no_decision(user):
    user.click("Try with sample reports")
    user.press("Ctrl+3")
    user.click("Tumor group: Sarcoma")
    decided = user.decisions()

    def waiting():
        return sum(bool(each.answers["tumor_group"].reason) for each in user.stored().values())

    user.press("Ctrl+5")
    for key, threshold in (("End", "99.9%"), ("Home", "70.0%")):
        before = waiting()
        user.tab_to("How sure")
        user.press(key)
        assert waiting() == before
        user.press("Alt+A")
        into, out = map(int, re.search(r"send (\d+) answers? to review, and take (\d+) out", user.sees()).groups())
        user.press("Return")
        assert waiting() == before + into - out
        assert f"In force: {threshold}" in user.sees()
    assert user.decisions() == decided
