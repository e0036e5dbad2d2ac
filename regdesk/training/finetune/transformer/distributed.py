"""Communication between the processes that `accelerate launch` starts, one for each GPU.

The main process, of rank 0, carries out the training run. The others are workers, which follow its commands.
"""

import os
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cache
from importlib import import_module
from typing import Any

import torch
from torch import Tensor, distributed

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem

# Workers wait for their next command while the main process exports and validates a model, which may take hours.
_COMMAND_TIMEOUT = timedelta(days=7)
_UPDATE_TIMEOUT = timedelta(hours=4)


class DistributedContext:
    """This process's place among `world_size` of them. Every process must call the same methods in the same order.

    Outside a launcher there is one process, and nothing is sent.
    """

    def __init__(self) -> None:
        self.rank, self.world_size = 0, 1
        self.device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
        self.workers_lineage = ""  # Which weights the workers hold, as `TransformerTrainer.lineage` names them.
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            # Imported any later, as torch's optimizers would, this keeps the default group alive in its functions'
            # default arguments, and `shut_down` could not end that group's threads.
            import_module("torch.distributed.nn.functional")
            from accelerate import PartialState

            state = PartialState(cpu=not torch.cuda.is_available(), timeout=_UPDATE_TIMEOUT)
            self.rank, self.world_size = state.process_index, state.num_processes
            self.device = state.device if torch.cuda.is_available() else self.device
            # Waiting on the GPUs' own channel would keep them busy.
            self._cpu_group = distributed.new_group(backend="gloo", timeout=_COMMAND_TIMEOUT)

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def broadcast(self, command: object = None) -> Any:
        """Returns the main process's `command` in every process. Raises UserError if one of them has died."""
        commands = [command]
        if self.world_size > 1:
            try:
                distributed.broadcast_object_list(commands, 0, self._cpu_group)
            except RuntimeError:
                raise UserError(TrainingProblem.WORKER_STOPPED()) from None
        return commands[0]

    def all_gather(self, tensor: Tensor) -> list[Tensor]:
        """Every process's `tensor`, by rank. Their shapes may differ."""
        tensors = [tensor] * self.world_size
        if self.world_size > 1:
            distributed.all_gather_object(tensors, tensor, self._cpu_group)
        return tensors

    @torch.no_grad()
    def copy_from_main(self, tensors: Iterable[Tensor]) -> None:
        """Overwrites `tensors` with the main process's."""
        if self.world_size > 1:
            for tensor in tensors:
                buffer = tensor.detach().cpu().clone()
                distributed.broadcast(buffer, 0, self._cpu_group)
                tensor.copy_(buffer)

    @torch.no_grad()
    def all_reduce_sum(self, tensors: Sequence[Tensor]) -> None:
        """Overwrites `tensors` with their sums over all processes."""
        if self.world_size > 1:
            flat = torch.cat([tensor.flatten().to(self.device) for tensor in tensors])
            distributed.all_reduce(flat)
            for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor))

    def shut_down(self) -> None:
        """Each process calls this last. In the main one, it first tells the workers that there are no more commands."""
        if self.is_main:
            self.broadcast(None)
        if self.world_size > 1:
            distributed.destroy_process_group()
            # A group's threads end only with its last reference. One that is still letting go of a tensor when Python
            # exits aborts the process, which the launcher then reports as a failure.
            del self._cpu_group


@cache
def distributed_context() -> DistributedContext:
    """This process's one context. Under a launcher, the first call waits for the other processes."""
    return DistributedContext()
