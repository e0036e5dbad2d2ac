"""The Patients page."""

from tests.ui.driver import all_widget_text, table_rows, visit_every_page
from tests.ui.sample_reports import BREAST, CLEAR_REPORTS, METASTATIC_REPORTS


def test_an_erased_patient_is_gone_from_every_page_and_the_backups_are_named(user):
    user.import_reports(
        [("GONE-1", "GONE7", "2025-01-10", BREAST), ("GONE-2", "GONE7", "2025-01-11", ""), CLEAR_REPORTS[2]]
    )
    user.press("Ctrl+B")
    user.choose_file(user.folder / "before.regdesk-backup")
    user.press("Ctrl+2", "B", "Ctrl+3", "Ctrl+F")
    user.type("GONE")
    user.press("Return")
    visit_every_page(user)
    user.click("Erase patient")
    user.press("Return")
    assert len(user.stored_results()) == 3
    user.type("GONE7")
    user.press("Return")

    assert "before.regdesk-backup" in user.visible_text()
    user.press("Return")
    assert list(user.stored_results()) == ["S-3"]
    assert "GONE" not in all_widget_text(user.window.centralWidget()) + user.status_text
    assert BREAST not in all_widget_text(user.window)


def test_a_report_on_a_timeline_opens_where_it_can_be_corrected(user):
    user.import_reports(METASTATIC_REPORTS)
    user.press("Ctrl+4")
    user.tab_to("Timeline")
    user.press("Ctrl+Home", "Return")
    assert (user.window.page.title, user.report_title) == ("Reports", "S-1")
    assert [row[0] for row in table_rows(user.window.reports.table)] == ["S-2", "S-1"]
    user.press("Ctrl+1", "Ctrl+F")
    user.type("nowhere\r")
    assert "No report matches" in user.visible_text()
    user.press("Alt+C")
    assert len(table_rows(user.window.reports.table)) == len(METASTATIC_REPORTS)


def test_tumors_in_unknown_columns_are_refused_with_advice_that_works(user):
    user.import_reports(METASTATIC_REPORTS)
    for header, expected in (("Team", 'name them "Tumor group"'), ("Tumor group", "Matched 2 of 3 reports")):
        user.press("Ctrl+4", "Alt+T")
        user.choose_file(user.write_csv([("P1", "GI")], "tumors.csv", ("patient_id", header)))
        assert expected in user.visible_text() and "--" not in user.visible_text()
        user.press("Esc")


def test_the_late_metastasis_list_follows_the_days_and_the_registrys_dates(user, csv_rows):
    user.import_reports(METASTATIC_REPORTS)
    user.press("Ctrl+4")
    user.choose("List", "Late metastasis")
    assert [(row[0], row[-1]) for row in table_rows(user.window.patients.table)] == [("P1", "Metastasis at 398 days")]

    user.click("Load the registry's tumors")
    tumors = [("P2", "C18.7", "8140/3", "2022-03-12")]
    user.choose_file(user.write_csv(tumors, "tumors.csv", ("patient_id", "site", "histology", "date of diagnosis")))
    user.press("Return")
    assert [row[0] for row in table_rows(user.window.patients.table)] == ["P1", "P2"]

    user.tab_to("Days after diagnosis")
    user.type("400")
    user.press("Return")
    user.click("Export this list")
    assert [row["patient_id"] for row in csv_rows(user.choose_file(user.folder / "late.csv"))] == ["P2"]
