"""From the registry's codes to an active model, with the real child process."""

import multiprocessing

import pytest

from tests.training.registry import patients
from tests.training.tiny import tiny_encoder
from tests.ui.registrar import BREAST, cells
from tests.ui.teacher import active, begin, fill_in, listed, register, wait_for_teaching


@pytest.fixture
def tiny(tmp_path):
    """Made before the window, since saving it leaves a thread of tqdm's."""
    return tiny_encoder(tmp_path / "tiny")


def coded_by(user):
    return {result.model for result in user.stored().values()}


def test_teach_activate_and_roll_back(user, starter):
    wizard = begin(user, register(user, patients(130)))
    user.press("Return", "Alt+N", "Alt+D")
    fill_in(user, "Effort", "0.05")
    user.press("Alt+S", "Ctrl+2", "Ctrl+F")
    user.type("Q1\r")
    user.press("B")
    assert (user.decisions(), user.window.session.teaching_jobs.busy) == ({"B-1": {"BR"}}, True)
    wait_for_teaching(user)
    user.press("Ctrl+6")
    assert [row[0] for row in cells(wizard.compare.result_tables.table)] == ["New model", "Current model"]
    assert wizard.run.loss.points and wizard.run.score.points
    assert coded_by(user) == {starter.version}

    user.press("Alt+A")
    assert listed(user) == [("local", True), ("starter", False)]
    assert coded_by(user) == {active(user)}
    user.press("Ctrl+F")
    user.type("P0002\r")
    assert cells(user.window.models.library.details.provenance.codes)[0][:4] == ["P0002", "GU", "Explained", "P0002-0"]

    user.press("Alt+B", "Return")
    assert (coded_by(user), user.decisions()) == ({starter.version}, {"B-1": {"BR"}})


def test_fine_tune_cancel_resume_and_classify(tiny, start):
    user = start()
    wizard = begin(user, register(user, patients(110)))
    user.press("Return", "Alt+D")
    user.click("A Hugging Face encoder")
    fill_in(user, "Encoder", str(tiny))
    user.hurry("Alt+N")
    user.wait(lambda: wizard.hardware.estimate, seconds=300)
    assert wizard.hardware.estimate.gpus or "No graphics card" in user.sees()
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
    assert "You can resume" in user.sees()

    user.click("Resume")
    user.wait(multiprocessing.active_children)
    user.imports([("N-1", "P0001", "2025-05-01", "FINAL DIAGNOSIS: Skin, shave: Seborrheic keratosis.")])
    user.window.close()
    assert not multiprocessing.active_children()

    user = start()
    said = []
    user.window.session.teaching_jobs.progressed.connect(lambda doing, _: said.append(doing))
    user.press("Ctrl+6")
    user.click("Resume")
    wait_for_teaching(user)
    assert "Resuming from the checkpoint" in said, user.sees()
    user.press("Alt+A")
    assert user.window.models.library.table.current.training["encoder"] == "tiny"
    assert not list(user.window.session.workspace.folder.rglob("unfinished"))
    user.imports([("N-2", "P9", "2025-05-02", BREAST)])
    result = user.stored()["N-2"]
    assert result.model == active(user) != user.window.models.library.table.records[-1].version
    assert result.answers["tumor_group"].prediction.suggested in user.window.session.overview.tasks[0].classes
