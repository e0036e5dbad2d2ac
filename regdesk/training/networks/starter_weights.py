"""The bundled starter's compact encoder and heads, as the starting point of a registry's training."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from regdesk.domain.progress import Progress
from regdesk.domain.registry.cohort import LabeledReport
from regdesk.domain.task import TUMOR_GROUP, Task
from regdesk.inference.manifest import TaskSpec
from regdesk.inference.model import starter_model
from regdesk.inference.words import split_words
from regdesk.paths import STARTER_MODEL
from regdesk.training.networks.abmil import GatedAttentionHead
from regdesk.training.networks.classifier import TextClassifier
from regdesk.training.networks.convolutional import CompactEncoder
from regdesk.training.networks.encoders import EMBEDDING_WIDTH
from regdesk.training.networks.onnx_export import load_weights

STORED_EMBEDDING_TYPE = "<f2"  # Of `LabeledReport.embedding`.
_REPORTS_PER_CHUNK = 64
_MIN_CONFIDENCE = 0.9


def starter_task_specs() -> dict[str, TaskSpec]:
    """The starter's tasks, by name."""
    return {spec.task.name: spec for spec in starter_model().manifest.tasks}


def starter_encoder_name() -> str:
    """The compact encoder's name in the starter's manifest."""
    return starter_task_specs()[TUMOR_GROUP.name].cascade.first.encoder


def embed_with_starter(reports: Sequence[LabeledReport], progress: Progress) -> Tensor:
    """Embeddings of shape (reports, EMBEDDING_WIDTH). The encoder runs only on reports that bring none of their own."""
    embeddings = np.zeros((len(reports), EMBEDDING_WIDTH), np.float32)
    for row, report in zip(embeddings, reports, strict=True):
        if report.embedding:
            row[:] = np.frombuffer(report.embedding, STORED_EMBEDDING_TYPE)
    missing = [index for index, report in enumerate(reports) if not report.embedding]
    chunks = [missing[start : start + _REPORTS_PER_CHUNK] for start in range(0, len(missing), _REPORTS_PER_CHUNK)]
    encoder = starter_model().networks.encoder(starter_encoder_name())

    def embed_chunk(chunk: list[int]) -> None:
        outputs = encoder.read([split_words(reports[index].text) for index in chunk])
        embeddings[chunk] = [output.embedding for output in outputs]

    pool = ThreadPoolExecutor(torch.get_num_threads())
    try:
        for done, _ in enumerate(pool.map(embed_chunk, chunks)):
            progress("Reading the reports", done / len(chunks))
    finally:
        pool.shutdown(cancel_futures=True)
    return torch.from_numpy(embeddings)


@torch.no_grad()
def predict_starter_groups(embeddings: Tensor) -> list[str]:
    """The tumor group for each row of `embed_with_starter`, or "" where the starter is under 90% sure."""
    logits, _ = _load_head(TUMOR_GROUP)(embeddings)
    confidences, columns = logits.softmax(1).max(1)
    groups = list(TUMOR_GROUP.classes)
    return [
        groups[column] if confidence >= _MIN_CONFIDENCE else ""
        for confidence, column in zip(confidences.tolist(), columns.tolist(), strict=True)
    ]


def load_starter_classifier(task: Task) -> TextClassifier:
    """A trainable copy of the starter's compact encoder, with one head.

    If the starter has a task of that name, the head keeps its weights, and `task`'s first classes must be the
    starter's. Weights for further classes, or for another task, are random.
    """
    model, name = starter_model(), starter_encoder_name()
    tokenize = model.networks.encoder(name).tokenize
    encoder = CompactEncoder(CompactEncoder.random_word_vectors(tokenize.tokenizer.get_vocab_size()))
    load_weights(encoder, STARTER_MODEL / model.manifest.encoders[name].file)
    classifier = TextClassifier(encoder, tokenize, [task])
    classifier.heads[task.name].load_state_dict(_load_head(task).state_dict())
    return classifier


def _load_head(task: Task) -> GatedAttentionHead:
    head = GatedAttentionHead(len(task.classes))
    if spec := starter_task_specs().get(task.name):
        starter_head = GatedAttentionHead(len(spec.task.classes))
        load_weights(starter_head, STARTER_MODEL / spec.cascade.first.file)
        for name, weight in head.state_dict().items():
            learned = starter_head.state_dict()[name]
            weight[: len(learned)] = learned
    return head
