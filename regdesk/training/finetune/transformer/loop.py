"""Carries out a training plan, with checkpoints. Every process goes through it in step."""

import time
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Monitor, part
from regdesk.services.training.config import Precision
from regdesk.training.finetune.transformer.activation_cache import ActivationCache
from regdesk.training.finetune.transformer.checkpoints import load_tensors, save_tensors
from regdesk.training.finetune.transformer.classifier import BACKBONE_PREFIX, TransformerClassifier
from regdesk.training.finetune.transformer.distributed import distributed_context
from regdesk.training.finetune.transformer.plan import TrainingPlan
from regdesk.training.networks.loop import TRAINING_LOSS
from regdesk.training.networks.optimization import MAX_GRADIENT_NORM

SECONDS_BETWEEN_CHECKPOINTS = 30.0
_LOSS_POINTS_PER_EPOCH = 8
_FLOAT16_LOSS_SCALE = 2.0**12  # Small gradients would vanish in float16. It halves whenever one overflows.


class TrainingLoop:
    """Applies the updates of `plan` to `classifier`. Only the main process is given a `checkpoint_file`."""

    def __init__(
        self, classifier: TransformerClassifier, plan: TrainingPlan, checkpoint_file: Path | None = None
    ) -> None:
        self._classifier, self._plan, self._checkpoint_file = classifier, plan, checkpoint_file
        self._processes = distributed_context()
        self._weights = classifier.trainable_parameters()
        backbone_weights = [weight for name, weight in self._weights.items() if name.startswith(BACKBONE_PREFIX)]
        other_weights = [weight for name, weight in self._weights.items() if not name.startswith(BACKBONE_PREFIX)]
        self._groups = [(other_weights, 1.0)]  # Weights, with a factor on their learning rate.
        if plan.trains_backbone:
            # This gives 2e-4 for MiniLM, and 5e-5 at GatorTron's width: a wider encoder forgets sooner.
            self._groups.append((backbone_weights, min(0.2 * (384 / classifier.backbone.width) ** 1.5, 1.0)))
        self._paused_weights = [] if plan.trains_backbone else backbone_weights
        self._optimized_weights = [weight for weights, _ in self._groups for weight in weights]
        self._optimizer = plan.hyperparameters.create_optimizer(
            [{"params": weights, "lr": 0.0} for weights, _ in self._groups]
        )
        # These three are tensors so that they are saved and broadcast with the weights.
        uses_float16 = classifier.settings.precision is Precision.FLOAT16
        self._loss_scale = torch.tensor(_FLOAT16_LOSS_SCALE if uses_float16 else 1.0)
        self._steps_done = torch.tensor(0)
        self._losses = torch.zeros(len(plan.updates))

    def run(self, monitor: Monitor) -> None:
        """Resumes from the checkpoint, if there is one, and trains to the end of the plan.

        The classifier, and torch's random numbers, end the same whether or not the loop was ever stopped.
        """
        try:
            for weight in self._paused_weights:
                weight.requires_grad_(False)
            self._classifier.settings.retry_on_out_of_memory(self._allocate_optimizer_state)
            self._resume(monitor)
            if self._steps_done < len(self._plan.updates):
                self._train(monitor)
        finally:
            self._classifier.activation_cache = None
            self._classifier.zero_grad()
            self._classifier.eval()
            for weight in self._paused_weights:
                weight.requires_grad_(True)
        torch.manual_seed(self._plan.seed)

    def _allocate_optimizer_state(self) -> None:
        """Takes a step that changes nothing, so that the state has one form to save and to load."""
        for weight in self._optimized_weights:
            weight.grad = torch.zeros_like(weight)
        self._optimizer.state.clear()
        self._optimizer.step()

    def _state(self, with_optimizer: bool = True) -> dict[str, Tensor]:
        """The live tensors that a checkpoint holds, by their names in the file."""
        state = {"done": self._steps_done, "scale": self._loss_scale, "losses": self._losses, **self._weights}
        if with_optimizer:
            for name, weight in self._weights.items():
                state |= {f"{name}:{kind}": value for kind, value in self._optimizer.state.get(weight, {}).items()}
        return state

    def _resume(self, monitor: Monitor) -> None:
        """Loads the checkpoint into every process, and plots the losses so far."""
        state = self._state()
        if self._checkpoint_file:
            with torch.no_grad():
                for name, tensor in load_tensors(self._checkpoint_file).items():
                    state[name].copy_(tensor)
        self._processes.copy_from_main(state.values())
        if self._steps_done:
            monitor.progress("Resuming from the checkpoint", 0)
        for step in range(int(self._steps_done)):
            # The end of an earlier epoch would make the monitor ask for a held-out score of weights that are gone.
            if not self._plan.updates[step].ends_epoch or step + 1 == self._steps_done:
                self._report_loss(step, monitor)

    def _train(self, monitor: Monitor) -> None:
        updates = self._plan.updates
        caching_share = self._fill_activation_cache(monitor)
        save_at = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
        for step in range(int(self._steps_done), len(updates)):
            self._losses[step] = self._update(step)
            self._steps_done += 1
            if self._checkpoint_file and (updates[step].ends_epoch or time.monotonic() >= save_at):
                began = time.monotonic()
                save_tensors(self._checkpoint_file, self._state(with_optimizer=step + 1 < len(updates)))
                # However slow the disk, saving takes no more than a twentieth of the time.
                save_at = time.monotonic() + max(SECONDS_BETWEEN_CHECKPOINTS, 20 * (time.monotonic() - began))
            self._report_loss(step, monitor)
            monitor.progress("Learning", caching_share + (1 - caching_share) * (step + 1) / len(updates))

    def _fill_activation_cache(self, monitor: Monitor) -> float:
        """Returns the share of the loop's work that this was, for the progress bar."""
        classifier, backbone = self._classifier, self._classifier.backbone
        if not backbone.frozen_layers:
            return 0.0
        segments = self._plan.repeated_segments(backbone, self._processes.rank, self._processes.world_size)
        if not segments:
            return 0.0
        # The frozen layers run once. The top ones run forward and back, at three times the cost, in each epoch.
        top_work = 3 * backbone.trainable_layers * self._plan.hyperparameters.epochs
        share: float = backbone.frozen_layers / (backbone.frozen_layers + top_work)
        classifier.activation_cache = ActivationCache(backbone, classifier.settings)
        classifier.activation_cache.fill(segments, part(monitor.progress, 0, share))
        return share

    def _update(self, step: int) -> float:
        """Takes one step of the optimizer, and returns the mean loss of its examples."""
        plan, settings = self._plan, self._classifier.settings
        gradients = [weight.grad for weight in self._optimized_weights if weight.grad is not None]
        while True:
            loss = torch.tensor(settings.retry_on_out_of_memory(partial(self._compute_gradients, step)))
            self._processes.all_reduce_sum([*gradients, loss])
            if self._loss_scale != 1:
                for gradient in gradients:
                    gradient.div_(float(self._loss_scale))
            if nn.utils.clip_grad_norm_(self._optimized_weights, MAX_GRADIENT_NORM).isfinite():
                break
            self._loss_scale /= 2
            if self._loss_scale < 1:
                raise UserError(TrainingProblem.NUMBERS_OVERFLOW(precision=settings.precision))
        for group, (_, factor) in zip(self._optimizer.param_groups, self._groups, strict=True):
            group["lr"] = factor * plan.hyperparameters.learning_rate_at((step + 0.5) / len(plan.updates))
        self._optimizer.step()
        return float(loss) / len(plan.updates[step].example_indices)

    def _compute_gradients(self, step: int) -> float:
        """Sets the gradients to this process's part of the update's mean, scaled, and returns its summed loss."""
        plan, rank, world_size = self._plan, self._processes.rank, self._processes.world_size
        self._optimizer.zero_grad(set_to_none=False)
        torch.manual_seed(plan.seed + step * world_size + rank)
        examples = plan.shard(plan.updates[step], rank, world_size)
        scale = float(self._loss_scale) / plan.hyperparameters.reports_per_step
        return self._classifier.accumulate_gradients(examples, scale)

    def _report_loss(self, step: int, monitor: Monitor) -> None:
        """After the first step and each eighth of an epoch, gives `monitor` the mean loss of that stretch."""
        updates, points = self._plan.updates, _LOSS_POINTS_PER_EPOCH
        epochs_done = updates[step].epochs_done
        if step == 0 or int(epochs_done * points) > int(updates[step - 1].epochs_done * points):
            steps_per_point = max(round((step + 1) / epochs_done / points), 1)
            monitor.measured(TRAINING_LOSS, epochs_done, float(self._losses[: step + 1][-steps_per_point:].mean()))
