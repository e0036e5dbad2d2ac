"""The Muon optimizer, for the weight matrices of a network's hidden layers.

It trains the starter's convolutions in a fraction of the epochs that AdamW needs.
"""

from collections.abc import Sequence

import torch
from torch import Tensor


class FlatteningMuon(torch.optim.Muon):
    """`torch.optim.Muon`, which takes only matrices, extended to kernels: each output channel is one row.

    Its steps are as large as AdamW's at the same learning rate.
    """

    def __init__(self, weights: Sequence[Tensor], weight_decay: float) -> None:
        self._weights = weights
        self._matrices = [weight.detach().view(len(weight), -1) for weight in weights]  # These share their memory.
        super().__init__(self._matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw")

    def step(self) -> None:  # type: ignore[override]
        for weight, matrix in zip(self._weights, self._matrices, strict=True):
            assert weight.grad is not None
            matrix.grad = weight.grad.reshape(matrix.shape)
        super().step()
