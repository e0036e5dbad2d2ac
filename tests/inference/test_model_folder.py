import json
import shutil
from pathlib import Path

import pytest

from regdesk.paths import SAMPLE_REPORTS, STARTER_MODEL


@pytest.fixture
def classify_with_copy(regdesk, tmp_path):
    def run(change):
        folder = shutil.copytree(STARTER_MODEL, tmp_path / "modèle")
        change(folder)
        return regdesk("classify", SAMPLE_REPORTS, "-o", tmp_path / "out.csv", "--model", folder)

    return run


def edit_manifest(change):
    def edit(folder):
        manifest = json.loads((folder / "manifest.json").read_bytes())
        change(manifest)
        (folder / "manifest.json").write_text(json.dumps(manifest))

    return edit


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda folder: (folder / "manifest.json").unlink(), "not a regdesk model"),
        (lambda folder: (folder / "manifest.json").write_text("[1"), "damaged"),
        (lambda folder: (folder / "careful.onnx").unlink(), "damaged"),
        (lambda folder: (folder / "compact.onnx").write_bytes(b"other"), "damaged"),
        (edit_manifest(lambda manifest: manifest.update(format=99)), "newer regdesk"),
        (edit_manifest(lambda manifest: manifest.update(format=4, tasks="of another shape")), "newer regdesk"),
        (edit_manifest(lambda manifest: manifest["tasks"][0]["thresholds"].update(BR="high")), "damaged"),
    ],
)
def test_a_broken_model_gets_one_line(classify_with_copy, change, message):
    ran = classify_with_copy(change)
    assert ran.code == 1
    assert message in ran.err
    assert ran.err.count("\n") == 1


def test_a_class_with_no_threshold_is_never_auto_coded(classify_with_copy, tmp_path, csv_rows, starter):
    assert classify_with_copy(edit_manifest(lambda manifest: manifest["tasks"][0]["thresholds"].pop("BR"))).code == 0
    breast = [row for row in csv_rows(tmp_path / "out.csv") if row["tumor_group_suggested"] == "BR"]
    assert {(row["tumor_group"], row["tumor_group_status"]) for row in breast} == {("", "review")}
    assert breast[0]["model_version"] != starter.version


def test_the_starter_stays_under_forty_megabytes():
    assert sum(path.stat().st_size for path in STARTER_MODEL.iterdir()) < 40_000_000


@pytest.mark.parametrize("number", [1, 2])
def test_a_released_model_runs(classify_with_copy, number):
    released = (Path(__file__).parent / f"format-{number}-manifest.json").read_bytes()

    def as_released(manifest):  # With today's weights, since those of that release are too large to keep here.
        manifest.update(json.loads(released) | {"hashes": manifest["hashes"]})

    assert classify_with_copy(edit_manifest(as_released)).code == 0
