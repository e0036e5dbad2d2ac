"""Trains an encoder on labelled reports."""

import logging
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from regdesk.domain.progress import Monitor
from regdesk.domain.task import Task
from regdesk.inference.encoder import EncoderOutput, focus_by_word
from regdesk.inference.tokens import Tokens, WordTokenizer, batches_of_like_length, padded
from regdesk.training.example import FOCUS_CHANNELS, Example
from regdesk.training.heads import allowed_classes, mixed_precision, noisy_label_loss
from regdesk.training.networks import EMBEDDING_WIDTH, GatedAttentionHead

log = logging.getLogger(__name__)

_BATCH_TOKENS = 2048
_EVIDENCE_WEIGHT = 0.2
MOST_GRADIENT = 2.0
_UNWATCHED = Monitor()
# Learning rates, relative to the schedule's. Word vectors move fast, since most words are rare; the rest of a
# pretrained body moves slowly, so as to keep what it knows.
_PACES = {".words.": 5.0, ".whole_words.": 30.0, ".word_embeddings.": 1.0, ".body.": 0.2}


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    reports_per_step: int = 48
    weight_decay: float = 0.05
    batch_tokens: int = _BATCH_TOKENS

    def scaled(self, effort: float) -> Self:
        return replace(self, epochs=math.ceil(self.epochs * effort))

    def rate(self, done: float) -> float:
        return self.learning_rate * min(done / 0.05 + 0.01, (1 - done) / 0.7, 1)

    def optimizer(self, groups: list[dict[str, Any]]) -> torch.optim.AdamW:
        return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=self.weight_decay, fused=True)


class Reader(nn.Module):
    """An encoder with its tokenizer and a head per task."""

    def __init__(
        self, encoder: nn.Module, tokenize: WordTokenizer, tasks: Sequence[Task], width: int = EMBEDDING_WIDTH
    ) -> None:
        super().__init__()
        self.encoder, self.tokenize, self.tasks = encoder, tokenize, tasks
        self.heads = {task.name: GatedAttentionHead(len(task.classes), width) for task in tasks}
        self._registered_heads = nn.ModuleDict(self.heads)

    def fit(
        self,
        draw_epoch: Callable[[], Sequence[Example]],
        schedule: Schedule,
        rng: random.Random,
        monitor: Monitor = _UNWATCHED,
    ) -> None:
        """Trains everything but the heads' attention, with each report as a bag of one."""
        learning = dict(self.named_parameters())
        paces = [_pace(name) for name in learning]
        optimizer = schedule.optimizer([{"params": [weight]} for weight in learning.values()])
        for epoch in range(schedule.epochs):
            examples = draw_epoch()
            tokens = [self.tokenize(example.words) for example in examples]
            batches = list(_batches(tokens, schedule.batch_tokens))
            rng.shuffle(batches)
            self.train()
            waiting, total = 0, 0.0
            for number, batch in enumerate(batches):
                loss = self._loss([examples[row] for row in batch], [tokens[row] for row in batch])
                (loss / schedule.reports_per_step).backward()
                waiting, total = waiting + len(batch), total + loss.item()
                if waiting >= schedule.reports_per_step:
                    done = (epoch + number / len(batches)) / schedule.epochs
                    for group, pace in zip(optimizer.param_groups, paces, strict=True):
                        group["lr"] = pace * schedule.rate(done)
                    nn.utils.clip_grad_norm_(learning.values(), MOST_GRADIENT)
                    optimizer.step()
                    optimizer.zero_grad()
                    waiting = 0
                    monitor.progress("Learning", done)
            monitor.measured("Training loss", epoch + 1, total / len(examples))
            log.info("Epoch %d of %d: loss %.3f", epoch + 1, schedule.epochs, total / len(examples))
        self.eval()

    @torch.no_grad()
    def read(self, examples: Sequence[Example]) -> list[EncoderOutput]:
        self.eval()
        tokens = [self.tokenize(example.words) for example in examples]
        readings = {}
        for batch in _batches(tokens):
            embeddings, focuses = self._encode([tokens[row] for row in batch])
            for row, embedding, focus in zip(batch, embeddings.numpy(), focuses.numpy(), strict=True):
                readings[row] = EncoderOutput(embedding, focus_by_word(focus, tokens[row]))
        return [readings[row] for row in range(len(tokens))]

    def embed(self, examples: Sequence[Example]) -> Tensor:
        return torch.from_numpy(np.stack([reading.embedding for reading in self.read(examples)]))

    def _encode(self, tokens: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        ids = torch.from_numpy(padded([each.ids for each in tokens], _rounding(max(len(each.ids) for each in tokens))))
        with mixed_precision():
            embeddings, focuses = self.encoder(ids)
        return embeddings.float(), focuses.float()

    def _loss(self, examples: Sequence[Example], tokens: Sequence[Tokens]) -> Tensor:
        embeddings, focuses = self._encode(tokens)
        marks = np.zeros((len(examples), focuses.shape[2]), np.uint8)
        for row, example, each in zip(marks, examples, tokens, strict=True):
            token_marks = np.frombuffer(example.marks, np.uint8).repeat(each.word_lengths)
            row[: len(token_marks)] = token_marks
        evidence = torch.from_numpy(marks[:, None] >> np.arange(FOCUS_CHANNELS, dtype=np.uint8)[:, None] & 1).bool()
        on_evidence = (focuses * evidence).sum(-1)[evidence.any(-1)]
        loss = -_EVIDENCE_WEIGHT * (on_evidence + 0.01).log().sum()
        for task in self.tasks:
            targets = allowed_classes(task, [example.allowed(task.name) for example in examples])
            loss = loss + noisy_label_loss(self.heads[task.name].classifier(embeddings), targets)
        return loss


def _pace(weight_name: str) -> float:
    return next((pace for part, pace in _PACES.items() if part in weight_name), 1.0)


def _rounding(length: int) -> int:
    """Few distinct batch shapes, because torch builds and caches a kernel for each."""
    return max(8, 1 << max(length.bit_length() - 3, 0))


def _batches(tokens: Sequence[Tokens], budget: int = _BATCH_TOKENS) -> Iterator[list[int]]:
    lengths = [len(each.ids) for each in tokens]
    return batches_of_like_length([-(-n // _rounding(n)) * _rounding(n) for n in lengths], budget)
