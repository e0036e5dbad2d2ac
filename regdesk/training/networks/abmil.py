"""Attention-based multiple-instance learning (ABMIL): the head, and how it learns from one label for each bag."""

import math
from collections.abc import Sequence
from itertools import islice

import torch
from torch import Tensor, nn

from regdesk.domain.task import Task
from regdesk.training.data.bags import Bag
from regdesk.training.data.targets import target_mask
from regdesk.training.networks.encoders import EMBEDDING_WIDTH
from regdesk.training.networks.optimization import autocast, noisy_label_loss

_BAGS_PER_STEP, _EPOCHS = 256, 4
_MIN_STEPS = 250
_MAX_STEPS, _EXTRA_STEPS_PER_CLASS = 450, 5
_LEARNING_RATE = 3e-3
# A penalty on the classifier's squared distance from where it started. Without it, a few reports, or one wrong code,
# can undo what a trained head knows.
_DRIFT_PENALTY = 0.02


class GatedAttentionHead(nn.Module):
    """A linear classifier for one task, with gated attention that weighs the reports of a bag.

    A bag's logits are the attention-weighted mean of its reports' logits, so the same head classifies a single report.
    The starter's weights are read back from ONNX by the names of these attributes, so the names must stay.
    """

    def __init__(self, classes: int, width: int = EMBEDDING_WIDTH, hidden: int = 64) -> None:
        super().__init__()
        self.content, self.gate = nn.Linear(width, hidden), nn.Linear(width, hidden)
        self.score = nn.Linear(hidden, 1, bias=False)
        self.classifier = nn.Linear(width, classes)

    def forward(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """From embeddings (reports, width) to logits (reports, classes) and raw attention scores (reports,)."""
        attention = self.score(self.content(embeddings).tanh() * self.gate(embeddings).sigmoid())
        return self.classifier(embeddings), attention.squeeze(-1)


def fit_head(
    head: GatedAttentionHead, task: Task, embeddings: Tensor, bags: Sequence[Bag], attention_only: bool = False
) -> None:
    """Trains `head` in place, on fixed embeddings.

    Args:
        embeddings: Of shape (reports, width).
        bags: Each names its rows of `embeddings`. With no bags, nothing changes.
        attention_only: Leaves the classifier as it is.
    """
    if not bags:
        return
    # Bags lie end to end, since padding to the one patient with 200 reports would be most of the work.
    rows = torch.tensor([row for bag in bags for row in bag.rows])
    sizes = torch.tensor([len(bag.rows) for bag in bags])
    starts = sizes.cumsum(0) - sizes
    targets = target_mask(task, [bag.allowed_classes for bag in bags])

    steps_per_epoch = math.ceil(len(bags) / _BAGS_PER_STEP)
    epochs = max(_EPOCHS, math.ceil(_MIN_STEPS / steps_per_epoch))
    # A large registry gets fewer epochs, but never under one.
    max_steps = max(_MAX_STEPS + _EXTRA_STEPS_PER_CLASS * len(task.classes), steps_per_epoch)
    steps = min(epochs * steps_per_epoch, max_steps)
    trainable = [weight for name, weight in head.named_parameters() if not (attention_only and "classifier" in name)]
    optimizer = torch.optim.AdamW(trainable, weight_decay=0.0, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, total_steps=steps)

    initial_weight = head.classifier.weight.detach().clone()
    batches = (batch for _ in range(epochs) for batch in torch.randperm(len(bags)).split(_BAGS_PER_STEP))
    for batch in islice(batches, steps):
        bag_sizes = sizes[batch]
        bag_indices = torch.repeat_interleave(bag_sizes)  # For each report of the batch, its bag within the batch.
        starts_in_batch = bag_sizes.cumsum(0) - bag_sizes
        positions = torch.arange(len(bag_indices)) + (starts[batch] - starts_in_batch)[bag_indices]
        batch_embeddings = embeddings.index_select(0, rows[positions])
        scores = _attention_scores(head, batch_embeddings, needed=(bag_sizes > 1)[bag_indices])
        attention = softmax_by_bag(scores, bag_indices)
        weighted_logits = head.classifier(batch_embeddings) * attention[:, None]
        bag_logits = torch.zeros(len(batch), weighted_logits.shape[1]).index_add(0, bag_indices, weighted_logits)
        drift = (head.classifier.weight - initial_weight).square().sum()
        (noisy_label_loss(bag_logits, targets[batch]) / len(batch) + _DRIFT_PENALTY * drift).backward()
        optimizer.step()
        head.zero_grad()
        scheduler.step()


def softmax_by_bag(scores: Tensor, bag_indices: Tensor) -> Tensor:
    """A softmax within each bag. `bag_indices` numbers each report's bag from 0. All three have shape (reports,)."""
    zeros = torch.zeros(int(bag_indices.max()) + 1)
    maximum = zeros.scatter_reduce(0, bag_indices, scores.detach(), "amax", include_self=False)
    weights = (scores - maximum[bag_indices]).exp()
    return weights / zeros.index_add(0, bag_indices, weights)[bag_indices]


def _attention_scores(head: GatedAttentionHead, embeddings: Tensor, needed: Tensor) -> Tensor:
    """Scores of shape (reports,), left at zero where not `needed`: a report alone gets all of its bag's attention."""
    (rows,) = needed.nonzero(as_tuple=True)
    # Few distinct shapes, because torch builds and keeps a kernel for each.
    padded_rows = nn.functional.pad(rows, (0, -len(rows) % 64))
    with autocast():
        _, scores = head(embeddings.index_select(0, padded_rows))
    return torch.zeros(len(embeddings)).index_add(0, rows, scores[: len(rows)].float())
