"""Training examples as batches of tensors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from regdesk.domain.task import Task
from regdesk.inference.runtime import Ints
from regdesk.inference.tokens import Tokens, WordTokenizer, padded, padded_width
from regdesk.training.data.example import FOCUS_CHANNELS, Example
from regdesk.training.data.targets import target_mask

_MAX_REPORTS = 256  # However short they are, so that an epoch has enough steps.


@dataclass(frozen=True)
class Batch:
    """Examples of like length. It holds arrays, which pass between processes more cheaply than tensors."""

    ids: Ints  # Shape (reports, tokens).
    marks: NDArray[np.uint8]  # Shape (reports, tokens): the mark of each token's word, as in `Example.marks`.
    targets: dict[str, NDArray[np.bool_]]  # By task name, its `target_mask`.

    @classmethod
    def of(cls, examples: Sequence[Example], tokenized: Sequence[Tokens], ids: Ints, tasks: Sequence[Task]) -> Self:
        """`ids` are those of `tokenized`, padded."""
        marks = np.zeros(ids.shape, np.uint8)
        for row, example, tokens in zip(marks, examples, tokenized, strict=True):
            token_marks = np.frombuffer(example.marks, np.uint8).repeat(tokens.word_lengths)
            row[: len(token_marks)] = token_marks
        allowed = {task.name: [example.allowed_classes(task.name) for example in examples] for task in tasks}
        return cls(ids, marks, {task.name: target_mask(task, allowed[task.name]).numpy() for task in tasks})

    def evidence(self, device: torch.device) -> Tensor:
        """Which tokens belong to marked words: Boolean, of shape (reports, FOCUS_CHANNELS, tokens)."""
        channel_bits = 1 << torch.arange(FOCUS_CHANNELS, dtype=torch.uint8, device=device)
        return (to_device(self.marks, device).unsqueeze(1) & channel_bits.unsqueeze(1)).bool()


def to_device(array: NDArray[np.generic], device: torch.device) -> Tensor:
    return torch.from_numpy(array).to(device, non_blocking=True)


def make_batches(
    examples: Sequence[Example], tokenize: WordTokenizer, tasks: Sequence[Task], max_tokens: int
) -> list[Batch]:
    """Batches of at most `max_tokens`, padding included, unless one is a single report. The longest come first."""
    tokenized = tokenize.many([example.words for example in examples])
    return [
        Batch.of([examples[row] for row in rows], [tokenized[row] for row in rows], ids, tasks)
        for rows, ids in padded_batches(tokenized, max_tokens)
    ]


def padded_batches(tokenized: Sequence[Tokens], max_tokens: int) -> Iterator[tuple[list[int], Ints]]:
    """For each batch, its indices into `tokenized`, and their ids with shape (reports, tokens).

    The batches have few distinct shapes, because torch builds and caches kernels for each.
    """
    order = sorted(range(len(tokenized)), key=lambda row: -len(tokenized[row].ids))
    start = 0
    while start < len(order):
        width = padded_width(len(tokenized[order[start]].ids), widths_per_doubling=4)
        count = min(max(max_tokens // width, 1), _MAX_REPORTS)
        rows = order[start : start + count]
        yield rows, padded([tokenized[row].ids for row in rows], width)
        start += count
