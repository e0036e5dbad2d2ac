"""The training loop of the built-in networks."""

import logging
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from regdesk.atomic_file import staged_file
from regdesk.domain.progress import Monitor
from regdesk.training.data.batches import Batch
from regdesk.training.networks.muon import FlatteningMuon
from regdesk.training.networks.optimization import MAX_GRADIENT_NORM, Hyperparameters

log = logging.getLogger(__name__)

TRAINING_LOSS = "Training loss"  # The name of a series in the live plot.
NO_MONITOR = Monitor()
SECONDS_BETWEEN_CHECKPOINTS = 60
# Factors on the learning rate, by part of a weight's name. The first match counts. Word vectors move fast, since most
# words are rare. A pretrained backbone moves slowly, so as to keep what it knows.
_LEARNING_RATE_FACTORS = {".words.": 5.0, ".whole_words.": 30.0, ".word_embeddings.": 0.3, ".backbone.": 0.2}
_HIDDEN_MATRIX = re.compile(r"\.(convolve|query|key|value|dense)\.weight$")


def fit_network(
    network: nn.Module,
    loss_of: Callable[[Batch], Tensor],
    draw_epochs: Callable[[range], Iterable[Sequence[Batch]]],
    hyperparameters: Hyperparameters,
    monitor: Monitor = NO_MONITOR,
    checkpoint: Path | None = None,
) -> None:
    """Trains `network` on the device that it is on, and leaves it in evaluation mode.

    Args:
        loss_of: Runs the network, and sums the loss over the batch.
        draw_epochs: Given the numbers of the epochs that remain, yields each one's batches, shuffled.
        monitor: Gets the progress, and each epoch's mean loss.
        checkpoint: A file to resume from, if it exists, and to keep up to date.
    """
    optimizers = _optimizers(network, hyperparameters)
    epochs, saved_at = range(hyperparameters.epochs), time.monotonic()
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, "cpu", weights_only=True)
        network.load_state_dict(state["network"])
        for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        epochs = epochs[state["epochs_done"] :]
        log.info("Resuming after epoch %d", state["epochs_done"])

    weights = list(network.parameters())
    for epoch, batches in zip(epochs, draw_epochs(epochs), strict=True):
        network.train()
        accumulated_reports, losses = 0, []
        for number, batch in enumerate(batches):
            loss = loss_of(batch)
            (loss / hyperparameters.reports_per_step).backward()
            losses.append(loss.detach())
            accumulated_reports += len(batch.ids)
            if accumulated_reports >= hyperparameters.reports_per_step:
                fraction_done = (epoch + number / len(batches)) / hyperparameters.epochs
                nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
                for optimizer in optimizers:
                    for group in optimizer.param_groups:
                        group["lr"] = group["factor"] * hyperparameters.learning_rate_at(fraction_done)
                    optimizer.step()
                network.zero_grad()
                accumulated_reports = 0
                monitor.progress("Learning", fraction_done)
        mean_loss = torch.stack(losses).sum().item() / sum(len(batch.ids) for batch in batches)
        monitor.measured(TRAINING_LOSS, epoch + 1, mean_loss)
        log.info("Epoch %d of %d: loss %.3f", epoch + 1, hyperparameters.epochs, mean_loss)
        if checkpoint and (epoch == epochs[-1] or time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS):
            state = {"network": network.state_dict(), "epochs_done": epoch + 1}
            state["optimizers"] = [optimizer.state_dict() for optimizer in optimizers]
            with staged_file(checkpoint) as staged:
                torch.save(state, staged)
            saved_at = time.monotonic()
    network.eval()


def _optimizers(network: nn.Module, hyperparameters: Hyperparameters) -> list[torch.optim.Optimizer]:
    """Between them they train every weight. Each parameter group has a "factor" on the learning rate."""
    matrices, weights_by_factor = [], defaultdict(list)
    for name, weight in network.named_parameters():
        if hyperparameters.muon_learning_rate and _HIDDEN_MATRIX.search(name):
            matrices.append(weight)
        else:
            factor = next((factor for part, factor in _LEARNING_RATE_FACTORS.items() if part in name), 1.0)
            weights_by_factor[factor].append(weight)
    groups = [{"params": weights, "factor": factor} for factor, weights in weights_by_factor.items()]
    optimizers: list[torch.optim.Optimizer] = [hyperparameters.create_optimizer(groups)]
    if matrices:
        optimizers.append(muon := FlatteningMuon(matrices, hyperparameters.weight_decay))
        muon.param_groups[0]["factor"] = hyperparameters.muon_learning_rate / hyperparameters.learning_rate
    return optimizers
