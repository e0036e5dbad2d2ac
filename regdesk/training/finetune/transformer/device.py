"""The device that a process trains on, with the precision and the batch size that suit it."""

import gc
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.services.training.config import FineTuningConfig, Precision
from regdesk.training.finetune.transformer.backbone import SEGMENT_TOKENS, Backbone
from regdesk.training.networks.optimization import cpu_has_bfloat16

_Result = TypeVar("_Result")
_CPU_BATCH_SIZE = 8
_BYTES_PER_ACTIVATION = 56  # What a trainable layer keeps for the backward pass in 16 bits, per token and feature.
_BYTES_PER_TRAINABLE_WEIGHT = 18  # Its gradient, the optimizer's two moments, a 16-bit copy, a buffer for other GPUs.
_OUT_OF_MEMORY_SIGNS = ("out of memory", "DefaultCPUAllocator", "CUBLAS_STATUS_ALLOC_FAILED")


@dataclass
class DeviceSettings:
    """How a backbone runs on one device. `configure_device` chooses them."""

    device: torch.device
    precision: Precision
    batch_size: int  # In full segments. It falls whenever memory runs out.

    @property
    def on_gpu(self) -> bool:
        return self.device.type == "cuda"

    @property
    def batch_tokens(self) -> int:
        return self.batch_size * SEGMENT_TOKENS

    def autocast(self) -> torch.autocast:
        mixed = self.precision is not Precision.FLOAT32
        return torch.autocast(self.device.type, getattr(torch, self.precision) if mixed else None, enabled=mixed)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Groups segments of these `lengths`, longest first, into batches of indices that fit with little padding."""
        max_padding = 1024 if self.on_gpu else 64  # Starting one more batch costs about as much as so many tokens.
        batch: list[int] = []
        padding = 0
        for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
            longest = lengths[batch[0] if batch else index]
            padding += longest - lengths[index]
            if batch and (padding > max_padding or (len(batch) + 1) * longest > self.batch_tokens):
                yield batch
                batch, padding = [], 0
            batch.append(index)
        if batch:
            yield batch

    def retry_on_out_of_memory(self, work: Callable[[], _Result]) -> _Result:
        """Calls `work`, and halves `batch_size` each time that it runs out of memory. Raises UserError below 1."""
        while True:
            try:
                return work()
            except (RuntimeError, MemoryError) as error:
                if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in _OUT_OF_MEMORY_SIGNS):
                    raise
            # Only here, past the handler, has the traceback let go of the batch.
            gc.collect()
            torch.cuda.empty_cache()
            if self.batch_size == 1:
                raise UserError(TrainingProblem.OUT_OF_MEMORY())
            self.batch_size //= 2


def configure_device(device: torch.device, backbone: Backbone, tuning: FineTuningConfig) -> DeviceSettings:
    """Prepares `device` for training, and chooses the settings that `tuning` leaves automatic."""
    precision = tuning.precision or _fastest_precision(device)
    if device.type == "cuda":
        if precision is Precision.BFLOAT16 and not torch.cuda.is_bf16_supported(including_emulation=False):
            raise UserError(TrainingProblem.NO_BFLOAT16())
        # Windows would else spill into the computer's memory, many times slower, and never say it had run out.
        torch.cuda.set_per_process_memory_fraction(0.92, device)
        torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for each shape, and every batch has its own.
    if tuning.batch_size:
        batch_size = tuning.batch_size
    elif tuning.accumulation:
        batch_size = math.ceil(tuning.reports_per_update / tuning.accumulation)
    else:
        batch_size = min(_largest_batch_size(device, precision, backbone), tuning.reports_per_update)
    return DeviceSettings(device, precision, batch_size)


def _fastest_precision(device: torch.device) -> Precision:
    if device.type != "cuda":
        return Precision.BFLOAT16 if cpu_has_bfloat16() else Precision.FLOAT32
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return Precision.BFLOAT16
    # Cards from before 2017 are slower in 16 bits than in 32.
    return Precision.FLOAT16 if torch.cuda.get_device_capability(device) >= (7, 0) else Precision.FLOAT32


def _largest_batch_size(device: torch.device, precision: Precision, backbone: Backbone) -> int:
    """On a GPU, the largest power of two that should fit in its free memory."""
    if device.type != "cuda":
        return _CPU_BATCH_SIZE
    weight_bytes = sum(
        weight.numel() * (4 + _BYTES_PER_TRAINABLE_WEIGHT * weight.requires_grad) for weight in backbone.parameters()
    )
    segment_bytes = (backbone.trainable_layers + 1) * SEGMENT_TOKENS * backbone.width * _BYTES_PER_ACTIVATION
    free_bytes = 0.8 * torch.cuda.mem_get_info(device)[0] - weight_bytes
    segments = free_bytes / segment_bytes / (2 if precision is Precision.FLOAT32 else 1)
    return 1 << int(math.log2(max(segments, 1)))
