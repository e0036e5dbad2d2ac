"""One run of fine-tuning. Every process of a crew goes through it in step; only the main one has files."""

import time
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Monitor, part
from regdesk.services.training.config import Precision
from regdesk.training.fitting import MOST_GRADIENT
from regdesk.training.pretrained import checkpoints
from regdesk.training.pretrained.crew import crew
from regdesk.training.pretrained.plan import Plan
from regdesk.training.pretrained.reader import SegmentReader
from regdesk.training.pretrained.stash import Stash

SECONDS_BETWEEN_CHECKPOINTS = 30.0
_LOSS, _LOSSES_PER_EPOCH = "Training loss", 8
_FLOAT16_SCALE = 2.0**12  # Small gradients would vanish in float16. It halves whenever one overflows.


class Run:
    def __init__(self, reader: SegmentReader, plan: Plan, file: Path | None = None) -> None:
        self.reader, self.plan, self.file = reader, plan, file
        self.weights = reader.learning()
        in_body = [weight for name, weight in self.weights.items() if name.startswith("encoder.body.")]
        on_top = [weight for name, weight in self.weights.items() if not name.startswith("encoder.body.")]
        # 2e-4 for MiniLM, and 5e-5 at GatorTron's width: a wider encoder forgets sooner.
        body_pace = min(0.2 * (384 / reader.body.width) ** 1.5, 1.0)
        self.resting = [] if plan.body_learns else in_body
        self.groups = [(on_top, 1.0), (in_body, body_pace)][: 1 + plan.body_learns]
        self.learning = [weight for weights, _ in self.groups for weight in weights]
        self.optimizer = plan.schedule.optimizer([{"params": weights, "lr": 0.0} for weights, _ in self.groups])
        self.scale = torch.tensor(_FLOAT16_SCALE if reader.machine.precision is Precision.FLOAT16 else 1.0)
        self.done, self.losses = torch.tensor(0), torch.zeros(len(plan.updates))

    def finish(self, monitor: Monitor) -> None:
        """Leaves the reader, and torch's random numbers, the same whether or not the run was ever stopped."""
        try:
            self.reader.machine.within_memory(self._allocate)
            saved, state = checkpoints.load(self.file) if self.file else {}, self._state()
            with torch.no_grad():
                for name, tensor in saved.items():
                    state[name].copy_(tensor)
            del saved
            crew().agree(state.values())
            if self.done:
                monitor.progress("Resuming from the checkpoint", 0)
            for step in range(int(self.done)):
                # A whole epoch would ask for a held-out score of weights that are gone.
                if self.plan.updates[step].epoch % 1 or step + 1 == self.done:
                    self._report(step, monitor)
            if self.done < len(self.plan.updates):
                self._learn(monitor)
        finally:
            self.reader.stash = None
            self.reader.zero_grad()
            self.reader.eval()
            for weight in self.resting:
                weight.requires_grad_(True)
        torch.manual_seed(self.plan.seed)

    def _allocate(self) -> None:
        """A step that changes nothing gives the optimizer its state, so there is one shape to save and to load."""
        for weight in self.resting:
            weight.requires_grad_(False)
        for weight in self.learning:
            weight.grad = torch.zeros_like(weight)
        self.optimizer.state.clear()
        self.optimizer.step()

    def _state(self, with_moments: bool = True) -> dict[str, Tensor]:
        moments = {
            f"{name}:{kind}": moment
            for name, weight in self.weights.items()
            for kind, moment in self.optimizer.state.get(weight, {}).items()
            if with_moments
        }
        return {"done": self.done, "scale": self.scale, "losses": self.losses, **self.weights, **moments}

    def _learn(self, monitor: Monitor) -> None:
        reader, plan, body = self.reader, self.plan, self.reader.body
        stashing = 0.0
        if body.frozen and (repeated := plan.repeated(reader, crew().rank, crew().size)):
            # The share of the work: the frozen layers once, against the top ones forward and back in each epoch.
            stashing = body.frozen / (body.frozen + 3 * (len(body.layers) - body.frozen) * plan.schedule.epochs)
            reader.stash = Stash(body, reader.machine, repeated, part(monitor.progress, 0, stashing))
        save_at = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
        for step in range(int(self.done), len(plan.updates)):
            self.losses[step] = self._update(step)
            self.done += 1
            if self.file and (plan.updates[step].epoch % 1 == 0 or time.monotonic() >= save_at):
                began = time.monotonic()
                checkpoints.save(self.file, self._state(with_moments=step + 1 < len(plan.updates)))
                # However slow the disk, saving takes no more than a twentieth of the time.
                save_at = time.monotonic() + max(SECONDS_BETWEEN_CHECKPOINTS, 20 * (time.monotonic() - began))
            self._report(step, monitor)
            monitor.progress("Learning", stashing + (1 - stashing) * (step + 1) / len(plan.updates))

    def _update(self, step: int) -> float:
        plan = self.plan
        gradients = [weight.grad for weight in self.learning if weight.grad is not None]
        while True:
            loss = torch.tensor(self.reader.machine.within_memory(partial(self._own_gradient, step)))
            crew().add_up([*gradients, loss])
            if self.scale != 1:
                for gradient in gradients:
                    gradient.div_(float(self.scale))
            if nn.utils.clip_grad_norm_(self.learning, MOST_GRADIENT).isfinite():
                break
            self.scale /= 2
            if self.scale < 1:
                precision = self.reader.machine.precision
                raise UserError(TrainingProblem.NUMBERS_OVERFLOW(precision=precision))
        for group, (_, pace) in zip(self.optimizer.param_groups, self.groups, strict=True):
            group["lr"] = pace * plan.schedule.rate((step + 0.5) / len(plan.updates))
        self.optimizer.step()
        return float(loss) / len(plan.updates[step].lessons)

    def _own_gradient(self, step: int) -> float:
        """This process's part of the mean over the update's reports."""
        plan, rank, size = self.plan, crew().rank, crew().size
        self.optimizer.zero_grad(set_to_none=False)
        torch.manual_seed(plan.seed + step * size + rank)
        share = plan.share(plan.updates[step], rank, size)
        return self.reader.learn(share, float(self.scale) / plan.schedule.reports_per_step)

    def _report(self, step: int, monitor: Monitor) -> None:
        """The mean loss, after each eighth of an epoch."""
        epoch = self.plan.updates[step].epoch
        if not step or int(epoch * _LOSSES_PER_EPOCH) > int(self.plan.updates[step - 1].epoch * _LOSSES_PER_EPOCH):
            recent = self.losses[: step + 1][-max(round((step + 1) / epoch / _LOSSES_PER_EPOCH), 1) :]
            monitor.measured(_LOSS, epoch, float(recent.mean()))
