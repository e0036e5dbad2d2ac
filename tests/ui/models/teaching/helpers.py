"""Steps that the tests of teaching and of models share."""

from regdesk.services.models.library import activation_status
from tests.ui.driver import table_rows

CODES = ("BR", "LU", "GI")


def import_patients(user, patients):
    """Imports the reports of (patient id, code, texts) triples, and a blank one. Returns a file of their tumors."""
    reports = [
        (f"{patient_id}-{n}", patient_id, "2025-01-10", text)
        for patient_id, _, texts in patients
        for n, text in enumerate(texts)
    ]
    user.import_reports([*reports, ("B-1", "Q1", "2025-04-13", "")])
    return user.write_csv(
        [(patient_id, code) for patient_id, code, _ in patients], "tumors.csv", ("patient_id", "tumor_group")
    )


def open_wizard(user, tumors):
    """Opens the teaching wizard, chooses the file of `tumors`, and returns the wizard."""
    user.press("Ctrl+6", "Alt+T", "Return")
    user.choose_file(tumors)
    return user.window.models.wizard


def fill_in(user, name, text):
    user.tab_to(name)
    user.press_without_waiting("Ctrl+A")
    user.type(text)
    user.press("Tab")


def wait_for_teaching(user):
    user.wait(lambda: not user.window.session.teaching_jobs.pending, seconds=600)
    user.wait()


def listed_models(user):
    """Each model's name without its digest, and whether it is marked as active."""
    return [(row[0].partition("-")[0], bool(row[1])) for row in table_rows(user.window.models.library.table)]


def active_version(user):
    return activation_status(user.window.session.workspace).active
