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
from regdesk.training.finetune.transformer import activation_cache
from regdesk.training.finetune.transformer.backbone import Backbone
from regdesk.training.finetune.transformer.checkpoints import load_tensors
from tests.training.finetune.short_run import REPORTS, TUNING, fine_tune, load_trainer, run_in
from tests.training.tiny import tiny_encoder

ROOT = Path(__file__).parents[3]
SHORT_RUN = [sys.executable, "-m", "tests.training.finetune.short_run"]
NO_DROPOUT = replace(TUNING, first_512=True)


@pytest.fixture
def folder(tmp_path):
    tiny_encoder(tmp_path / "encoder")
    return tmp_path


def fine_tune_from_scratch(run, *more):
    checkpoints.discard(run.folder)
    return fine_tune(run, *more)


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
    calls, original = [], getattr(Backbone, name)

    def spy(self, ids, *more):
        before(ids)
        calls.append(ids)
        return original(self, ids, *more)

    monkeypatch.setattr(Backbone, name, spy)
    return calls


def test_only_the_top_layer_learns_and_the_loss_falls(folder):
    run, losses = run_in(folder, replace(TUNING, epochs=8)), {}
    trainer = load_trainer(run)
    before = {name: weight.clone() for name, weight in trainer.classifier.backbone.named_parameters()}
    fine_tune(run, lambda series, epoch, value: losses.update({epoch: value}), trainer)
    moved = [name for name, weight in trainer.classifier.backbone.named_parameters() if not weight.equal(before[name])]
    assert moved and all(".layer.1." in name for name in moved)
    assert [epoch for epoch in losses if epoch % 1 == 0] == list(range(1, 9))
    assert len(losses) > 3 * 8 and losses[8] < losses[1] / 2


def test_a_killed_run_resumes_to_the_very_same_weights(folder):
    killed = subprocess.run([*SHORT_RUN, folder, "1.5"], cwd=ROOT, check=False)
    run = run_in(folder)
    assert killed.returncode and checkpoints.can_resume(run.folder, run.config, run.cohort)
    assert_same(fine_tune(run), fine_tune_from_scratch(run))


def test_a_stopped_run_leaves_only_weights_in_the_clear(folder):
    run = run_in(folder)
    trainer = load_trainer(run)
    embeddings = trainer.embed([report.text for report in REPORTS])
    with pytest.raises(Cancelled):
        fine_tune(run, cancel_at(2), trainer)
    weights, encrypted = sorted(run.checkpoints.iterdir(), key=lambda file: file.suffix)
    learning = trainer.classifier.trainable_parameters()
    assert {name.partition(":")[0] for name in load_tensors(weights)} == {"done", "scale", "losses", *learning}
    assert not any("embeddings" in name for name in learning)  # Their moments would show which words were read.
    assert not any(row[:2].numpy().tobytes() in encrypted.read_bytes() for row in embeddings)


def test_saved_embeddings_open_only_with_every_report_and_survive_damage(folder, monkeypatch):
    run, passes, texts = run_in(folder), calls_to(monkeypatch, "collate"), [REPORTS[0].text]
    first = load_trainer(run).embed(texts)
    (file,) = run.checkpoints.iterdir()

    def is_read_again(run):
        trainer = load_trainer(run)
        passes.clear()
        assert trainer.embed(texts).equal(first)
        return bool(passes)

    assert not is_read_again(run)
    assert is_read_again(replace(run, cohort=replace(run.cohort, reports=REPORTS[:-1])))
    for offset in (100, 5000):
        content = bytearray(file.read_bytes())
        content[offset] ^= 1
        file.write_bytes(content)
        assert [is_read_again(run), is_read_again(run)] == [True, False]


def test_a_cancelled_run_repeats_no_finished_work(folder, monkeypatch):
    run, passes = run_in(folder), calls_to(monkeypatch, "collate")
    whole, counts = fine_tune(run), [len(passes)]
    with pytest.raises(Cancelled):
        fine_tune_from_scratch(run, cancel_at(2))
    for _ in range(2):
        trainer = load_trainer(run)
        passes.clear()
        assert_same(fine_tune(run, trainer=trainer), whole)
        counts.append(len(passes))
    assert counts[0] / 2 > counts[1] > counts[2] == 0


