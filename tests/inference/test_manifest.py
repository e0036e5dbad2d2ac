"""Workspaces know models by their digests. The expected ones here are what release 0.3.0 works out."""

import json
from pathlib import Path

import pytest

from regdesk.domain.errors import ModelError
from regdesk.domain.messages import ModelProblem
from regdesk.inference.manifest import FORMAT, MANIFEST_FILE, Manifest
from tests.support.word_model import write_model


def released(name):
    """The starters of 0.1.0 (format-1) and 0.2.0 (format-2), or a model with a frozen head that 0.3.0 taught."""
    return json.loads(Path(__file__).with_name(f"{name}-manifest.json").read_bytes())


def parse(content):
    return Manifest.parse(json.dumps(content).encode())


@pytest.mark.parametrize(
    ("name", "version", "scoring", "judging"),
    [
        (
            "format-1",
            "starter-94f29572",
            ["47ffdd68a30b11b0", "523eec70ee8d94e6", "e53d79a788eae7a2"],
            ["dc455dfeab1f41e0", "516c3598301220f1"],
        ),
        (
            "format-2",
            "starter-14a3205c",
            ["f85a1944e0b9feb7", "256edd7d46486b18", "eb37103859e18b85"],
            ["08eaf38cdb6cfd43", "8225bfa2304f63c4"],
        ),
        (
            "taught",
            "local-c00277cd",
            ["b1acf3b569268edf", "f66b743610d56973", "9186895068cfbd85", "213a0cba429d99c4"],
            ["5495fc37def35074", "6748d3be69b04d8f"],
        ),
    ],
)
def test_a_released_model_keeps_its_digests(name, version, scoring, judging):
    manifest = parse(released(name))
    assert manifest.version == version
    assert [manifest.scoring(each) for each in manifest.cascades] == scoring
    assert [manifest.judging(spec) for spec in manifest.tasks] == judging


@pytest.mark.parametrize(
    ("number", "digests"),
    [
        (int, ("local-dd3480c3", "3d744ec803ecd312", "db7885f01765214e")),
        (float, ("local-4e18ff3d", "c45035bbcea0bf82", "3acc2217ee65c48f")),
    ],
)
def test_a_whole_number_keeps_its_spelling(number, digests):
    content = released("taught")
    group = content["tasks"][0]
    group["cascade"].update(scale=number(1), settled_above=number(0), blend=[number(1), number(0)])
    group["thresholds"]["NONE"] = content["screen"]["threshold"] = number(1)
    manifest = parse(content)
    assert (manifest.version, manifest.scoring("tumor_group"), manifest.judging(manifest.tasks[0])) == digests


def test_a_setting_that_is_left_out_counts_as_its_default():
    content = released("taught")
    del content["encoders"]["compact"]["max_tokens"], content["tasks"][0]["witnesses"]
    assert parse(content).version == "local-c00277cd"


def test_saving_writes_what_was_read_but_for_the_format_and_the_hashes(tmp_path):
    content = released("taught") | {"results": {"accuracy": float("nan")}}
    for name in content["hashes"]:
        (tmp_path / name).touch()
    parse(content).save(tmp_path)
    content |= {"format": FORMAT, "hashes": Manifest.load(tmp_path).hashes}
    assert (tmp_path / MANIFEST_FILE).read_text() == json.dumps(content, indent=1) + "\n"


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content.pop("format"),
        lambda content: content.pop("screen"),
        lambda content: content.update(format="2"),
        lambda content: content.update(tasks=[]),
        lambda content: content.update(tasks=7),
        lambda content: content.update(tasks=[None]),
        lambda content: content.update(training=[]),
        lambda content: content.update(conflict=[]),
        lambda content: content["hashes"].pop("words.onnx"),
        lambda content: content["encoders"]["words"].update(max_tokens=-1),
        lambda content: content["screen"].update(treshold=0.1),
        lambda content: content["screen"]["defers"].update(hedged="tumor_group"),
        lambda content: content["tasks"][0].update(witnesses=[{}]),
        lambda content: content["tasks"][0]["cascade"].update(blend=[1]),
        lambda content: content["tasks"][0]["cascade"].update(check={"encoder": "words"}),
        lambda content: content["tasks"][0]["cascade"].update(router={"routes": []}),
        lambda content: content["tasks"][0]["cascade"]["first"].update(channel=1),
        lambda content: content["tasks"][0]["task"]["classes"].update(BR=7),
        lambda content: content["tasks"][0]["thresholds"].update(BR=-1),
        lambda content: content["tasks"][0]["thresholds"].update(BR=float("nan")),
    ],
)
def test_a_manifest_that_breaks_the_schema_is_damaged(tmp_path, damage):
    path = write_model(tmp_path / "model") / MANIFEST_FILE
    content = json.loads(path.read_bytes())
    damage(content)
    path.write_text(json.dumps(content))
    with pytest.raises(ModelError) as refusal:
        Manifest.load(path.parent)
    assert refusal.value.message.code is ModelProblem.DAMAGED_MODEL
