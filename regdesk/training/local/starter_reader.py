"""The bundled starter's first reader, as the place that a registry's training starts from."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from regdesk.domain.cohort import LabeledReport
from regdesk.domain.progress import Progress
from regdesk.domain.task import TUMOR_GROUP, Task
from regdesk.inference.manifest import TaskSpec
from regdesk.inference.model import starter_model
from regdesk.paths import STARTER_MODEL
from regdesk.training.fitting import Reader
from regdesk.training.networks import EMBEDDING_WIDTH, CompactEncoder, GatedAttentionHead
from regdesk.training.onnx_export import load_weights

_CHUNK = 64
_SURE = 0.9


class Starter:
    def __init__(self) -> None:
        self.model = starter_model()
        self.specs: dict[str, TaskSpec] = {spec.task.name: spec for spec in self.model.manifest.tasks}
        self.first = self.specs[TUMOR_GROUP.name].cascade.first

    def embed(self, cases: Sequence[LabeledReport], progress: Progress) -> Tensor:
        """Reads only the reports that bring no cached embedding."""
        embeddings = np.zeros((len(cases), EMBEDDING_WIDTH), np.float32)
        for row, case in zip(embeddings, cases, strict=True):
            if case.embedding:
                row[:] = np.frombuffer(case.embedding, "<f2")
        missing = [at for at, case in enumerate(cases) if not case.embedding]
        chunks = [missing[start : start + _CHUNK] for start in range(0, len(missing), _CHUNK)]
        encoder = self.model.encoder(self.first.encoder)

        def read(chunk: list[int]) -> None:
            embeddings[chunk] = [each.embedding for each in encoder.read([cases[at].text.split() for at in chunk])]

        pool = ThreadPoolExecutor(torch.get_num_threads())
        try:
            for done, _ in enumerate(pool.map(read, chunks)):
                progress("Reading the reports", done / len(chunks))
        finally:
            pool.shutdown(cancel_futures=True)
        return torch.from_numpy(embeddings)

    @torch.no_grad()
    def groups(self, embeddings: Tensor) -> list[str]:
        """Each report's tumor group, or "" where the starter is unsure."""
        confidences, best = self.head(TUMOR_GROUP)(embeddings)[0].softmax(1).max(1)
        codes = list(TUMOR_GROUP.classes)
        return [
            codes[at] if sure >= _SURE else "" for sure, at in zip(confidences.tolist(), best.tolist(), strict=True)
        ]

    def head(self, task: Task) -> GatedAttentionHead:
        """It keeps what the starter knows of `task`, whose first classes must be the starter's."""
        head = GatedAttentionHead(len(task.classes))
        if spec := self.specs.get(task.name):
            known = GatedAttentionHead(len(spec.task.classes))
            load_weights(known, STARTER_MODEL / spec.cascade.first.file)
            for name, weight in head.state_dict().items():
                learned = known.state_dict()[name]
                weight[: len(learned)] = learned
        return head

    def reader(self, task: Task) -> Reader:
        tokenize = self.model.encoder(self.first.encoder).tokenize
        encoder = CompactEncoder(CompactEncoder.random_word_vectors(tokenize.tokenizer.get_vocab_size()))
        load_weights(encoder, STARTER_MODEL / self.model.manifest.encoders[self.first.encoder].file)
        reader = Reader(encoder, tokenize, [task])
        reader.heads[task.name].load_state_dict(self.head(task).state_dict())
        return reader