@pytest.mark.parametrize("change", ["config", "label", "encoder", "damage"])
def test_it_never_resumes_from_what_is_not_its_own(folder, change):
    first = run = run_in(folder)
    with pytest.raises(Cancelled):
        fine_tune(first, cancel_at(2))
    if change == "config":
        run = run_in(folder, replace(TUNING, layers=2))
    elif change == "label":
        run = run_in(folder, reports=[replace(REPORTS[0], label="GI"), *REPORTS[1:]])
    elif change == "encoder":
        tiny_encoder(folder / "encoder", "bert")
    else:
        (file,) = first.checkpoints.glob("*.checkpoint")
        file.write_bytes(file.read_bytes()[:1000])
    assert checkpoints.can_resume(run.folder, run.config, run.cohort) == (run is first)
    found = fine_tune(run)
    assert list(run.checkpoints.parent.iterdir()) == [run.checkpoints]
    assert_same(found, fine_tune_from_scratch(run))


def test_a_mistyped_encoder_leaves_the_checkpoint(folder):
    run = run_in(folder)
    with pytest.raises(Cancelled):
        fine_tune(run, cancel_at(1))
    with pytest.raises(UserError):
        load_trainer(run_in(folder / "elsewhere"))
    assert checkpoints.can_resume(run.folder, run.config, run.cohort)


def test_out_of_memory_halves_the_batch_and_learns_the_same(folder, monkeypatch):
    run, most = run_in(folder, NO_DROPOUT), [10**9]

    def allocate(ids):
        if ids.numel() > most[0]:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")

    calls_to(monkeypatch, "forward", allocate)
    run = replace(run, config=replace(run.config, tuning=replace(NO_DROPOUT, batch_size=8, accumulation=1)))
    whole = fine_tune(run)
    checkpoints.discard(run.folder)
    trainer, most[0] = load_trainer(run), 512
    assert_same(fine_tune(run, trainer=trainer), whole, 2e-3)
    assert trainer.classifier.settings.batch_size < 8
    most[0] = 1
    with pytest.raises(UserError, match="too little memory"):
        trainer.embed(["colon"])


def test_a_report_longer_than_a_batch_gets_the_same_gradient(folder):
    reports = [replace(report, text=report.text * 8) for report in REPORTS[11::12]]
    large, small = (
        fine_tune_from_scratch(
            run_in(folder, replace(TUNING, epochs=1, batch_size=size, accumulation=16 // size), reports[:1])
        )
        for size in (16, 1)
    )
    assert_same(small, large, 2e-3)


def test_what_the_activation_cache_has_no_room_for_is_computed_each_time(folder, monkeypatch):
    run = run_in(folder)
    whole = fine_tune(run)
    for max_bytes in (0, 20_000):
        monkeypatch.setattr(activation_cache, "MAX_BYTES", max_bytes)
        assert_same(fine_tune_from_scratch(run), whole, 0.03)


def test_float16_learns_as_float32_does(folder):
    exact, half = (
        fine_tune(run_in(folder, replace(TUNING, precision=each))) for each in (Precision.FLOAT32, Precision.FLOAT16)
    )
    assert_same(half, exact, 0.03)


def test_two_processes_average_their_gradients(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        group = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    # The worker is given a folder that does not exist: it needs only what the main process tells it.
    processes = [
        subprocess.Popen([*SHORT_RUN, place], cwd=ROOT, env=os.environ | group | {"RANK": rank, "LOCAL_RANK": rank})
        for rank, place in (("0", folder), ("1", folder / "nowhere"))
    ]
    try:
        assert [process.wait(300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    shutil.rmtree(folder / "unfinished")
    assert_same(load_tensors(folder / "weights.safetensors"), fine_tune(run_in(folder, NO_DROPOUT)), 2e-3)
