"""A saved job, from its file to a model that classifies."""

import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

from regdesk.domain.dates import DateOrder
from regdesk.intake.account import ReadAccount
from regdesk.intake.opening import open_source
from regdesk.intake.options import LabelLayoutOptions, LayoutOptions, Role
from regdesk.paths import SAMPLE_REPORTS
from regdesk.services.patients.registry_tumors import LabelsFile
from regdesk.services.pipeline.reading import open_sources
from regdesk.services.training.config import (
    FineTuningConfig,
    InstanceRanking,
    Method,
    Precision,
    ThresholdRule,
    TrainingConfig,
)
from regdesk.services.training.job_files import Job, load_job, save_job
from regdesk.services.training.run import TrainingGoal
from regdesk.services.training.sources import CohortPreview, TrainingSources
from regdesk.services.training.workspace_runs import TrainingRequest
from tests.intake.files import COLON, write_xlsx
from tests.training.registry import patients, write_registry
from tests.training.tiny import tiny_encoder

SAVED_BY_0_3_0 = Path(__file__).with_name("jobs-0.3.0")


@pytest.fixture
def job_file(tmp_path):
    folder = tmp_path / "desktop"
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


def test_every_field_of_a_job_that_0_3_0_saved_is_read(tmp_path):
    (tmp_path / "encoder").mkdir()
    tuning = FineTuningConfig(
        layers=2,
        first_512=True,
        epochs=4,
        precision=Precision.BFLOAT16,
        batch_size=8,
        accumulation=3,
        download=True,
        distil=True,
        keep_large=True,
    )
    config = TrainingConfig(
        task="site",
        method=Method.PROPAGATION,
        encoder=(tmp_path / "encoder").as_posix(),
        ranking=InstanceRanking.ATTENTION,
        threshold=0.95,
        target=0.98,
        effort=0.5,
        seed=7,
        tuning=tuning,
    )
    columns = {
        Role.REPORT_ID: ("Accession",),
        Role.PATIENT_ID: ("MRN",),
        Role.COLLECTED: ("Prélevé",),
        Role.LAB: (),
        Role.TEXT: ("Gross", "Diagnosis"),
        Role.LINE: ("Line",),
    }
    label_choices = LabelLayoutOptions(
        "Folio", "Tumors", "Topo", "Morph", "Beh", "Team", DateOrder.YEAR_FIRST, "laterality"
    )
    assert load_job(Path(shutil.copy(SAVED_BY_0_3_0 / "files.json", tmp_path))) == Job(
        config=config,
        reports=[tmp_path / "reports.xlsx", tmp_path / "2024" / "more.csv"],
        choices=LayoutOptions("Jan", columns, DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST, ("Feb", "Mar"), ("Side",)),
        labels=LabelsFile(tmp_path / "tumors.xlsx", label_choices, tmp_path / "groups.csv"),
        model=tmp_path / "current",
        goal=TrainingGoal.COMPARE,
        type_column="Cancer type",
    )
    job = load_job(SAVED_BY_0_3_0 / "workspace.json")
    assert job == Job(TrainingConfig(threshold=ThresholdRule.KNEE), [], workspace=SAVED_BY_0_3_0 / "registry")
    assert job.config.threshold is ThresholdRule.KNEE


@pytest.mark.parametrize("name", ["files.json", "workspace.json"])
def test_a_job_is_saved_byte_for_byte_as_0_3_0_saved_it(tmp_path, name):
    (tmp_path / "encoder").mkdir()
    save_job(load_job(Path(shutil.copy(SAVED_BY_0_3_0 / name, tmp_path))), tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (SAVED_BY_0_3_0 / name).read_bytes()


def test_the_job_in_the_manual_loads(tmp_path):
    pages = (Path(__file__).parents[3] / "docs").glob("*.md")
    (example,) = [line for page in pages for line in page.read_text("utf-8").splitlines() if '{"recipe"' in line]
    (tmp_path / "job.json").write_text(example)
    assert load_job(tmp_path / "job.json") == Job(
        TrainingConfig(encoder="minilm-folder"), [tmp_path / "reports.csv"], labels=LabelsFile(tmp_path / "tumors.csv")
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_job_edited_in_notepad_is_the_same_job(job_file, encoding):
    job = replace(load_job(job_file), reports=[job_file.parent / "année" / "reports.csv"])
    job_file.write_text(job_file.read_text().replace("reports.csv", "année\\\\reports.csv"), encoding)
    assert load_job(job_file) == job


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{\n "recipe": {},\n "reports": ["C:\\Users\\a.csv"]\n}', "at line 3"),
        (b'{"recipe": {"a\\nb": 1}}', "at recipe"),
        (b"", "not a job"),
        (b"[]", "not a job"),
        (bytes(range(256)), "not a job"),
        (b'{"x":' + b"[" * 100_000, "not a job"),
    ],
    ids=["backslash", "line break", "empty", "list", "binary", "deep"],
)
def test_a_file_that_is_no_job_is_refused_in_one_line(tmp_path, regdesk, content, message):
    (tmp_path / "job.json").write_bytes(content)
    ran = regdesk("train", "--job", tmp_path / "job.json")
    assert (ran.code, ran.err.count("\n")) == (1, 1) and message in ran.err


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda job: job["recipe"]["tuning"].update(epoch=2),
            "recipe.tuning: Object contains unknown field `epoch`",
        ),
        (lambda job: job["recipe"]["tuning"].update(layers=0), "at recipe.tuning.layers: Expected `int` >= 1"),
        (lambda job: job["recipe"]["tuning"].update(batch_size=1025), "at recipe.tuning.batch_size"),
        (lambda job: job["recipe"].update(threshold=0.1), "at recipe.threshold: Expected `float` >= 0.5"),
        (lambda job: job["recipe"].update(target=1), "at recipe.target"),
        (lambda job: job["recipe"].update(effort=0), "at recipe.effort"),
        (lambda job: job["recipe"].update(effort="nan"), "at recipe.effort"),
        (lambda job: job["recipe"].update(seed=-1), "at recipe.seed"),
        (lambda job: job["recipe"].update(method="best"), "at recipe.method"),
        (lambda job: job["choices"].update(columns={"body": []}), "at choices.columns"),
        (lambda job: job.update(reports=[]), "either reports or a workspace"),
        (lambda job: job.update(workspace="registry"), "either reports or a workspace"),
        (lambda job: job.update(reports=[], workspace="registry", aim="per-type"), "needs reports in files"),
        (lambda job: job.update(format=2, new_field=1), "newer regdesk"),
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
    job, workspace = load_job(job_file), tmp_path / "workspace"
    assert regdesk("import", *job.reports, "-w", workspace).code == 0
    save_job(Job(TrainingConfig(method=Method.SUPERVISED), workspace=workspace, labels=job.labels), job_file)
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
