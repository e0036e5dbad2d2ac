"""A tokenizer, an encoder and its heads as one module, which learns from labelled examples."""

import random
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from regdesk.domain.progress import Monitor
from regdesk.domain.task import Task
from regdesk.inference.tokens import WordTokenizer
from regdesk.training.data.batches import Batch, make_batches, padded_batches, to_device
from regdesk.training.data.example import Example
from regdesk.training.networks.abmil import GatedAttentionHead
from regdesk.training.networks.encoders import EMBEDDING_WIDTH
from regdesk.training.networks.loop import NO_MONITOR, fit_network
from regdesk.training.networks.optimization import BATCH_TOKENS, Hyperparameters, autocast, noisy_label_loss

EpochSampler = Callable[[], Sequence[Example]]  # Gives the examples of one more epoch each time that it is called.
_EVIDENCE_LOSS_WEIGHT = 0.2


class TextClassifier(nn.Module):
    """An encoder with its tokenizer, and a new head for each of `tasks`. `width` is that of the encoder's embedding."""

    def __init__(
        self, encoder: nn.Module, tokenize: WordTokenizer, tasks: Sequence[Task], width: int = EMBEDDING_WIDTH
    ) -> None:
        super().__init__()
        self.encoder, self.tokenize, self.tasks = encoder, tokenize, tasks
        self.heads = {task.name: GatedAttentionHead(len(task.classes), width) for task in tasks}
        # Makes the heads' weights parameters of this module. Checkpoints hold this name, so it must stay.
        self._registered_heads = nn.ModuleDict(self.heads)

    def fit(
        self,
        draw_epoch: EpochSampler,
        hyperparameters: Hyperparameters,
        rng: random.Random,
        monitor: Monitor = NO_MONITOR,
    ) -> None:
        """Trains the encoder and the heads' classifiers, and leaves the module in evaluation mode.

        Each example is a bag of one, so the heads' attention does not learn: `abmil.fit_head` trains that.
        `rng` shuffles the batches, and `monitor` gets the progress and each epoch's mean loss.
        """

        def draw_epochs(numbers: range) -> Iterator[list[Batch]]:
            for _ in numbers:
                batches = make_batches(draw_epoch(), self.tokenize, self.tasks, hyperparameters.batch_tokens)
                yield rng.sample(batches, len(batches))

        fit_network(self, self.loss, draw_epochs, hyperparameters, monitor)

    def loss(self, batch: Batch) -> Tensor:
        """Runs the encoder on a batch, and gives the `loss_of_outputs`."""
        return self.loss_of_outputs(batch, *self.encode_ids(to_device(batch.ids, next(self.parameters()).device)))

    def loss_of_outputs(self, batch: Batch, embeddings: Tensor, focuses: Tensor) -> Tensor:
        """Summed over the batch: each task's loss, and one that draws each focus channel to its marked words."""
        evidence = batch.evidence(focuses.device)
        focus_on_evidence = (focuses * evidence).sum(-1)
        loss = -_EVIDENCE_LOSS_WEIGHT * ((focus_on_evidence + 0.01).log() * evidence.any(-1)).sum()
        for name, head in self.heads.items():
            loss = loss + noisy_label_loss(head.classifier(embeddings), to_device(batch.targets[name], focuses.device))
        return loss

    def encode_ids(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """From padded ids to embeddings (reports, width) and focus (reports, FOCUS_CHANNELS, tokens), in float32."""
        with autocast(ids.device.type):
            embeddings, focuses = self.encoder(ids)
        return embeddings.float(), focuses.float()

    @torch.no_grad()
    def embed(self, examples: Sequence[Example]) -> Tensor:
        """The embeddings, of shape (examples, width), with no gradient. The module must be on the CPU."""
        self.eval()
        rows, embeddings = [], []
        for batch_rows, ids in padded_batches(
            self.tokenize.many([example.words for example in examples]), BATCH_TOKENS
        ):
            rows += batch_rows
            embeddings.append(self.encode_ids(torch.from_numpy(ids))[0])
        return torch.cat(embeddings)[np.argsort(rows)]
