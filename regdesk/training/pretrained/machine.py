"""The device that a process trains on, with the precision and the batch size that suit it."""

import gc
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.services.training.config import FineTuningConfig, Precision
from regdesk.training.pretrained.body import SEGMENT, Body

_Result = TypeVar("_Result")
_CPU_BATCH = 8
_KEPT_PER_FEATURE = 56  # Bytes that a learning layer keeps for the backward pass in 16 bits, per token and feature.
_KEPT_PER_WEIGHT = 18  # Its gradient, the optimizer's two moments, a 16-bit copy, and a buffer for other GPUs.
_OUT_OF_MEMORY = ("out of memory", "DefaultCPUAllocator", "CUBLAS_STATUS_ALLOC_FAILED")


class Machine:
    def __init__(self, device: torch.device, body: Body, tuning: FineTuningConfig) -> None:
        self.device, self.on_gpu = device, device.type == "cuda"
        self.precision = tuning.precision or self._fastest_precision()
        if self.on_gpu:
            if self.precision is Precision.BFLOAT16 and not torch.cuda.is_bf16_supported(including_emulation=False):
                raise UserError(TrainingProblem.NO_BFLOAT16())
            # Windows would else spill into the computer's memory, many times slower, and never say it had run out.
            torch.cuda.set_per_process_memory_fraction(0.92, device)
            torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for each shape, and every batch has its own.
        asked = tuning.batch_size or (
            tuning.accumulation and math.ceil(tuning.reports_per_update / tuning.accumulation)
        )
        self.batch_size = asked or min(self._fitting_batch(body), tuning.reports_per_update)
        # Starting one more batch costs about as much as this many tokens of padding.
        self._slack = 1024 if self.on_gpu else 64

    @property
    def batch_tokens(self) -> int:
        return self.batch_size * SEGMENT

    def autocast(self) -> torch.autocast:
        mixed = self.precision is not Precision.FLOAT32
        return torch.autocast(self.device.type, getattr(torch, self.precision) if mixed else None, enabled=mixed)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Positions of segments, longest first, in batches that fit and have next to no padding."""
        batch: list[int] = []
        padding = 0
        for position in sorted(range(len(lengths)), key=lambda at: -lengths[at]):
            width = lengths[batch[0] if batch else position]
            padding += width - lengths[position]
            if batch and (padding > self._slack or (len(batch) + 1) * width > self.batch_tokens):
                yield batch
                batch, padding = [], 0
            batch.append(position)
        if batch:
            yield batch

    def within_memory(self, work: Callable[[], _Result]) -> _Result:
        """Out of memory, it halves the batch and does the work again."""
        while True:
            try:
                return work()
            except (RuntimeError, MemoryError) as error:
                if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in _OUT_OF_MEMORY):
                    raise
            # Only here, past the handler, has the traceback let go of the batch.
            gc.collect()
            torch.cuda.empty_cache()
            if self.batch_size == 1:
                raise UserError(TrainingProblem.OUT_OF_MEMORY())
            self.batch_size //= 2

    def _fastest_precision(self) -> Precision:
        if not self.on_gpu:
            return Precision.BFLOAT16 if torch.cpu._is_avx512_bf16_supported() else Precision.FLOAT32
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return Precision.BFLOAT16
        # Cards from before 2017 are slower in 16 bits than in 32.
        return Precision.FLOAT16 if torch.cuda.get_device_capability(self.device) >= (7, 0) else Precision.FLOAT32

    def _fitting_batch(self, body: Body) -> int:
        if not self.on_gpu:
            return _CPU_BATCH
        weights = sum(each.numel() * (4 + _KEPT_PER_WEIGHT * each.requires_grad) for each in body.parameters())
        per_segment = (len(body.layers) - body.frozen + 1) * SEGMENT * body.width * _KEPT_PER_FEATURE
        room = 0.8 * torch.cuda.mem_get_info(self.device)[0] - weights
        fitting = room / per_segment / (2 if self.precision is Precision.FLOAT32 else 1)
        return 1 << int(math.log2(max(fitting, 1)))
