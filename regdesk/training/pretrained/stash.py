"""The frozen layers' output for the segments that training meets more than once, computed once.

It stays in memory: each token has a state of its own, from which the text could be read back.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import psutil
import torch
from numpy.typing import NDArray
from torch import Tensor

from regdesk.domain.progress import Progress
from regdesk.inference.runtime import Ints
from regdesk.training.pretrained.body import SEGMENT, Body
from regdesk.training.pretrained.machine import Machine

MOST_BYTES = 32_000_000_000
_Bits = NDArray[np.int16]  # Of bfloat16, which numpy lacks. float16 can overflow in MegatronBert's residual stream.


class Stash:
    """It holds as many of `segments` as there is room for, in their order. The rest are computed each time."""

    def __init__(self, body: Body, machine: Machine, segments: Sequence[Ints], progress: Progress) -> None:
        self._body, self._machine, self._progress = body, machine, progress
        sizes = np.cumsum([len(segment) for segment in segments], dtype=np.int64) * body.width * 2
        # By the total where it can be, so that a resumed run holds the same segments, and rounds as it did before.
        memory = psutil.virtual_memory()
        room = min(memory.total // 4, memory.available * 2 // 3) // max(torch.cuda.device_count(), 1)
        held = self._computed(segments[: int((sizes <= min(MOST_BYTES, room)).sum())])
        self._states = {segment.tobytes(): states for segment, states in zip(segments, held, strict=False)}

    def __contains__(self, segment: Ints) -> bool:
        return segment.tobytes() in self._states

    def batch(self, segments: Sequence[Ints]) -> Tensor:
        bits = np.zeros((len(segments), max(map(len, segments)), self._body.width), np.int16)
        for row, segment in zip(bits, segments, strict=True):
            row[: len(segment)] = self._states[segment.tobytes()]
        return torch.from_numpy(bits).view(torch.bfloat16).to(self._machine.device).float()

    def _computed(self, segments: Sequence[Ints]) -> Iterator[_Bits]:
        """`segments` come longest first, so neighbors are alike."""
        done = 0

        def next_batch() -> _Bits:
            count = max(self._machine.batch_size * SEGMENT // len(segments[done]), 1)
            with self._machine.autocast():
                states = self._body.lower(*self._body.framed(segments[done : done + count]))
            return states.to(torch.bfloat16).cpu().view(torch.int16).numpy()

        while done < len(segments):
            self._progress("Reading the reports through the frozen layers", done / len(segments))
            for states in self._machine.within_memory(next_batch):
                yield states[: len(segments[done])]
                done += 1
