"""A tokenizer, an encoder and its heads as one module, with the loop that trains them on labelled examples."""

import logging
import random
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from regdesk.domain.progress import Monitor
from regdesk.domain.task import Task
from regdesk.inference.encoder import EncoderOutput, focus_by_word
from regdesk.inference.tokens import Tokens, WordTokenizer, batches_of_like_length, padded
from regdesk.training.data.example import FOCUS_CHANNELS, Example
from regdesk.training.data.targets import target_mask
from regdesk.training.networks.abmil import GatedAttentionHead
from regdesk.training.networks.encoders import EMBEDDING_WIDTH
from regdesk.training.networks.optimization import (
    BATCH_TOKENS,
    MAX_GRADIENT_NORM,
    Hyperparameters,
    cpu_autocast,
    noisy_label_loss,
)

log = logging.getLogger(__name__)

EpochSampler = Callable[[], Sequence[Example]]  # Gives the examples of one more epoch each time that it is called.
TRAINING_LOSS = "Training loss"  # The name of a series in the live plot.
_EVIDENCE_LOSS_WEIGHT = 0.2
_NO_MONITOR = Monitor()
# Factors on the learning rate, by part of a weight's name. The first match counts. Word vectors move fast, since most
# words are rare. The rest of a pretrained backbone moves slowly, so as to keep what it knows.
_LEARNING_RATE_FACTORS = {".words.": 5.0, ".whole_words.": 30.0, ".word_embeddings.": 1.0, ".backbone.": 0.2}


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
        monitor: Monitor = _NO_MONITOR,
    ) -> None:
        """Trains the encoder and the heads' classifiers on a CPU, and leaves the module in evaluation mode.

        Each example is a bag of one, so the heads' attention does not learn: `abmil.fit_head` trains that.
        `rng` shuffles the batches, and `monitor` gets the progress and each epoch's mean loss.
        """
        weights = dict(self.named_parameters())
        factors = [_learning_rate_factor(name) for name in weights]
        optimizer = hyperparameters.create_optimizer([{"params": [weight]} for weight in weights.values()])
        for epoch in range(hyperparameters.epochs):
            examples = draw_epoch()
            tokens = [self.tokenize(example.words) for example in examples]
            batches = list(_batch_by_length(tokens, hyperparameters.batch_tokens))
            rng.shuffle(batches)
            self.train()
            accumulated_reports, total_loss = 0, 0.0
            for number, batch in enumerate(batches):
                loss = self._loss([examples[row] for row in batch], [tokens[row] for row in batch])
                (loss / hyperparameters.reports_per_step).backward()
                accumulated_reports += len(batch)
                total_loss += loss.item()
                if accumulated_reports >= hyperparameters.reports_per_step:
                    fraction_done = (epoch + number / len(batches)) / hyperparameters.epochs
                    for group, factor in zip(optimizer.param_groups, factors, strict=True):
                        group["lr"] = factor * hyperparameters.learning_rate_at(fraction_done)
                    nn.utils.clip_grad_norm_(weights.values(), MAX_GRADIENT_NORM)
                    optimizer.step()
                    optimizer.zero_grad()
                    accumulated_reports = 0
                    monitor.progress("Learning", fraction_done)
            monitor.measured(TRAINING_LOSS, epoch + 1, total_loss / len(examples))
            log.info("Epoch %d of %d: loss %.3f", epoch + 1, hyperparameters.epochs, total_loss / len(examples))
        self.eval()

    @torch.no_grad()
    def encode(self, examples: Sequence[Example]) -> list[EncoderOutput]:
        """For each example, its embedding (width,) and its focus by word (FOCUS_CHANNELS, words)."""
        self.eval()
        tokens = [self.tokenize(example.words) for example in examples]
        outputs = {}
        for batch in _batch_by_length(tokens, BATCH_TOKENS):
            embeddings, focuses = self._encode_batch([tokens[row] for row in batch])
            for row, embedding, focus in zip(batch, embeddings.numpy(), focuses.numpy(), strict=True):
                outputs[row] = EncoderOutput(embedding, focus_by_word(focus, tokens[row]))
        return [outputs[row] for row in range(len(tokens))]

    def embed(self, examples: Sequence[Example]) -> Tensor:
        """The embeddings, of shape (examples, width), with no gradient."""
        return torch.from_numpy(np.stack([output.embedding for output in self.encode(examples)]))

    def _encode_batch(self, batch: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """Embeddings (reports, width) and focus (reports, FOCUS_CHANNELS, padded tokens), in float32 on the CPU."""
        longest = max(len(tokens.ids) for tokens in batch)
        ids = torch.from_numpy(padded([tokens.ids for tokens in batch], _padding_multiple(longest)))
        with cpu_autocast():
            embeddings, focuses = self.encoder(ids)
        return embeddings.float(), focuses.float()

    def _loss(self, examples: Sequence[Example], batch: Sequence[Tokens]) -> Tensor:
        """Summed over the batch: each task's loss, and one that draws each focus channel to its marked words."""
        embeddings, focuses = self._encode_batch(batch)
        evidence = _evidence_mask(examples, batch, focuses.shape[2])
        focus_on_evidence = (focuses * evidence).sum(-1)[evidence.any(-1)]
        loss = -_EVIDENCE_LOSS_WEIGHT * (focus_on_evidence + 0.01).log().sum()
        for task in self.tasks:
            targets = target_mask(task, [example.allowed_classes(task.name) for example in examples])
            loss = loss + noisy_label_loss(self.heads[task.name].classifier(embeddings), targets)
        return loss


def _evidence_mask(examples: Sequence[Example], batch: Sequence[Tokens], padded_length: int) -> Tensor:
    """Which tokens belong to marked words: Boolean, of shape (reports, FOCUS_CHANNELS, padded_length)."""
    marks = np.zeros((len(examples), padded_length), np.uint8)
    for row, example, tokens in zip(marks, examples, batch, strict=True):
        token_marks = np.frombuffer(example.marks, np.uint8).repeat(tokens.word_lengths)
        row[: len(token_marks)] = token_marks
    channel_bits = 1 << np.arange(FOCUS_CHANNELS, dtype=np.uint8)
    return torch.from_numpy(marks[:, None, :] & channel_bits[:, None]).bool()


def _learning_rate_factor(weight_name: str) -> float:
    return next((factor for part, factor in _LEARNING_RATE_FACTORS.items() if part in weight_name), 1.0)


def _padding_multiple(length: int) -> int:
    """Pads by under a quarter, to few distinct batch shapes, because torch builds and caches a kernel for each."""
    return max(8, 1 << max(length.bit_length() - 3, 0))


def _batch_by_length(reports: Sequence[Tokens], max_tokens: int) -> Iterator[list[int]]:
    """Batches of indices into `reports`, each of at most `max_tokens` once padded, unless it is a single report."""
    lengths = [len(tokens.ids) for tokens in reports]
    return batches_of_like_length([length + -length % _padding_multiple(length) for length in lengths], max_tokens)
