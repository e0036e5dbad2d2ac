"""From the registry's codes to an active model, with the real child process."""

import multiprocessing

import pytest

from tests.training.registry import patients
from tests.training.tiny import tiny_encoder
from tests.ui.driver import table_rows
from tests.ui.models.teaching.helpers import (
    active_version,
    fill_in,
    import_patients,
    listed_models,
    open_wizard,
    wait_for_teaching,
)
from tests.ui.sample_reports import BREAST


@pytest.fixture
def encoder_folder(tmp_path):
    """Made before the window, since saving it leaves a thread of tqdm's."""
    return tiny_encoder(tmp_path / "tiny")


def coded_by(user):
    return {result.model for result in user.stored_results().values()}


def test_teach_activate_and_roll_back(user, starter):
    wizard = open_wizard(user, import_patients(user, patients(130)))
    user.press("Return", "Alt+N", "Alt+D")
    fill_in(user, "Effort", "0.05")
    user.press("Alt+S", "Ctrl+2", "Ctrl+F")
    user.type("Q1\r")
    user.press("B")
    assert (user.decisions(), user.window.session.teaching_jobs.busy) == ({"B-1": {"BR"}}, True)
    wait_for_teaching(user)
    user.press("Ctrl+6")
    assert [row[0] for row in table_rows(wizard.compare.result_tables.table)] == ["New model", "Current model"]
    assert wizard.run.loss.points and wizard.run.score.points
    assert coded_by(user) == {starter.version}

    user.press("Alt+A")
    assert listed_models(user) == [("local", True), ("starter", False)]
    assert coded_by(user) == {active_version(user)}
    user.press("Ctrl+F")
    user.type("P0002\r")
    assert table_rows(user.window.models.library.details.provenance.codes)[0][:4] == [
        "P0002",
        "GU",
        "Explained",
        "P0002-0",
    ]

    user.press("Alt+B", "Return")
    assert (coded_by(user), user.decisions()) == ({starter.version}, {"B-1": {"BR"}})


def test_fine_tune_cancel_resume_and_classify(encoder_folder, start_window):
    user = start_window()
    wizard = open_wizard(user, import_patients(user, patients(110)))
    user.press("Return", "Alt+D")
    user.click("A Hugging Face encoder")
    fill_in(user, "Encoder", str(encoder_folder))
    user.press_without_waiting("Alt+N")
    user.wait(lambda: wizard.hardware.estimate, seconds=300)
    assert wizard.hardware.estimate.gpus or "No graphics card" in user.visible_text()
    user.press("Alt+N", "Alt+D")
    fill_in(user, "Effort", "0.05")
    fill_in(user, "Top layers", "1")
    user.press("Alt+S")
    session = user.window.session
    user.wait(
        lambda: any(session.workspace.folder.rglob("[!.]*/[!.]*.checkpoint")) or not session.teaching_jobs.busy,
        seconds=300,
    )
    user.click("Cancel the teaching")
    wait_for_teaching(user)
    assert "You can resume" in user.visible_text()

    user.click("Resume")
    user.wait(multiprocessing.active_children)
    user.import_reports([("N-1", "P0001", "2025-05-01", "FINAL DIAGNOSIS: Skin, shave: Seborrheic keratosis.")])
    user.window.close()
    assert not multiprocessing.active_children()

    user = start_window()
    steps = []
    user.window.session.teaching_jobs.progressed.connect(lambda step, _: steps.append(step))
    user.press("Ctrl+6")
    user.click("Resume")
    wait_for_teaching(user)
    assert "Resuming from the checkpoint" in steps, user.visible_text()
    user.press("Alt+A")
    assert user.window.models.library.table.current.training["encoder"] == "tiny"
    assert not list(user.window.session.workspace.folder.rglob("unfinished"))
    user.import_reports([("N-2", "P9", "2025-05-02", BREAST)])
    result = user.stored_results()["N-2"]
    assert result.model == active_version(user) != user.window.models.library.table.records[-1].version
    assert result.answers["tumor_group"].prediction.suggested in user.window.session.overview.tasks[0].classes
