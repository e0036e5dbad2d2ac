"""The processes that `accelerate launch` starts, one for each GPU. The main one runs the study; the rest assist."""

import os
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cache
from typing import Any

import torch
from torch import Tensor, distributed

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem

# Assistants wait for their next order while the main process exports and examines a model, which may take hours.
_BETWEEN_ORDERS, _BETWEEN_UPDATES = timedelta(days=7), timedelta(hours=4)


class Crew:
    """Outside a launcher it is one process, and nothing is sent."""

    def __init__(self) -> None:
        self.rank, self.size = 0, 1
        self.device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
        self.holds = ""  # The lineage of the weights that the assistants have.
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            from accelerate import PartialState

            state = PartialState(cpu=not torch.cuda.is_available(), timeout=_BETWEEN_UPDATES)
            self.rank, self.size = state.process_index, state.num_processes
            self.device = state.device if torch.cuda.is_available() else self.device
            # Waiting on the GPUs' own channel would keep them busy.
            self._orders = distributed.new_group(backend="gloo", timeout=_BETWEEN_ORDERS)

    def tell(self, order: object = None) -> Any:
        """Every process gets the main one's `order`."""
        told = [order]
        if self.size > 1:
            try:
                distributed.broadcast_object_list(told, 0, self._orders)
            except RuntimeError:
                raise UserError(TrainingProblem.WORKER_STOPPED()) from None
        return told[0]

    def gather(self, own: Tensor) -> list[Tensor]:
        everyones = [own] * self.size
        if self.size > 1:
            distributed.all_gather_object(everyones, own, self._orders)
        return everyones

    @torch.no_grad()
    def agree(self, tensors: Iterable[Tensor]) -> None:
        """Overwrites them with the main process's."""
        for tensor in tensors if self.size > 1 else ():
            sent = tensor.detach().cpu().clone()
            distributed.broadcast(sent, 0, self._orders)
            tensor.copy_(sent)

    @torch.no_grad()
    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """Overwrites them with their sums over all processes."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten().to(self.device) for tensor in tensors])
            distributed.all_reduce(flat)
            for tensor, total in zip(tensors, flat.split([each.numel() for each in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor))

    def disband(self) -> None:
        """The main process tells the rest that there is nothing more."""
        if not self.rank:
            self.tell(None)
        if self.size > 1:
            distributed.destroy_process_group()


crew = cache(Crew)
