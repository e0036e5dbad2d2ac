"""The Quality page: audit samples, and the confidence threshold."""

import re

import pytest
from PySide6.QtWidgets import QPlainTextEdit

from tests.ui.driver import all_widget_text, table_rows
from tests.ui.sample_reports import CLEAR_REPORTS, METASTATIC_REPORTS


@pytest.mark.parametrize("page", ["Ctrl+2", "Ctrl+3", "Ctrl+4"])
def test_an_audit_hides_the_models_answers(user, page):
    user.import_reports(METASTATIC_REPORTS[:2])
    user.press("Ctrl+5", "Alt+D", "Return", page)
    shown = user.window.page

    assert "hidden" in all_widget_text(shown)
    for sign in ("GI", "positive", "%", "Gastrointestinal", "Metastasis at"):
        assert sign not in all_widget_text(shown)
    assert not [text for text in shown.findChildren(QPlainTextEdit) if text.extraSelections()]
    user.press("Return")
    assert not user.decisions()


def test_an_audit_hides_the_codes_of_the_patients_other_reports(user):
    user.import_reports(METASTATIC_REPORTS[:1])
    user.press("Ctrl+5", "Alt+D", "Return")
    user.import_reports(METASTATIC_REPORTS[1:2])
    user.press("Ctrl+2")
    context = user.window.review.pane.context
    assert table_rows(context.other_reports) == [["2025-02-11", "hidden", "hidden"]]
    assert not context.other_text.extraSelections()


def test_no_sample_is_drawn_until_that_is_confirmed(user):
    user.import_reports(CLEAR_REPORTS)
    user.press("Ctrl+5", "Alt+D", "Esc")
    assert not [each for each in user.stored_results().values() if each.blind]


def test_the_slider_moves_what_it_said_it_would_and_no_decision(user):
    user.click("Try with sample reports")
    user.press("Ctrl+3")
    user.click("Tumor group: Sarcoma")
    decided = user.decisions()

    def waiting():
        return sum(bool(each.answers["tumor_group"].reason) for each in user.stored_results().values())

    user.press("Ctrl+5")
    for key, threshold in (("End", "99.9%"), ("Home", "70.0%")):
        before = waiting()
        user.tab_to("How sure")
        user.press(key)
        assert waiting() == before
        user.press("Alt+A")
        into, out = map(
            int, re.search(r"send (\d+) answers? to review, and take (\d+) out", user.visible_text()).groups()
        )
        user.press("Return")
        assert waiting() == before + into - out
        assert f"In force: {threshold}" in user.visible_text()
    assert user.decisions() == decided
