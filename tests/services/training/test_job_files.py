"""A saved job, from its file to a model that classifies."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import replace

import openpyxl
import pytest

from regdesk.intake.account import ReadAccount
from regdesk.intake.opening import open_source
from regdesk.intake.options import LayoutOptions, Role
from regdesk.paths import SAMPLE_REPORTS
from regdesk.services.patients.registry_tumors import LabelsFile
from regdesk.services.pipeline.reading import open_sources
from regdesk.services.training.config import FineTuningConfig, Method, TrainingConfig
from regdesk.services.training.job_files import Job, load_job, save_job
from regdesk.services.training.run import TrainingGoal
from regdesk.services.training.sources import CohortPreview, TrainingSources
from regdesk.services.training.workspace_runs import TrainingRequest
from tests.intake.files import COLON, write_xlsx
from tests.training.registry import patients, write_registry
from tests.training.tiny import tiny_encoder


@pytest.fixture
def job_file(tmp_path):
    folder = tmp_path / "desk"
    folder.mkdir()
    _, reports, _, tumors = write_registry(folder, patients(160))
    tuning = FineTuningConfig(layers=1, distil=True, keep_large=True)
    config = TrainingConfig(
        encoder=str(tiny_encoder(folder / "encoder")), method=Method.PROPAGATION, effort=0.02, tuning=tuning
    )
    job = Job(config, [reports], choices=LayoutOptions(columns={Role.TEXT: ("text",)}), labels=LabelsFile(tumors))
    save_job(job, folder / "job.json")
    assert load_job(folder / "job.json") == job
    return folder.rename(tmp_path / "server") / "job.json"


def test_a_moved_job_runs_in_two_processes_and_leaves_only_its_model(job_file, regdesk, csv_rows, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = ["--main_process_ip", "127.0.0.1", "--main_process_port", str(free.getsockname()[1])]
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2", *address]
    before, temp = set(job_file.parent.iterdir()), tmp_path / "temp"
    temp.mkdir()
    ran = subprocess.run(
        [*launch, "-m", "regdesk", "train", "--job", job_file],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "TMPDIR": str(temp)},
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.count("Saved in") == 1 and "gives torch's answers" in ran.stdout
    model = job_file.with_name("job-model")
    assert set(job_file.parent.iterdir()) == before | {model}
    assert not [path for path in temp.rglob("*") if path.is_file() and path.stat().st_size]
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in model.iterdir())

    (sheet,) = [each for each in openpyxl.load_workbook(model / "findings.xlsx") if "Distilling" in each.title]
    cells = [cell for row in sheet.iter_rows(values_only=True) for cell in row]
    assert {"Fine-tuned encoder", "Compact encoder", "Accuracy", "Reports a second"} <= set(cells)
    assert regdesk("classify", SAMPLE_REPORTS, "-o", tmp_path / "out.csv", "--model", model).code == 0
    assert all(row["tumor_group_suggested"] for row in csv_rows(tmp_path / "out.csv"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_job_edited_in_notepad_is_the_same_job(job_file, encoding):
    job = replace(load_job(job_file), reports=[job_file.parent / "année" / "reports.csv"])
    job_file.write_text(job_file.read_text().replace("reports.csv", "année\\\\reports.csv"), encoding)
    assert load_job(job_file) == job


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda job: job["recipe"]["tuning"].update(epoch=2), "recipe.tuning.epoch"),
        (lambda job: job["recipe"]["tuning"].update(layers=0), "from 1 to 100 for layers"),
        (lambda job: job["recipe"].update(threshold=0.1), "threshold must be"),
        (lambda job: job.update(reports=[]), "either reports or a workspace"),
        (lambda job: job.update(format=2), "newer regdesk"),
        (lambda job: job.clear(), "recipe"),
    ],
)
def test_a_wrong_job_is_refused_with_its_cause(tmp_path, regdesk, edit, message):
    save_job(Job(TrainingConfig(), [SAMPLE_REPORTS]), file := tmp_path / "job.json")
    edit(job := json.loads(file.read_text()))
    file.write_text(json.dumps(job))
    ran = regdesk("train", "--job", file)
    assert (ran.code, ran.err.count("\n")) == (1, 1) and message in ran.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--job FILE"),
        (["--job", SAMPLE_REPORTS], "not a job"),
        (["--job", "job.json", "--epochs", 1], "holds all its settings"),
        (["--reports", SAMPLE_REPORTS, "--layers", 2], "need a Hugging Face"),
    ],
)
def test_no_option_is_silently_ignored(regdesk, tmp_path, arguments, message):
    ran = regdesk("train", "-o", tmp_path / "model", *arguments)
    assert ran.code == 1 and message in ran.err


def test_a_workspace_job_learns_from_the_workspace(job_file, regdesk, tmp_path):
    job, session = load_job(job_file), tmp_path / "workspace"
    assert regdesk("import", *job.reports, "-w", session).code == 0
    save_job(Job(TrainingConfig(method=Method.SUPERVISED), workspace=session, labels=job.labels), job_file)
    ran = regdesk("train", "--job", job_file)
    assert "Too few labels" in ran.err and "Matched 319 of 319 reports" in ran.err


def test_a_job_reads_every_sheet_that_was_chosen_and_each_once(tmp_path):
    sheets = {name: [["report_id", "text"], [name, COLON]] for name in ("Jan", "Feb", "Mar")}
    book = write_xlsx(tmp_path / "reports.xlsx", **sheets)
    chosen = [open_source(book, LayoutOptions(sheet=name)) for name in ("Jan", "Mar")]
    chosen.append(open_source(SAMPLE_REPORTS))
    job = TrainingRequest(
        TrainingGoal.TRAIN, TrainingConfig(), CohortPreview(TrainingSources("tumor_group", chosen))
    ).job(workspace=None)
    assert [source.sheet for source in open_sources(job.reports, job.choices, ReadAccount())] == ["Jan", "Mar", None]
