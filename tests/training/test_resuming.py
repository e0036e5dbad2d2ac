"""A run ends with the same weights whether it is stopped, short of memory, or shared between processes."""

import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from regdesk.domain.errors import Cancelled, UserError
from regdesk.services.training import checkpoints
from regdesk.services.training.config import Precision
from regdesk.training.pretrained import checkpoints as saved_tensors
from regdesk.training.pretrained import stash
from regdesk.training.pretrained.body import Body
from tests.training.short_run import CASES, TUNING, opened, study_in, tuned
from tests.training.tiny import tiny_encoder

ROOT = Path(__file__).parents[2]
SHORT_RUN = [sys.executable, "-m", "tests.training.short_run"]
NO_DROPOUT = replace(TUNING, first_512=True)


@pytest.fixture
def folder(tmp_path):
    tiny_encoder(tmp_path / "encoder")
    return tmp_path


def afresh(study, *more):
    checkpoints.discard(study.folder)
    return tuned(study, *more)


def assert_same(found, expected, tolerance=0.0):
    # Attention ignores the keys' bias, so its gradient is rounding noise, which Adam blows up.
    names = [name for name in expected if not (tolerance and name.endswith("key.bias"))]
    torch.testing.assert_close([found[n] for n in names], [expected[n] for n in names], atol=tolerance, rtol=0)


def cancel_at(when):
    def measured(series, epoch, value):
        if epoch >= when:
            raise Cancelled

    return measured


def calls_to(monkeypatch, name, before=lambda *_: None):
    calls, original = [], getattr(Body, name)

    def spy(self, ids, *more):
        before(ids)
        calls.append(ids)
        return original(self, ids, *more)

    monkeypatch.setattr(Body, name, spy)
    return calls


def test_only_the_top_layer_learns_and_the_loss_falls(folder):
    study, losses = study_in(folder, replace(TUNING, epochs=8)), {}
    learner = opened(study)
    before = {name: weight.clone() for name, weight in learner.reader.body.named_parameters()}
    tuned(study, lambda series, epoch, value: losses.update({epoch: value}), learner)
    moved = [name for name, weight in learner.reader.body.named_parameters() if not weight.equal(before[name])]
    assert moved and all(".layer.1." in name for name in moved)
    assert [epoch for epoch in losses if epoch % 1 == 0] == list(range(1, 9))
    assert len(losses) > 3 * 8 and losses[8] < losses[1] / 2


def test_a_killed_run_resumes_to_the_very_same_weights(folder):
    killed = subprocess.run([*SHORT_RUN, folder, "1.5"], cwd=ROOT, check=False)
    study = study_in(folder)
    assert killed.returncode and checkpoints.can_resume(study.folder, study.config, study.cohort)
    assert_same(tuned(study), afresh(study))


def test_a_stopped_run_leaves_only_weights_in_the_clear(folder):
    study = study_in(folder)
    learner = opened(study)
    embeddings = learner.embed([case.text for case in CASES])
    with pytest.raises(Cancelled):
        tuned(study, cancel_at(2), learner)
    weights, encrypted = sorted(study.checkpoints.iterdir(), key=lambda file: file.suffix)
    learning = learner.reader.learning()
    assert {name.partition(":")[0] for name in saved_tensors.load(weights)} == {"done", "scale", "losses", *learning}
    assert not any("embeddings" in name for name in learning)  # Their moments would show which words were read.
    assert not any(row[:2].numpy().tobytes() in encrypted.read_bytes() for row in embeddings)


def test_saved_embeddings_open_only_with_every_report_and_survive_damage(folder, monkeypatch):
    study, passes, texts = study_in(folder), calls_to(monkeypatch, "framed"), [CASES[0].text]
    first = opened(study).embed(texts)
    (file,) = study.checkpoints.iterdir()

    def is_read_again(study):
        learner = opened(study)
        passes.clear()
        assert learner.embed(texts).equal(first)
        return bool(passes)

    assert not is_read_again(study)
    assert is_read_again(replace(study, cohort=replace(study.cohort, reports=CASES[:-1])))
    for at in (100, 5000):
        content = bytearray(file.read_bytes())
        content[at] ^= 1
        file.write_bytes(content)
        assert [is_read_again(study), is_read_again(study)] == [True, False]


