"""The wizard, with a stand-in for the training itself."""

import threading

import pytest
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox

from regdesk.domain.messages import ProvenanceNote
from regdesk.domain.registry.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.evaluation.result_table import EvaluationReport, ResultTable
from regdesk.services.review.browsing import PAGE_ROWS
from regdesk.services.training import launcher, workspace_runs
from regdesk.services.training.config import (
    GATORTRON,
    HardwareEstimate,
    InstanceRanking,
    Method,
    Precision,
    TrainingConfig,
)
from regdesk.services.training.job_files import load_job
from regdesk.services.training.run import TrainingGoal
from regdesk.ui.models.teaching import hardware_step
from tests.support.word_model import write_model
from tests.ui.driver import table_rows
from tests.ui.models.teaching.helpers import (
    CODES,
    fill_in,
    import_patients,
    listed_models,
    open_wizard,
    wait_for_teaching,
)
from tests.ui.sample_reports import BREAST

PATIENTS = [(f"P{n:03}", CODES[n % 3], [BREAST]) for n in range(105)]
CONTRADICTED = CodeProvenance("P001", "LU", Support.CONTRADICTED, ["P001-0"], ProvenanceNote.READ_AS(codes="BR"))
EVALUATION = EvaluationReport(
    ["It <b>learned</b>."],
    [ResultTable("Overall", "", ["Model", "Accuracy"], [["New model", 0.9], ["Current model", 0.8]])],
    Provenance(
        [ReportProvenance("P001-0", "P001", 1.0, 0.02, False)],
        [*(CodeProvenance(f"X{n}", "BR", Support.EXPLAINED) for n in range(450)), CONTRADICTED],
    ),
)


@pytest.fixture
def training_runs(monkeypatch, starter):
    """Replaces the training, and lists the runs that were started. Each goes on until its `finish` event is set."""

    class StartedRuns(list):
        finish = threading.Event()

    def train(training_run, monitor):
        started.append(training_run)
        while not started.finish.wait(0.01):
            monitor.progress("Learning", 0.4)
        training_run.folder.rmdir()
        write_model(training_run.folder, training={"from": starter.version})
        return EVALUATION

    started = StartedRuns()
    monkeypatch.setattr(workspace_runs, "train_in_child", train)
    return started


@pytest.fixture
def wizard(user, training_runs):
    return open_wizard(user, import_patients(user, PATIENTS))


def test_the_defaults_take_only_the_tumors_and_enter(user, wizard, training_runs, csv_rows):
    assert sorted(table_rows(wizard.data.card.classes)) == [
        ["Breast", "35"],
        ["Gastrointestinal", "35"],
        ["Lung", "35"],
    ]
    training_runs.finish.set()
    user.press("Return", "Return")
    wait_for_teaching(user)
    user.press("Return")
    assert [(training_run.goal, training_run.config) for training_run in training_runs] == [
        (TrainingGoal.TRAIN, TrainingConfig())
    ]
    assert wizard.compare.summary.toPlainText() == "It <b>learned</b>."
    user.press("Alt+C")
    assert listed_models(user) == [("words", False), ("starter", True)]
    user.press("Alt+S")
    assert csv_rows(user.choose_file(user.folder / "found.csv"))[0]["Model"] == "New model"
    user.press("Alt+A")
    assert table_rows(user.find("Comparison")) == [["New model", "90.0%"], ["Current model", "80.0%"]]
    user.press("Return")
    assert listed_models(user) == [("words", True), ("starter", False)]

    provenance = user.window.models.library.details.provenance
    user.press("Ctrl+F", "Return", "Ctrl+End")
    assert len(table_rows(provenance.codes)) > PAGE_ROWS
    user.choose("Finding", "Contradicted (1)")
    assert table_rows(provenance.codes) == [["P001", "LU", "Contradicted", "P001-0", "They read as BR"]]
    assert table_rows(provenance.reports) == [["P001-0", "2%", "No"]]
    user.click("Export all findings")
    assert len(csv_rows(user.choose_file(user.folder / "codes.csv"))) == 451
    user.press("Alt+P")
    assert (user.window.page.title, user.window.patients.table.current.patient_id) == ("Patients", "P001")


def test_while_it_runs_review_goes_on_and_nothing_pulls_the_workspace_away(user, wizard, training_runs):
    user.press("Return", "Alt+S", "Ctrl+2", "Esc", "B", "Ctrl+4")
    assert (user.decisions(), wizard.run.badge) == ({"B-1": {"BR"}}, "40%")
    user.click("Erase patient")
    assert "A model is being taught" in user.visible_text()
    user.press("Return", "Ctrl+1")
    user.click("Try with sample")
    assert "A model is being taught" in user.visible_text()
    user.press("Return", "Ctrl+Q")
    assert "Stop teaching, and quit?" in user.visible_text()
    user.press("Esc", "Ctrl+6", "Alt+C")
    wait_for_teaching(user)
    assert "Start again" in user.visible_text()
    user.press("Alt+C")
    assert listed_models(user) == [("starter", True)]


