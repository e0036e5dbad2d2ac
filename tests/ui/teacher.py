"""What the tests of teaching share."""

from regdesk.services.models.library import activation_status
from tests.ui.registrar import cells

CODES = ("BR", "LU", "GI")


def register(user, people):
    """Imports their reports, and a blank one to review. Gives the file of their tumors."""
    reports = [(f"{who}-{n}", who, "2025-01-10", text) for who, _, texts in people for n, text in enumerate(texts)]
    user.imports([*reports, ("B-1", "Q1", "2025-04-13", "")])
    return user.write([(who, code) for who, code, _ in people], "tumors.csv", ("patient_id", "tumor_group"))


def begin(user, tumors):
    user.press("Ctrl+6", "Alt+T", "Return")
    user.name_file(tumors)
    return user.window.models.wizard


def fill_in(user, name, text):
    user.tab_to(name)
    user.hurry("Ctrl+A")
    user.type(text)
    user.press("Tab")


def wait_for_teaching(user):
    user.wait(lambda: not user.window.session.teaching_jobs.pending, seconds=600)
    user.wait()


def listed(user):
    """Each model's name without its digest, and whether it is marked as active."""
    return [(row[0].partition("-")[0], bool(row[1])) for row in cells(user.window.models.library.table)]


def active(user):
    return activation_status(user.window.session.workspace).active
