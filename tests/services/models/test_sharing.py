import json
import shutil
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import numpy as np
import onnx
import pytest

from regdesk.inference import package
from regdesk.inference.manifest import Manifest
from regdesk.paths import SAMPLE_REPORTS, STARTER_MODEL
from tests.intake.files import write_csv
from tests.support.session import BENIGN, BREAST, HEADERS, row
from tests.support.word_model import write_head, write_model


@pytest.fixture
def taught(tmp_path):
    return write_model(tmp_path / "taught")


def rehash(folder):
    """Brings the manifest's hashes in line with the folder's files."""
    Manifest.parse((folder / "manifest.json").read_bytes()).save(folder)


def edit_manifest(folder, change):
    content = json.loads((folder / "manifest.json").read_bytes())
    change(content)
    Manifest.parse(json.dumps(content).encode()).save(folder)


def zipped(folder, more=(), method=ZIP_DEFLATED):
    with ZipFile(path := folder.with_suffix(".regdesk-model"), "w", method) as archive:
        for name, content in [*((each.name, each.read_bytes()) for each in folder.iterdir()), *more]:
            archive.writestr(name, content)
    return path


def test_a_model_travels_as_one_file_without_its_provenance(regdesk, models, taught, tmp_path, csv_rows):
    listed = {each.name for each in taught.iterdir()}
    (taught / "provenance.csv").write_text("report_id,patient_id")
    assert "learned from your reports" in regdesk("models", "export", taught, "-o", tmp_path / "ours").out
    shared = tmp_path / "ours.regdesk-model"
    with ZipFile(shared) as archive:
        assert set(archive.namelist()) == listed
    for model, name in ((taught, "folder.csv"), (shared, "file.csv")):
        assert regdesk("classify", SAMPLE_REPORTS, "-o", tmp_path / name, "--model", model).code == 0
    assert csv_rows(tmp_path / "file.csv") == csv_rows(tmp_path / "folder.csv")
    assert "until you activate it" in models("add", shared)
    models("export", "words", "-o", tmp_path / "again.regdesk-model")
    assert (tmp_path / "again.regdesk-model").read_bytes() == shared.read_bytes()


def test_a_local_vocabulary_leaves_only_once_the_user_agrees(models, refusal, folder, tmp_path):
    local, shared = write_model(tmp_path / "local", training={"local_vocabulary": True}), tmp_path / "a.regdesk-model"
    models("add", local)
    for model in (local, "words"):
        assert "--share-vocabulary" in refusal("models", "export", model, "-o", shared, "-w", folder)
    assert not shared.exists()
    assert "lists words from your reports" in models("export", "words", "-o", shared, "--share-vocabulary")
    assert shared.exists()


def with_external_weights(folder):
    head = onnx.load(folder / "screen.onnx")
    onnx.save(head, folder / "screen.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    (folder / "weights").unlink()
    rehash(folder)
    return zipped(folder)


def with_head(weights):
    def change(folder):
        write_head(folder / "metastasis.onnx", weights)
        rehash(folder)
        return zipped(folder)

    return change


def with_manifest(change):
    def spoil(folder):
        edit_manifest(folder, change)
        return zipped(folder)

    return spoil


def cut_short(folder):
    path = zipped(folder)
    path.write_bytes(path.read_bytes()[:-40])
    return path


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (cut_short, "damaged"),
        (lambda folder: folder / "manifest.json", "not a regdesk model"),
        (lambda folder: zipped(folder, method=ZIP_BZIP2), "damaged"),
        (lambda folder: (folder / "words.onnx").write_bytes(b"other") and zipped(folder), "damaged"),
        (lambda folder: zipped(folder, [("../outside.json", "{}")]), "no part of"),
        (lambda folder: zipped(folder, [("notes.json", "{}")]), "no part of"),
        (lambda folder: zipped(folder, [("words.json", "{}")]), "no part of"),
        (lambda folder: zipped(folder, [("large.onnx", bytes(200_000))]), "too large"),
        (with_external_weights, "external data"),
        (with_head(np.ones((10, 3))), "does not run"),
        (with_head(np.full((10, 2), np.nan)), "does not run"),
        (with_manifest(lambda content: content["tasks"].append(content["tasks"][0])), "does not run"),
        (with_manifest(lambda content: content["tasks"][0]["task"].update(nothing_found="XX")), "does not run"),
        (with_manifest(lambda content: content["screen"]["task"]["classes"].pop("hedged")), "does not run"),
        (with_manifest(lambda content: content["screen"]["cascade"]["first"].update(encoder="lost")), "does not run"),
    ],
)
def test_an_odd_file_is_refused_in_one_line(
    refusal, open_workspace_session, models, folder, taught, monkeypatch, spoil, message
):
    monkeypatch.setattr(package, "MAX_BYTES", 100_000)
    spoiled = spoil(taught)
    assert message in refusal("models", "add", spoiled, "-w", folder)
    assert message in refusal("classify", SAMPLE_REPORTS, "-o", taught / "out.csv", "--model", spoiled)
    assert "words-" not in models("list")


def test_a_copy_of_the_starter_with_a_third_task_is_kept_whole_and_once(
    regdesk, open_workspace_session, models, take, export, folder, tmp_path, csv_rows
):
    def add_spread(content):
        spec = content["tasks"][1]
        task = {"name": "spread", "title": "Spread", "classes": {"NONE": "No", "=M1": "Yes"}, "nothing_found": "NONE"}
        content["tasks"].append(spec | {"task": task, "thresholds": {"NONE": 0.9}})
        content["name"] = "three"

    def size():
        return (folder / "workspace.db").stat().st_size

    copy = shutil.copytree(STARTER_MODEL, tmp_path / "copy")
    take(cancer=BREAST, benign=BENIGN, blank="")
    models("add", copy)
    assert size() < 1_000_000
    edit_manifest(copy, add_spread)
    models("add", copy)
    with_one = size()
    edit_manifest(copy, lambda content: content.update(name="other"))
    models("add", copy)
    assert size() - with_one < 100_000 < with_one
    models("remove", "three")
    models("activate", "other")
    reports = write_csv(tmp_path / "all.csv", [HEADERS, row("cancer", BREAST), row("benign", BENIGN), row("blank", "")])
    assert regdesk("classify", reports, "-o", tmp_path / "fresh.csv", "--model", copy).code == 0
    answers = [name for name in export()[0] if name.startswith(("tumor_group", "metastasis", "spread"))]
    fresh, recoded = (
        [[each[name] for name in answers] for each in rows] for rows in (csv_rows(tmp_path / "fresh.csv"), export())
    )
    assert (len(answers), recoded) == (18, fresh)


def test_a_backup_carries_the_active_model(regdesk, adopt, models, folder, tmp_path):
    adopt("ours")
    assert regdesk("backup", "-w", folder, "-o", tmp_path / "copy.regdesk-backup").code == 0
    assert regdesk("restore", tmp_path / "copy.regdesk-backup", "-w", tmp_path / "restored").code == 0
    assert models("list", workspace=tmp_path / "restored") == models("list")
    assert regdesk("import", SAMPLE_REPORTS, "-w", tmp_path / "restored").code == 0
    assert "Another model" not in models("list", workspace=tmp_path / "restored")
