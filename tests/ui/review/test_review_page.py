"""The Review page: a key decides only the report on screen, and none is lost silently."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from regdesk.domain.errors import UserError
from regdesk.domain.messages import WorkspaceProblem
from regdesk.services.review import decisions
from regdesk.services.review.browsing import PAGE_ROWS
from regdesk.ui.jobs import Worker
from regdesk.ui.widgets.report import pane
from tests.ui.driver import highlighted_passages, table_rows
from tests.ui.sample_reports import BENIGN, BREAST, CLEAR_REPORTS, DOUBTFUL, blank_reports


@pytest.fixture
def reviewer(user):
    user.import_reports(blank_reports(3))
    user.press("Ctrl+2")
    return user


def test_enter_accepts_what_the_button_shows(user):
    user.import_reports([("D-1", "P1", "2025-01-10", DOUBTFUL)])
    user.press("Ctrl+2")
    offered = user.window.review.pane.accept_button.text()
    user.press("Return")
    assert set(offered.removeprefix("Accept ").removesuffix(" (Enter)").split(", ")) == user.decisions()["D-1"]
    assert "Nothing needs review" in user.visible_text()
    user.click("Undo the last decision")
    assert (user.report_title, user.decisions()) == ("D-1", {})


def test_a_report_with_no_text_has_nothing_to_accept(reviewer):
    reviewer.press("Return")
    assert "no suggestion" in reviewer.status_text
    assert not reviewer.decisions()


def test_keys_typed_ahead_decide_only_the_report_on_screen_and_say_so(reviewer):
    reviewer.press_without_waiting("B", "P", "L", "X")
    reviewer.wait()
    assert reviewer.decisions() == {"B-1": {"BR", "positive"}}
    assert reviewer.report_title == "B-2"
    assert "was not saved" in reviewer.status_text


def test_a_key_or_click_just_after_a_report_appears_decides_nothing(reviewer, monkeypatch):
    monkeypatch.setattr(pane, "MIN_READING_SECONDS", 3600)
    reviewer.press("B", "X", "P")
    reviewer.click("Metastasis: No metastasis")
    assert reviewer.decisions() == {"B-1": {"BR", "negative"}}
    assert "was not saved" in reviewer.status_text


def test_a_double_click_on_an_answer_is_one_decision(reviewer):
    at = reviewer.find("Tumor group: Breast").mapTo(reviewer.window, QPoint(8, 8))
    QTest.mouseDClick(reviewer.window.windowHandle(), Qt.MouseButton.LeftButton, pos=at)
    reviewer.wait()
    assert reviewer.decisions() == {"B-1": {"BR"}}
    reviewer.press("Ctrl+Z")
    assert not reviewer.decisions()


def test_a_key_held_down_counts_once(reviewer):
    reviewer.press("B", "X")
    QApplication.sendEvent(
        QApplication.focusWidget(), QKeyEvent(QKeyEvent.Type.KeyPress, Qt.Key.Key_X, Qt.KeyboardModifier(0), "x", True)
    )
    reviewer.wait()
    assert (list(reviewer.decisions()), reviewer.report_title) == (["B-1"], "B-2")


def test_a_key_decides_nothing_while_the_picked_report_is_still_loading(reviewer):
    with reviewer.blocked(Worker.DECISIONS):
        reviewer.press_without_waiting("Down", "B")
    assert (reviewer.decisions(), reviewer.report_title) == ({}, "B-2")
    assert "was not saved" in reviewer.status_text


def test_undo_follows_decisions_that_are_still_being_saved(reviewer):
    with reviewer.blocked(Worker.DECISIONS):
        reviewer.press_without_waiting("B", "X", "Ctrl+Z")
    assert (reviewer.decisions(), reviewer.report_title) == ({"B-1": {"BR"}}, "B-1")
    reviewer.press("Ctrl+Z", "Ctrl+Z")
    assert (reviewer.decisions(), reviewer.status_text) == ({}, "There is nothing to undo on this page.")


def test_a_key_right_after_undo_does_not_land_on_the_report_that_is_leaving(reviewer):
    reviewer.press("B", "X")
    with reviewer.blocked(Worker.DECISIONS):
        reviewer.press_without_waiting("Ctrl+Z", "P")
    assert reviewer.decisions() == {"B-1": {"BR"}}


def test_skip_goes_round_the_queue_and_other_keys_go_nowhere(user):
    user.import_reports([(name, "P1", "2025-01-10", "") for name in ("A-1", "T-2", "T-3")])
    user.press("Ctrl+2", "T")
    assert user.report_title == "A-1"
    user.press("Space", "Space")
    assert user.report_title == "T-3"
    user.press("Space")
    assert (user.report_title, user.decisions()) == ("A-1", {})


def test_typing_in_the_search_box_or_a_note_decides_nothing(reviewer):
    reviewer.press("F2")
    reviewer.type("ask lab x b")
    reviewer.press("Return", "Ctrl+F")
    reviewer.type("b 2")
    reviewer.press("Return")
    assert (reviewer.decisions(), reviewer.report_title) == ({}, "B-2")
    assert reviewer.stored_results()["B-1"].notes == "ask lab x b"
    reviewer.press("L")
    assert reviewer.decisions() == {"B-2": {"LU"}}


def test_a_key_pressed_among_the_other_reports_asks_again(user):
    user.import_reports([*CLEAR_REPORTS, ("B-1", "P1", "2025-05-01", "")])
    user.press("Ctrl+2", "Ctrl+F")
    user.type("B-1")
    user.press("Return")
    user.click_on(user.window.review.pane.context.other_reports.viewport(), QPoint(10, 10))
    user.press("B")
    assert not user.decisions()
    assert "the keys are for B-1" in user.status_text
    user.press("B")
    assert user.decisions() == {"B-1": {"BR"}}


def test_keys_still_decide_after_the_mouse_has_used_a_filter_or_a_button(reviewer):
    reviewer.choose("Reason", "The report has no text")
    reviewer.click("Export the queue")
    reviewer.press("Esc")
    reviewer.press("B")
    assert reviewer.decisions() == {"B-1": {"BR"}}


def test_tab_reaches_the_report_next_and_no_button_where_enter_would_accept(reviewer):
    page, stops = reviewer.window.review, []
    while not stops or stops[-1] is not page.table:
        reviewer.press_without_waiting("Tab")
        stops.append(QApplication.focusWidget())
    assert stops[0] is page.pane.text
    assert not [each for each in stops if each.inherits("QPushButton") and page.pane.isAncestorOf(each)]


def test_an_import_that_ends_does_not_take_away_the_report_being_read(user):
    user.import_reports(blank_reports(PAGE_ROWS + 20))
    user.press("Ctrl+2", "Ctrl+End", "Ctrl+End")
    reading = user.report_title
    assert reading == f"B-{PAGE_ROWS + 20}"
    user.drop(user.write_csv(CLEAR_REPORTS))
    user.press_without_waiting("Return", "Ctrl+2")
    user.wait()
    user.press("B")
    assert (user.report_title, user.decisions()) == (reading, {reading: {"BR"}})


def test_a_list_read_before_a_decision_does_not_bring_the_report_back(reviewer):
    page = reviewer.window.review
    stale = list(page.table.records)
    reviewer.press("B", "X")
    page.table.record_model.reset(stale)
    reviewer.press("Down")
    assert reviewer.report_title == "B-2"
    assert [row[0] for row in table_rows(page.table)] == ["B-2", "B-3"]


def test_a_decision_that_cannot_be_saved_says_so_and_can_be_made_again(reviewer, monkeypatch):
    def refuse(*_):
        raise UserError(WorkspaceProblem.DISK_FULL())

    with monkeypatch.context() as full_disk:
        full_disk.setattr(decisions, "decide", refuse)
        reviewer.press("B", "Return")
    assert (reviewer.status_text, reviewer.decisions()) == (str(WorkspaceProblem.DISK_FULL()), {})
    reviewer.press("B", "X")
    assert reviewer.decisions() == {"B-1": {"BR", "negative"}}


def test_an_endless_line_shows_its_evidence_in_paragraphs_of_bounded_length(user):
    user.import_reports(
        [("L-1", "P1", "2025-01-10", "😀 " + "Received in formalin. " * 900 + "x" * 9000 + ". " + BREAST)]
    )
    user.press("Ctrl+3")
    pane = user.window.reports.pane
    assert max(map(len, pane.text.toPlainText().split("\n"))) < 4200
    for passage, task in zip(highlighted_passages(pane.text), ("tumor_group", "metastasis"), strict=True):
        assert passage.replace("\n", "") == pane.result.answers[task].prediction.evidence


def test_an_amendment_that_finds_nothing_shows_the_earlier_text_and_cannot_be_accepted(user):
    user.import_reports([("A-1", "P1", "2025-01-10", text) for text in (BREAST, BENIGN)])
    assert "1 report and 1 amendment stored" in user.visible_text()
    user.press("Ctrl+2", "Return")
    assert BREAST in user.find("Earlier versions").toPlainText()
    assert not user.decisions()


def test_a_scroll_bar_never_cuts_the_question_mark_off_a_suggestion(user):
    user.import_reports(blank_reports(80))
    user.window.resize(user.window.minimumSizeHint())
    user.press("Ctrl+2")
    table = user.window.review.table
    assert table.verticalScrollBar().isVisible()
    assert table.columnViewportPosition(2) + table.columnWidth(2) <= table.viewport().width()
    assert table.columnWidth(2) >= table.sizeHintForColumn(2)
