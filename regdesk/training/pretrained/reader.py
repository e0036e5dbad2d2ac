"""Reads whole reports with a Hugging Face encoder, one segment of its context at a time."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from regdesk.domain.task import Task
from regdesk.inference.encoder import TOKENS_AT_ONCE
from regdesk.inference.runtime import Ints
from regdesk.inference.tokens import PADDING, Tokens, batches_of_like_length, padded
from regdesk.services.training.config import TrainingConfig
from regdesk.training.example import FOCUS_CHANNELS, Example
from regdesk.training.fitting import Reader
from regdesk.training.networks import EMBEDDING_WIDTH, FocusPooling
from regdesk.training.pretrained.body import Body, open_body
from regdesk.training.pretrained.machine import Machine
from regdesk.training.pretrained.stash import Stash

Lesson = tuple[Example, Tokens]


class Pooling(nn.Module):
    """Pools all of a report's tokens or, as the paper does, takes the opening one, with a focus only for evidence."""

    def __init__(self, width: int, by_opening: bool) -> None:
        super().__init__()
        self.by_opening = by_opening
        self.pool = nn.Linear(width, FOCUS_CHANNELS) if by_opening else FocusPooling(width)

    def forward(self, states: Tensor, present: Tensor, opening: Tensor) -> tuple[Tensor, Tensor]:
        if self.by_opening:
            scores = self.pool(states.detach()).masked_fill(~present.unsqueeze(-1), -1e4)
            return opening.clone(), scores.transpose(1, 2).softmax(-1)
        embeddings, focus = self.pool(states, present)
        return embeddings, focus


class SegmentReader(Reader):
    """Its encoder is on the machine's device. Its head stays on the CPU, with all that the methods do to it."""

    def __init__(self, config: TrainingConfig, task: Task, device: torch.device) -> None:
        body, tokenize = open_body(config)
        first_only = config.tuning.first_512
        encoder = nn.ModuleDict({"body": body, "pooling": Pooling(body.width, first_only)})
        super().__init__(encoder, tokenize, [task], body.width if first_only else EMBEDDING_WIDTH)
        self.most_tokens = body.longest if first_only else TOKENS_AT_ONCE
        self.machine = Machine(device, body, config.tuning)
        self.stash: Stash | None = None
        self.machine.within_memory(lambda: encoder.to(device))

    @property
    def body(self) -> Body:
        return cast(Body, self.encoder.body)

    @property
    def pooling(self) -> Pooling:
        return cast(Pooling, self.encoder.pooling)

    def learning(self) -> dict[str, Tensor]:
        """The head's attention is taught apart, over bags."""
        wanted = ((name, weight) for name, weight in self.named_parameters() if weight.requires_grad)
        return {name: weight for name, weight in wanted if name.startswith("encoder.") or ".classifier." in name}

    def tokens(self, words: Sequence[str]) -> Tokens:
        whole = self.tokenize(words)
        return Tokens(whole.ids[: self.most_tokens].copy(), np.minimum(whole.word_ends, self.most_tokens))

    def learn(self, lessons: Sequence[Lesson], scale: float) -> float:
        """Adds the gradient of `scale` times their summed loss. Returns that sum."""
        self.train()
        total = 0.0
        for batch in self._batches([tokens for _, tokens in lessons]):
            loss = self._loss([lessons[at][0] for at in batch], [lessons[at][1] for at in batch])
            (loss * scale).backward()
            total += loss.item()
        return total

    @torch.no_grad()
    def embeddings(self, reports: Sequence[Tokens]) -> Tensor:
        def read() -> Tensor:
            embeddings = torch.empty(len(reports), self.heads[self.tasks[0].name].classifier.in_features)
            for batch in self._batches(reports):
                embeddings[batch] = self._encode([reports[at] for at in batch])[0]
            return embeddings

        self.eval()
        return self.machine.within_memory(read)

    def _batches(self, reports: Sequence[Tokens]) -> list[list[int]]:
        return list(batches_of_like_length([len(each.ids) for each in reports], self.machine.batch_tokens))

    def _encode(self, tokens: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        body, device = self.body, self.machine.device
        reports = [each.ids[: self.most_tokens] for each in tokens]
        cut = list(map(body.segments, reports))
        states, starts = self._states([segment for report in cut for segment in report])
        present = padded(reports, 1) != PADDING
        # The rows of `states` for each report's opening token, and then for its own tokens.
        rows = np.zeros((len(tokens), 1 + present.shape[1]), np.int64)
        for row, kept, report in zip(rows, present, cut, strict=True):
            own, starts = starts[: len(report)], starts[len(report) :]
            inner = [np.arange(start + 1, start + len(each) - 1) for start, each in zip(own, report, strict=True)]
            row[0], row[1:][kept] = own[0], np.concatenate(inner)
        # As indexing, but with a backward pass that is fast and repeatable where rows repeat.
        laid_out = nn.functional.embedding(torch.from_numpy(rows).to(device), states)
        embeddings, focuses = self.pooling(laid_out[:, 1:], torch.from_numpy(present).to(device), laid_out[:, 0])
        return embeddings.cpu(), focuses.cpu()

    def _states(self, segments: Sequence[Ints]) -> tuple[Tensor, Ints]:
        """Every token's state, end to end, and where each segment starts."""
        # One report may be longer than a batch. Its segments are then run again in the backward pass, batch by batch.
        too_long = torch.is_grad_enabled() and sum(len(each) - 2 for each in segments) > self.machine.batch_tokens
        stashed = np.array([self.stash is not None and segment in self.stash for segment in segments])
        parts, starts, offset = [], np.zeros(len(segments), np.int64), 0
        for stash, kind in ((self.stash, np.flatnonzero(stashed)), (None, np.flatnonzero(~stashed))):
            for batch in self.machine.batches([len(segments[at]) for at in kind.tolist()]):
                chosen = [segments[at] for at in kind[batch].tolist()]
                given = *self.body.framed(chosen), stash.batch(chosen) if stash else None
                with self.machine.autocast():
                    states = checkpoint(self.body, *given, use_reentrant=False) if too_long else self.body(*given)
                starts[kind[batch]] = offset + np.arange(len(batch)) * states.shape[1]
                parts.append(states.flatten(0, 1).float())
                offset += len(parts[-1])
        return torch.cat(parts), starts
