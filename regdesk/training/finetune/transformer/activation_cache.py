"""Keeps the frozen layers' output for the segments that training meets more than once, so that it is computed once.

It stays in memory: each token has a state of its own, from which the text could be read back.
"""

from collections.abc import Sequence

import numpy as np
import psutil
import torch
from numpy.typing import NDArray
from torch import Tensor

from regdesk.domain.progress import Progress
from regdesk.inference.runtime import Ints
from regdesk.training.finetune.transformer.backbone import Backbone
from regdesk.training.finetune.transformer.device import DeviceSettings

MAX_BYTES = 32_000_000_000
# The bits of bfloat16 numbers, which numpy lacks. float16 can overflow in MegatronBert's residual stream.
_Bfloat16Bits = NDArray[np.int16]


class ActivationCache:
    """The hidden states after the backbone's last frozen layer, by segment. It starts empty."""

    def __init__(self, backbone: Backbone, settings: DeviceSettings) -> None:
        self._backbone, self._settings = backbone, settings
        self._states: dict[bytes, _Bfloat16Bits] = {}  # Each has shape (tokens, width).

    def __contains__(self, segment: Ints) -> bool:
        return segment.tobytes() in self._states

    def fill(self, segments: Sequence[Ints], progress: Progress) -> None:
        """Computes and keeps as many of `segments` as memory allows. They must come longest first."""
        cumulative_bytes = np.cumsum([len(segment) for segment in segments], dtype=np.int64) * self._backbone.width * 2
        segments = segments[: int((cumulative_bytes <= _memory_budget()).sum())]
        done = 0

        def compute_next_batch() -> _Bfloat16Bits:
            count = max(self._settings.batch_tokens // len(segments[done]), 1)
            with self._settings.autocast():
                states = self._backbone.run_frozen_layers(*self._backbone.collate(segments[done : done + count]))
            return states.to(torch.bfloat16).cpu().view(torch.int16).numpy()

        while done < len(segments):
            progress("Reading the reports through the frozen layers", done / len(segments))
            for states in self._settings.retry_on_out_of_memory(compute_next_batch):
                self._states[segments[done].tobytes()] = states[: len(segments[done])]
                done += 1

    def batch(self, segments: Sequence[Ints]) -> Tensor:
        """The states of cached `segments`, on the device, padded with zeros to shape (segments, tokens, width)."""
        bits = np.zeros((len(segments), max(map(len, segments)), self._backbone.width), np.int16)
        for row, segment in zip(bits, segments, strict=True):
            row[: len(segment)] = self._states[segment.tobytes()]
        return torch.from_numpy(bits).view(torch.bfloat16).to(self._settings.device).float()


def _memory_budget() -> int:
    """In bytes, for one process."""
    # By the total where it can be, so that a resumed run caches the same segments, and rounds as it did before.
    memory = psutil.virtual_memory()
    usable: int = min(memory.total // 4, memory.available * 2 // 3)
    return min(usable // max(torch.cuda.device_count(), 1), MAX_BYTES)
