"""Hugging Face encoders are read as their makers meant, alike in torch and in ONNX, or else refused."""

import json
import random
import socket
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Monitor
from regdesk.domain.registry.cohort import Cohort, LabeledReport
from regdesk.domain.task import TUMOR_GROUP
from regdesk.inference.encoder import Encoder, focus_by_word
from regdesk.training.finetune.transformer import export, onnx_graph
from regdesk.training.hardware_estimate import estimate
from tests.training.finetune.short_run import REPORTS, TUNING, load_trainer, run_in
from tests.training.registry import patients
from tests.training.tiny import KINDS, tiny_encoder

TEXT = "Colon, core biopsy: carcinoma."
AWKWARD = [
    "",
    "[PAD] <s>",
    "colon [PAD] <s> <pad> [SEP] carcinoma " * 30,
    *("a " * n for n in (29, 30, 31, 61, 62, 63)),
]


def trainer_for(folder, kind="bert", **tuning):
    tiny_encoder(folder / "encoder", kind)
    return load_trainer(run_in(folder, replace(TUNING, **tuning)))


@pytest.mark.parametrize("kind", KINDS)
def test_the_cls_state_is_what_transformers_gives(tmp_path, kind):
    trainer, folder = trainer_for(tmp_path, kind, first_512=True), tmp_path / "encoder"
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(folder),
        transformers.AutoModel.from_pretrained(folder),
    )
    texts, context = [TEXT, "colon", TEXT * 40], 62 if kind == "roberta" else 64
    for text, embedding in zip(texts, trainer.embed(texts), strict=True):
        inputs = tokenizer(" " + text, truncation=True, max_length=context, return_tensors="pt")
        torch.testing.assert_close(embedding, model(inputs.input_ids).last_hidden_state[0, 0])


@pytest.mark.parametrize(("kind", "first_512"), [("roberta", False), ("distilbert", True)])
def test_onnx_reads_as_torch_does_whatever_the_batch(tmp_path, kind, first_512):
    trainer = trainer_for(tmp_path, kind, first_512=first_512)
    encoder = Encoder(tmp_path, trainer.export("tiny", tmp_path))

    @settings(max_examples=15, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.sampled_from([*AWKWARD, TEXT, TEXT * 40]), min_size=1, max_size=6))
    def check(texts):
        together = encoder.read([text.split() for text in texts])
        for text, output in zip(texts, together, strict=True):
            tokens = trainer.classifier.truncated_tokens(text.split())
            with torch.no_grad():
                (embedding,), (focus,) = trainer.classifier.eval()._encode_batch([tokens])
            np.testing.assert_allclose(output.embedding, embedding, atol=1e-4)
            if text not in AWKWARD[:2]:
                np.testing.assert_allclose(output.focus(), focus_by_word(focus.numpy(), tokens.word_ends), atol=1e-4)

    check()
    ends = encoder.read([(TEXT * 40 + end).split() for end in (" breast", " lung")])
    assert np.allclose(ends[0].embedding, ends[1].embedding, atol=1e-6) == first_512


def test_an_export_that_differs_from_torch_is_refused(tmp_path, monkeypatch):
    swapped = onnx_graph._ENCODER_TEMPLATE.replace("(cls, content, sep)", "(sep, content, cls)")
    monkeypatch.setattr(onnx_graph, "_ENCODER_TEMPLATE", swapped)
    with pytest.raises(UserError, match="other answers once exported"):
        trainer_for(tmp_path).export("tiny", tmp_path)


@pytest.mark.parametrize(
    ("was", "now", "changed", "harm"),
    [
        (0.99, 0.95, 200, ""),
        (0.45, 0.55, 2, ""),
        (0.45, 0.55, 3, "changed 3 answers"),
        (0.55, 0.45, 1, "lowered its accuracy"),
        (0.45, 0.95, 1, "changed a confident answer"),
    ],
)
def test_quantizing_must_keep_answers_and_accuracy(was, now, changed, harm):
    before, after = (torch.tensor([[p, 1 - p]] * changed + [[0.99, 0.01]] * (200 - changed)) for p in (was, now))
    assert export.quantization_harm(before, after, torch.tensor([[True, False]] * 200)) == harm


def edit_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


def remote_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: edit_config(folder, is_decoder=True), "writes text"),
        (lambda folder: edit_config(folder, num_hidden_layers=3), "weights are missing"),
        (lambda folder: edit_config(folder, hidden_size=16384), "million weights"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot be loaded"),
        (remote_code, "cannot be loaded"),
    ],
)
def test_an_unusable_encoder_is_refused_in_one_line(tmp_path, spoil, message):
    spoil(tiny_encoder(tmp_path / "encoder", "bert"))
    with pytest.raises(UserError, match=message) as refusal:
        load_trainer(run_in(tmp_path))
    assert "\n" not in str(refusal.value) and not (tmp_path / "encoder" / "ran").exists()


def test_the_cause_of_a_refusal_is_a_code(tmp_path):
    edit_config(tiny_encoder(tmp_path / "encoder", "bert"), is_decoder=True)
    with pytest.raises(UserError) as refusal:
        load_trainer(run_in(tmp_path))
    assert refusal.value.message.code is TrainingProblem.ENCODER_UNLOADABLE
    assert refusal.value.message.params["cause"] == TrainingProblem.IS_A_DECODER()


def test_a_name_is_not_fetched_without_consent(tmp_path, monkeypatch):
    connections, run = [], run_in(tmp_path)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: connections.append(address))
    with pytest.raises(UserError, match="agree to download"):
        load_trainer(replace(run, config=replace(run.config, encoder="regdesk-tests/absent")))
    assert not connections


def test_batches_hold_every_segment_and_little_padding(tmp_path):
    device, rng = trainer_for(tmp_path).classifier.settings, random.Random(0)
    for _ in range(50):
        lengths = [rng.choice([512, rng.randint(2, 512)]) for _ in range(rng.randint(1, 80))]
        batches = [[lengths[index] for index in batch] for batch in device.batches(lengths)]
        assert sorted(length for batch in batches for length in batch) == sorted(lengths)
        assert all(len(batch) * max(batch) <= min(device.batch_tokens, sum(batch) + 1024) for batch in batches)


@pytest.mark.skipif(torch.cuda.is_available(), reason="It describes a computer with no graphics card.")
def test_the_hardware_estimate_chooses_settings_and_says_what_is_too_long(tmp_path, monkeypatch):
    tiny_encoder(tmp_path / "encoder")
    config = run_in(tmp_path, replace(TUNING, batch_size=None, accumulation=None), reports=REPORTS).config
    cohort = Cohort(TUMOR_GROUP, [LabeledReport(texts[0], who, who, (code,)) for who, code, texts in patients(120)])
    found = estimate((config, cohort), Monitor())
    assert (found.gpus, found.batch_size * found.accumulation, found.precision) == ([], 32, TUNING.precision)
    assert "No graphics card" in found.summary[0] and "top 1 of 2 layers" in " ".join(found.summary)
    monkeypatch.setattr("regdesk.training.hardware_estimate._MAX_CPU_SECONDS", 1)
    slow = estimate((config, cohort), Monitor())
    assert not slow.feasible and "MiniLM" in slow.summary[-1]
