"""What every training loop shares: hyperparameters, the loss, and mixed precision."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor

BATCH_TOKENS = 2048
MAX_GRADIENT_NORM = 2.0
LABEL_NOISE = 0.01  # The share of labels that may have nothing to do with their report.


@dataclass(frozen=True)
class Hyperparameters:
    """The settings of one run of training, which uses AdamW."""

    epochs: int
    learning_rate: float  # The peak.
    reports_per_step: int = 48  # Gradients accumulate over batches until they cover this many reports.
    weight_decay: float = 0.05
    batch_tokens: int = BATCH_TOKENS  # The most tokens in a batch, padding included.
    muon_learning_rate: float = 0.0  # If it is given, the hidden layers' matrices learn by Muon, with this peak.

    def with_effort(self, effort: float) -> Self:
        """Multiplies the epochs by `effort`, rounding up."""
        return replace(self, epochs=math.ceil(self.epochs * effort))

    def learning_rate_at(self, fraction_done: float) -> float:
        """Rises over the first 5% of training, holds, and falls to zero over the last 70%."""
        return self.learning_rate * min(fraction_done / 0.05 + 0.01, (1 - fraction_done) / 0.7, 1)

    def create_optimizer(self, parameter_groups: list[dict[str, Any]]) -> torch.optim.AdamW:
        """The caller sets each group's learning rate before each step."""
        return torch.optim.AdamW(parameter_groups, betas=(0.9, 0.98), weight_decay=self.weight_decay, fused=True)


def noisy_label_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy for partial and noisy labels, summed over the reports that have a label.

    A report's likelihood is the total probability of its allowed classes, plus a floor for LABEL_NOISE. The floor
    bounds the loss, so a report that contradicts its label is not memorized. Both tensors have shape
    (reports, classes), and `targets` is Boolean.
    """
    likelihood = (logits.softmax(-1) * targets).sum(-1)
    return -((likelihood + LABEL_NOISE / logits.shape[-1]).log() * targets.any(-1)).sum()


def cpu_has_bfloat16() -> bool:
    # Private, because the oldest torch that regdesk supports has no public way to ask.
    return bool(torch.cpu._is_avx512_bf16_supported())


def autocast(device_type: str = "cpu") -> torch.autocast:
    """Computes in bfloat16 where the device has it, which is four times faster. Elsewhere it would be far slower."""
    has_bfloat16 = cpu_has_bfloat16() if device_type == "cpu" else torch.cuda.is_bf16_supported()
    return torch.autocast(device_type, torch.bfloat16, enabled=has_bfloat16)
