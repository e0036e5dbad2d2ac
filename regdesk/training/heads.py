"""ABMIL-WS: trains a head on bags of cached embeddings, from one label per bag."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from regdesk.domain.task import Task
from regdesk.training.example import LABEL_NOISE
from regdesk.training.networks import GatedAttentionHead

_BAGS_PER_STEP, _EPOCHS = 256, 4
_FEWEST_STEPS, _ENOUGH_STEPS, _MORE_FOR_A_CLASS = 250, 450, 5
_LEARNING_RATE = 3e-3


@dataclass(frozen=True, slots=True)
class Bag:
    reports: Sequence[int]  # Rows of the embeddings.
    allowed: Sequence[str]  # Its label, or several of which any may be the answer.


def fit_head(
    head: GatedAttentionHead, task: Task, embeddings: Tensor, bags: Sequence[Bag], attention_only: bool = False
) -> None:
    if not bags:
        return
    rows = torch.tensor([row for bag in bags for row in bag.reports])
    sizes = torch.tensor([len(bag.reports) for bag in bags])
    starts, targets = sizes.cumsum(0) - sizes, allowed_classes(task, [bag.allowed for bag in bags])
    learning = [weight for name, weight in head.named_parameters() if not (attention_only and "classifier" in name)]
    optimizer = torch.optim.AdamW(learning, weight_decay=0.0, fused=True)
    per_epoch = math.ceil(len(bags) / _BAGS_PER_STEP)
    epochs = max(_EPOCHS, math.ceil(_FEWEST_STEPS / per_epoch))
    # A large registry gets fewer epochs, but never under one.
    steps = max(min(epochs * per_epoch, _ENOUGH_STEPS + _MORE_FOR_A_CLASS * len(task.classes)), per_epoch)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, total_steps=steps)
    batches = (batch for _ in range(epochs) for batch in torch.randperm(len(bags)).split(_BAGS_PER_STEP))
    for batch in islice(batches, steps):
        # Bags lie end to end, since padding to the one patient with 200 reports would be most of the work.
        owners = torch.repeat_interleave(sizes[batch])
        places = torch.arange(len(owners)) + (starts[batch] - sizes[batch].cumsum(0) + sizes[batch])[owners]
        reports = embeddings.index_select(0, rows[places])
        shares = shares_by_bag(_scores(head, reports, (sizes[batch] > 1)[owners]), owners)
        weighted = head.classifier(reports) * shares[:, None]
        pooled = torch.zeros(len(batch), weighted.shape[1]).index_add(0, owners, weighted)
        (noisy_label_loss(pooled, targets[batch]) / len(batch)).backward()
        optimizer.step()
        head.zero_grad()
        rates.step()


def _scores(head: GatedAttentionHead, reports: Tensor, competing: Tensor) -> Tensor:
    """Attention scores. A report that is not `competing` has all of its bag's attention, so it needs none."""
    (wanted,) = competing.nonzero(as_tuple=True)
    # Few distinct shapes, because torch builds and keeps a kernel for each.
    padded = nn.functional.pad(wanted, (0, -len(wanted) % 64))
    with mixed_precision():
        scores = head(reports.index_select(0, padded))[1]
    return torch.zeros(len(reports)).index_add(0, wanted, scores[: len(wanted)].float())


def mixed_precision() -> torch.autocast:
    """Four times faster where the processor has bfloat16, and far slower where it has not."""
    return torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())


def shares_by_bag(attention: Tensor, owners: Tensor) -> Tensor:
    """A softmax within each bag. `owners` numbers each report's bag."""
    empty = torch.zeros(int(owners.max()) + 1)
    highest = empty.scatter_reduce(0, owners, attention.detach(), "amax", include_self=False)
    weights = (attention - highest[owners]).exp()
    return weights / empty.index_add(0, owners, weights)[owners]


def noisy_label_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """Allows that a few labels are wrong, so that a report which contradicts its label is not memorized."""
    likelihood = (nn.functional.softmax(logits, -1) * allowed).sum(-1)[allowed.any(-1)]
    return -(likelihood + LABEL_NOISE / logits.shape[-1]).log().sum()


def allowed_classes(task: Task, labels: Sequence[Sequence[str]]) -> Tensor:
    """Reports by classes. A row with no class of the task is unlabelled."""
    numbers = {code: number for number, code in enumerate(task.classes)}
    allowed = np.zeros((len(labels), len(numbers)), bool)
    cells = [at * len(numbers) + numbers[code] for at, codes in enumerate(labels) for code in codes if code in numbers]
    allowed.flat[cells] = True
    return torch.from_numpy(allowed)