def test_unclear_columns_are_asked_about_and_too_few_labels_are_explained(user, training_runs):
    import_patients(user, PATIENTS)
    rows = [(f"R{patient_id}", code, patient_id) for patient_id, code, _ in PATIENTS]
    wizard = open_wizard(user, user.write_csv(rows, "odd.csv", ("Serial", "Team", "Folio")))
    assert "No column holds a tumor group" in user.visible_text() and "--" not in user.visible_text()
    user.choose("Tumor group", "Team")
    user.click("Use these")
    assert "no patient id" in user.visible_text() and "--" not in user.visible_text()
    user.choose("Id that the lab shares", "Folio")
    user.click("Use these")
    assert wizard.data.preview.patients == 105

    user.click("Choose the tumors")
    user.choose_file(
        user.write_csv(
            [(patient_id, code) for patient_id, code, _ in PATIENTS[:40]], "few.csv", ("patient_id", "tumor_group")
        )
    )
    user.press("Alt+N")
    assert "Too few labels: found 40 patients" in user.visible_text()
    assert "Left out 65 patients" in wizard.data.card.notes.toPlainText()


def test_a_label_column_in_files_with_advanced_settings(user, training_runs):
    rows = [(patient_id, BREAST, "left" if n % 2 else "Right") for n, (patient_id, _, _) in enumerate(PATIENTS)]
    user.press("Ctrl+6", "Alt+T", "Return")  # Past the new workspace's recovery key.
    user.click("Choose files")
    user.choose_file(user.write_csv(rows, headers=("Patient ID", "Report text", "Body side")))
    user.press("Return")
    user.choose("What to learn", "Column: Body side")
    user.press("Alt+N", "Alt+N", "Alt+D")
    controls = user.window.models.wizard.findChildren(QComboBox) + user.window.findChildren(QAbstractSpinBox)
    assert all(each.accessibleName() for each in controls)
    user.choose("Sieve", "Attention")
    user.choose("Method", "Propagation")
    user.press("Alt+S")
    assert "too few labels of the kind" in user.visible_text() and not training_runs
    user.choose("Method", "Supervised")
    user.choose("Run", "Five-fold")
    user.choose("Threshold", "A fixed")
    fill_in(user, "Confidence", "99")
    fill_in(user, "Seed", "7")
    training_runs.finish.set()
    user.press("Alt+S")
    wait_for_teaching(user)
    config = TrainingConfig("body_side", Method.SUPERVISED, ranking=InstanceRanking.ATTENTION, threshold=0.99, seed=7)
    assert (training_runs[0].goal, training_runs[0].config) == (TrainingGoal.CROSS_VALIDATE, config)
    assert {report.label for report in training_runs[0].cohort.reports} == {"left", "Right"}
    assert "only measured" in user.visible_text() and "Activate" not in user.visible_text()


def test_a_download_needs_agreement_and_a_job_is_saved_for_a_server(user, wizard, monkeypatch):
    measured = []

    def estimate_hardware(config, cohort, monitor):
        measured.append((config.encoder, config.tuning.download))
        return HardwareEstimate([], 2**33, Precision.FLOAT32, 2, 16, 300_000, False, ["No graphics card was found."])

    monkeypatch.setattr(hardware_step, "estimate_hardware", estimate_hardware)
    user.press("Return", "Down")
    assert wizard.encoder.encoder == "starter"
    user.press("Alt+D")
    user.tab_to("The starter")
    user.press("Down", "Down", "Down")
    for name in ("MiniLM", "I agree to download", "GatorTron"):
        user.click(name)
    user.press("Alt+N", "Alt+B")
    user.click("I agree to download")
    user.press("Alt+N")
    assert measured == [(GATORTRON.name, False), (GATORTRON.name, True)]
    assert "About 3 days" in user.visible_text() and "GPU edition" in user.visible_text()
    user.press("Alt+J")
    job = load_job(user.choose_file(user.folder / "job.json"))
    assert (job.config.encoder, job.labels.path.name) == (GATORTRON.name, "tumors.csv")
    assert job.workspace == user.window.session.workspace.folder
    user.press("Return")
    user.click("Use the starter")
    assert user.find("The starter", QAbstractButton).isChecked() and "Hardware" not in user.visible_text()


def test_without_the_training_extra_it_says_how_to_get_it(user, monkeypatch):
    monkeypatch.setattr(launcher, "find_spec", lambda _: None)
    user.press("Ctrl+6", "Alt+T")
    assert (
        "full edition" in user.visible_text()
        and "pip install" in user.visible_text()
        and not user.window.session.workspace
    )
