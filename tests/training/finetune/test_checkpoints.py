"""A run that 0.3.0 stopped must find its files again. The digests and names here are those that 0.3.0 gives."""

import numpy as np
import torch

from regdesk.inference.tokens import Tokens
from regdesk.training.data.example import Example
from regdesk.training.finetune.transformer.checkpoints import EmbeddingStore, digest, digest_record
from regdesk.training.finetune.transformer.classifier import TokenizedExample
from regdesk.training.finetune.transformer.plan import PlannedUpdate, TrainingPlan
from regdesk.training.networks.optimization import Hyperparameters
from tests.training.finetune.short_run import load_trainer, run_in
from tests.training.tiny import tiny_encoder


def test_a_plan_keeps_its_digest():
    tokens = Tokens(np.array([5, 6], np.int64), np.array([1, 2]))
    examples = [Example((), b"\x00\x01", {"site": "Côlon"}), Example((), b"\x02", {}, ["C18", "UNLISTED"])]
    plan = TrainingPlan(
        [TokenizedExample(example, tokens) for example in examples],
        [PlannedUpdate([1, 0], 0.5), PlannedUpdate([0], 1)],
        Hyperparameters(epochs=1, learning_rate=1e-3, reports_per_step=2),
        seed=7,
    )
    assert plan.digest() == "36d3827086b97b3e47ba5602"


def test_a_record_has_the_digest_that_its_dataclass_had():
    task = digest_record("Task", name="site", title="Site", classes={"C18": "Côlon"}, nothing_found="NONE")
    assert digest(task) == "8415c0b14f089bd9090686c9"


def test_the_weights_keep_their_names(tmp_path):
    tiny_encoder(tmp_path / "encoder")
    assert load_trainer(run_in(tmp_path)).classifier.trainable_parameters().keys() >= {
        "encoder.body.model.encoder.layer.1.attention.self.query.weight",
        "encoder.pooling.pool.score.weight",
        "encoder.pooling.pool.mix.2.weight",
        "_registered_heads.tumor_group.classifier.weight",
    }


def test_the_embeddings_keep_their_file(tmp_path):
    EmbeddingStore(tmp_path, ["a", "b"]).save("chunk", torch.eye(2))
    assert [file.name for file in tmp_path.iterdir()] == ["24192f14f0d4a63fc9b49081.embeddings"]
    assert EmbeddingStore(tmp_path, ["a", "b"]).load("chunk").equal(torch.eye(2))