def test_a_cancelled_run_repeats_no_finished_work(folder, monkeypatch):
    study, passes = study_in(folder), calls_to(monkeypatch, "framed")
    whole, counts = tuned(study), [len(passes)]
    with pytest.raises(Cancelled):
        afresh(study, cancel_at(2))
    for _ in range(2):
        learner = opened(study)
        passes.clear()
        assert_same(tuned(study, learner=learner), whole)
        counts.append(len(passes))
    assert counts[0] / 2 > counts[1] > counts[2] == 0


@pytest.mark.parametrize("change", ["recipe", "label", "encoder", "damage"])
def test_it_never_resumes_from_what_is_not_its_own(folder, change):
    first = study = study_in(folder)
    with pytest.raises(Cancelled):
        tuned(first, cancel_at(2))
    if change == "recipe":
        study = study_in(folder, replace(TUNING, layers=2))
    elif change == "label":
        study = study_in(folder, reports=[replace(CASES[0], label="GI"), *CASES[1:]])
    elif change == "encoder":
        tiny_encoder(folder / "encoder", "bert")
    else:
        (file,) = first.checkpoints.glob("*.checkpoint")
        file.write_bytes(file.read_bytes()[:1000])
    assert checkpoints.can_resume(study.folder, study.config, study.cohort) == (study is first)
    found = tuned(study)
    assert list(study.checkpoints.parent.iterdir()) == [study.checkpoints]
    assert_same(found, afresh(study))


def test_a_mistyped_encoder_leaves_the_checkpoint(folder):
    study = study_in(folder)
    with pytest.raises(Cancelled):
        tuned(study, cancel_at(1))
    with pytest.raises(UserError):
        opened(study_in(folder / "elsewhere"))
    assert checkpoints.can_resume(study.folder, study.config, study.cohort)


def test_out_of_memory_halves_the_batch_and_teaches_the_same(folder, monkeypatch):
    study, most = study_in(folder, NO_DROPOUT), [10**9]

    def allocate(ids):
        if ids.numel() > most[0]:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")

    calls_to(monkeypatch, "forward", allocate)
    study = replace(study, config=replace(study.config, tuning=replace(NO_DROPOUT, batch_size=8, accumulation=1)))
    whole = tuned(study)
    checkpoints.discard(study.folder)
    learner, most[0] = opened(study), 512
    assert_same(tuned(study, learner=learner), whole, 2e-3)
    assert learner.reader.machine.batch_size < 8
    most[0] = 1
    with pytest.raises(UserError, match="too little memory"):
        learner.embed(["colon"])


def test_a_report_longer_than_a_batch_gets_the_same_gradient(folder):
    cases = [replace(case, text=case.text * 8) for case in CASES[11::12]]
    large, small = (
        afresh(study_in(folder, replace(TUNING, epochs=1, batch_size=size, accumulation=16 // size), cases[:1]))
        for size in (16, 1)
    )
    assert_same(small, large, 2e-3)


def test_what_the_stash_has_no_room_for_is_computed_each_time(folder, monkeypatch):
    study = study_in(folder)
    whole = tuned(study)
    for room in (0, 20_000):
        monkeypatch.setattr(stash, "MOST_BYTES", room)
        assert_same(afresh(study), whole, 0.03)


def test_float16_learns_as_float32_does(folder):
    exact, half = (
        tuned(study_in(folder, replace(TUNING, precision=each))) for each in (Precision.FLOAT32, Precision.FLOAT16)
    )
    assert_same(half, exact, 0.03)


def test_two_processes_average_their_gradients(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        crew = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    # The assistant is given a folder that does not exist: it needs only what the main process tells it.
    processes = [
        subprocess.Popen([*SHORT_RUN, place], cwd=ROOT, env=os.environ | crew | {"RANK": rank, "LOCAL_RANK": rank})
        for rank, place in (("0", folder), ("1", folder / "nowhere"))
    ]
    try:
        assert [process.wait(300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    shutil.rmtree(folder / "unfinished")
    assert_same(saved_tensors.load(folder / "weights.safetensors"), tuned(study_in(folder, NO_DROPOUT)), 2e-3)
