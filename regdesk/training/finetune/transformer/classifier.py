"""A classifier that reads whole reports with a Hugging Face encoder, one segment at a time."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from regdesk.domain.task import Task
from regdesk.inference.encoder import TOKENS_AT_ONCE
from regdesk.inference.runtime import Ints
from regdesk.inference.tokens import PADDING, Tokens, WordTokenizer, batches_of_like_length, padded
from regdesk.services.training.config import TrainingConfig
from regdesk.training.data.batches import Batch
from regdesk.training.data.example import FOCUS_CHANNELS, Example
from regdesk.training.finetune.transformer.activation_cache import ActivationCache
from regdesk.training.finetune.transformer.backbone import Backbone, load_backbone
from regdesk.training.finetune.transformer.device import DeviceSettings, configure_device
from regdesk.training.networks.classifier import TextClassifier
from regdesk.training.networks.encoders import EMBEDDING_WIDTH, MASKED_SCORE, FocusPooling

_BACKBONE_KEY = "body"  # What checkpoints call the backbone, so it must stay.
BACKBONE_PREFIX = f"encoder.{_BACKBONE_KEY}."  # Starts the name of each of the backbone's parameters.


class TokenizedExample(NamedTuple):
    example: Example  # Only its marks and labels are used, so its words may have been dropped.
    tokens: Tokens


class ReportPooling(nn.Module):
    """Turns the token states of all a report's segments into an embedding and a focus.

    With `use_cls`, the embedding is the first [CLS] state, as in Ruocco et al., and the focus serves only as evidence.
    """

    def __init__(self, width: int, use_cls: bool) -> None:
        super().__init__()
        self.use_cls = use_cls
        # Checkpoints hold this name, so it must stay.
        self.pool = nn.Linear(width, FOCUS_CHANNELS) if use_cls else FocusPooling(width)

    def forward(self, states: Tensor, mask: Tensor, cls_states: Tensor) -> tuple[Tensor, Tensor]:
        """Takes `states` (reports, tokens, width), `mask` (reports, tokens) and `cls_states` (reports, width).

        Returns the embeddings (reports, width or EMBEDDING_WIDTH) and the focus (reports, FOCUS_CHANNELS, tokens).
        """
        if self.use_cls:
            scores = self.pool(states.detach()).masked_fill(~mask.unsqueeze(-1), MASKED_SCORE)
            return cls_states.clone(), scores.transpose(1, 2).softmax(-1)
        embeddings, focus = self.pool(states, mask)
        return embeddings, focus


class TransformerClassifier(TextClassifier):
    """A backbone, pooling and one task's head. `load_transformer_classifier` makes it.

    The backbone and the pooling are on the device. The head stays on the CPU, where weak supervision trains it.
    With `first_segment_only`, the embedding is the [CLS] state of a report's first segment.
    """

    def __init__(
        self,
        backbone: Backbone,
        tokenize: WordTokenizer,
        task: Task,
        settings: DeviceSettings,
        first_segment_only: bool,
    ) -> None:
        encoder = nn.ModuleDict({_BACKBONE_KEY: backbone, "pooling": ReportPooling(backbone.width, first_segment_only)})
        width = backbone.width if first_segment_only else EMBEDDING_WIDTH
        super().__init__(encoder, tokenize, [task], width)
        self.task, self.settings, self.width = task, settings, width
        self.max_tokens = backbone.content_tokens if first_segment_only else TOKENS_AT_ONCE
        self.activation_cache: ActivationCache | None = None  # Set only while training.

    @property
    def backbone(self) -> Backbone:
        return cast(Backbone, self.encoder.get_submodule(_BACKBONE_KEY))

    @property
    def pooling(self) -> ReportPooling:
        return cast(ReportPooling, self.encoder.pooling)

    def trainable_parameters(self) -> dict[str, Tensor]:
        """By name, the weights that fine-tuning changes. The head's attention is trained apart, on bags."""
        return {
            name: weight
            for name, weight in self.named_parameters()
            if weight.requires_grad and (name.startswith("encoder.") or ".classifier." in name)
        }

    def truncated_tokens(self, words: Sequence[str]) -> Tokens:
        """A report's tokens, up to `max_tokens`."""
        tokens = self.tokenize(words)
        return Tokens(tokens.ids[: self.max_tokens].copy(), np.minimum(tokens.word_ends, self.max_tokens))

    def accumulate_gradients(self, examples: Sequence[TokenizedExample], loss_scale: float) -> float:
        """Adds the gradient of `loss_scale` times the examples' summed loss, and returns that sum, unscaled."""
        self.train()
        total_loss = 0.0
        for batch in self._batch_reports([tokens for _, tokens in examples]):
            labeled, tokenized = zip(*(examples[row] for row in batch), strict=True)
            ids = padded([tokens.ids for tokens in tokenized], 1)
            loss = self.loss_of_outputs(Batch.of(labeled, tokenized, ids, self.tasks), *self._encode_batch(tokenized))
            (loss * loss_scale).backward()
            total_loss += loss.item()
        return total_loss

    @torch.no_grad()
    def embed_tokens(self, reports: Sequence[Tokens]) -> Tensor:
        """The embeddings, of shape (reports, width), on the CPU."""

        def embed_all() -> Tensor:
            embeddings = torch.empty(len(reports), self.width)
            for batch in self._batch_reports(reports):
                embeddings[batch], _ = self._encode_batch([reports[row] for row in batch])
            return embeddings

        self.eval()
        return self.settings.retry_on_out_of_memory(embed_all)

    def _batch_reports(self, reports: Sequence[Tokens]) -> list[list[int]]:
        return list(batches_of_like_length([len(tokens.ids) for tokens in reports], self.settings.batch_tokens))

    def _encode_batch(self, batch: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        report_ids = [tokens.ids[: self.max_tokens] for tokens in batch]
        segments_by_report = list(map(self.backbone.segments, report_ids))
        states, starts = self._run_backbone([segment for segments in segments_by_report for segment in segments])
        mask = padded(report_ids, 1) != PADDING
        # For each report, the rows of `states` that hold its first [CLS] and then its own tokens.
        state_rows = np.zeros((len(batch), 1 + mask.shape[1]), np.int64)
        for rows, report_mask, segments in zip(state_rows, mask, segments_by_report, strict=True):
            report_starts, starts = starts[: len(segments)], starts[len(segments) :]
            rows[0] = report_starts[0]
            rows[1:][report_mask] = np.concatenate(
                [start + np.arange(1, len(segment) - 1) for start, segment in zip(report_starts, segments, strict=True)]
            )
        device = self.settings.device
        # As indexing, but with a backward pass that is fast and repeatable where rows repeat.
        by_report = nn.functional.embedding(torch.from_numpy(state_rows).to(device), states)
        embeddings, focuses = self.pooling(by_report[:, 1:], torch.from_numpy(mask).to(device), by_report[:, 0])
        return embeddings.cpu(), focuses.cpu()

    def _run_backbone(self, segments: Sequence[Ints]) -> tuple[Tensor, Ints]:
        """All the segments' hidden states, of shape (padded tokens, width), and the row where each segment starts."""
        # One report may be longer than a batch. Its segments are then run again in the backward pass, batch by batch.
        token_count = sum(len(segment) - 2 for segment in segments)
        recompute = torch.is_grad_enabled() and token_count > self.settings.batch_tokens
        is_cached = np.array([segment in (self.activation_cache or ()) for segment in segments])
        outputs, starts, offset = [], np.zeros(len(segments), np.int64), 0
        for cache, indices in ((self.activation_cache, np.flatnonzero(is_cached)), (None, np.flatnonzero(~is_cached))):
            for batch in self.settings.batches([len(segments[index]) for index in indices.tolist()]):
                batch_segments = [segments[index] for index in indices[batch].tolist()]
                inputs = *self.backbone.collate(batch_segments), cache.batch(batch_segments) if cache else None
                with self.settings.autocast():
                    if recompute:
                        states = checkpoint(self.backbone, *inputs, use_reentrant=False)
                    else:
                        states = self.backbone(*inputs)
                starts[indices[batch]] = offset + np.arange(len(batch)) * states.shape[1]
                outputs.append(states.flatten(0, 1).float())
                offset += len(outputs[-1])
        return torch.cat(outputs), starts


def load_transformer_classifier(config: TrainingConfig, task: Task, device: torch.device) -> TransformerClassifier:
    """Loads `config.encoder` onto `device`, with new pooling and a new head for `task`."""
    backbone, tokenize = load_backbone(config)
    settings = configure_device(device, backbone, config.tuning)
    classifier = TransformerClassifier(backbone, tokenize, task, settings, config.tuning.first_512)
    settings.retry_on_out_of_memory(lambda: classifier.encoder.to(device))
    return classifier
