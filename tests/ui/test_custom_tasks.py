"""Every page works with a model's own tasks, whatever their number and their classes."""

import pytest
from PySide6.QtWidgets import QListWidget, QScrollArea

from regdesk.domain.progress import silent
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.services.models import library
from regdesk.storage.backup import backup_name
from regdesk.storage.keys import Credentials
from regdesk.storage.workspace import Workspace
from tests.support.word_model import SIDE, write_model
from tests.ui.driver import table_rows

CODES = ["<b>R&D</b>", *(f"C{number:03} a long name for a site" for number in range(499)), "NONE", "UNLISTED"]
SITE = Task("site", "Site", {code: code for code in CODES}, "NONE")


@pytest.fixture
def activate_model(user, tmp_path):
    def run(name, tasks, **options):
        session, folder = user.window.session, write_model(tmp_path / name, tasks, name=name, **options)
        session.run_long(
            "Activating",
            lambda workspace, progress: library.activate(
                workspace, library.store_model(workspace, folder).version, progress
            ),
            lambda _: session.data_changed.emit(None),
        )
        user.wait()

    user.import_reports([("S-1", "P1", "2025-01-10", "BR left hedged")])
    return run


def test_four_tasks_fit_and_are_decided_by_keys_and_by_search(user, activate_model):
    user.window.resize(1366, 700)
    user.window.go_to("Review")
    activate_model("four", [TUMOR_GROUP, METASTASIS, SIDE, SITE], reads={"ME": CODES[0]})
    user.import_reports([("S-2", "P2", "2025-01-10", "LU ME right hedged")])
    user.window.go_to("Review")
    user.wait()
    assert not user.window.review.pane.findChild(QScrollArea).verticalScrollBar().maximum()
    user.press("1")  # It only unfolds the suggestions.
    assert (user.decisions(), "left\n1\n" in user.visible_text()) == ({}, True)
    user.press("1", "B", "X", "F4", "Return")
    assert user.dialog.findChild(QListWidget).count() == 503
    user.type("long c49")
    user.press("Down", "Return")
    assert user.decisions() == {"S-1": {"BR", "negative", "left", "C491 a long name for a site"}}
    assert (user.report_title, "<b>R&D</b>?  >99% sure" in user.visible_text()) == ("S-2", True)
    user.press("Return")
    assert user.decisions()["S-2"] == {"LU", "negative", "right", CODES[0]}


def test_every_page_follows_the_active_models_tasks(user, activate_model):
    activate_model("sided", [TUMOR_GROUP, METASTASIS, SIDE])
    user.import_reports([("S-2", "P2", "2025-01-10", "LU right")])
    user.window.go_to("Reports")
    user.choose("Side", "right")
    assert table_rows(user.window.reports.table) == [
        ["S-2", "P2", "2025-01-10", "LU", "negative", "Auto-coded", "right"]
    ]
    activate_model(
        "alone", [Task("tumor_group", "Tumor group", {"NONE": "None", "LU": "Lung", "Mamma": "Mamma"}, "NONE")]
    )
    assert [each[3:] for each in table_rows(user.window.reports.table)] == [
        ["LU", "Auto-coded"],
        ["NONE?", "Needs review"],
    ]
    user.window.go_to("Review")
    user.wait()
    user.press("B")
    assert "not the key of any answer" in user.status_text
    user.press("F3")
    user.type("mam")
    user.press("Return")
    activate_model("again", [TUMOR_GROUP, METASTASIS, SIDE])
    user.window.go_to("Patients")
    user.wait()
    assert table_rows(user.window.patients.table)[0] == ["P1", "", "1", "Mamma", "negative?", "", "left?"]
    assert "Side: left?" in user.visible_text()
    user.window.go_to("Quality")
    user.wait()
    user.choose("Question", "Side")
    assert "unmeasured" in user.visible_text()


def test_a_page_first_visited_while_a_workspace_opens_gets_its_tasks(user, activate_model, tmp_path):
    activate_model("sided", [TUMOR_GROUP, METASTASIS, SIDE])
    window = user.window
    window.go_to("Quality")
    window.session.cleared.connect(lambda: window.reports)
    window.session.workspace.back_up(backup := tmp_path / backup_name(), silent)
    window.session.switch_workspace(
        lambda: Workspace.restore(backup, tmp_path / "restored", Credentials()), lambda: None, None
    )
    user.wait()
    user.choose("Question", "Side")
    window.go_to("Reports")
    user.wait()
    assert table_rows(window.reports.table)[0][-1] == "left?"
