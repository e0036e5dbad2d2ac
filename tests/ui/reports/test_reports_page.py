"""The Reports page."""

from tests.ui.driver import table_rows
from tests.ui.sample_reports import CLEAR_REPORTS


def test_filters_narrow_the_reports(user):
    user.import_reports(CLEAR_REPORTS)
    user.press("Ctrl+3")
    user.choose("Tumor group", "BR")
    assert [row[0] for row in table_rows(user.window.reports.table)] == ["S-1"]
    user.choose("Tumor group", "All groups")
    for box, typed in (("Collected from", "2025-02"), ("Collected until", "2025-02")):
        user.tab_to(box)
        user.type(typed)
        user.press("Return")
    assert [row[0] for row in table_rows(user.window.reports.table)] == ["S-2"]
