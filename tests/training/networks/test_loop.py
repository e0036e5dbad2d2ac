"""The training loop's checkpoints."""

import numpy as np
import pytest
import torch

from regdesk.training.data.batches import Batch
from regdesk.training.networks import loop
from regdesk.training.networks.optimization import Hyperparameters


def trained(checkpoint, stop_at=None):
    """The weights, and the numbers of the epochs that were drawn."""
    torch.manual_seed(0)
    network, drawn = torch.nn.ModuleDict({"words": torch.nn.Embedding(9, 2)}), []
    network["layer"] = torch.nn.ModuleDict({"convolve": torch.nn.Conv1d(3, 2, 2)})  # Muon trains this one.

    def draw_epochs(numbers):
        for number in numbers:
            if number == stop_at:
                raise InterruptedError
            drawn.append(number)
            ids = np.random.default_rng(number).integers(9, size=(4, 3))
            yield [Batch(ids, np.zeros(ids.shape, np.uint8), {})]

    def loss(batch):
        return network.layer.convolve(network.words(torch.from_numpy(batch.ids))).square().sum()

    hyperparameters = Hyperparameters(epochs=5, learning_rate=0.1, reports_per_step=4, muon_learning_rate=0.05)
    loop.fit_network(network, loss, draw_epochs, hyperparameters, checkpoint=checkpoint)
    return [weight.tolist() for weight in network.parameters()], drawn


def test_every_weight_learns():
    torch.manual_seed(0)
    untrained = [*torch.nn.Embedding(9, 2).parameters(), *torch.nn.Conv1d(3, 2, 2).parameters()]
    assert all(before.tolist() != after for before, after in zip(untrained, trained(None)[0], strict=True))


def test_a_stopped_run_goes_on_from_its_checkpoint_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(InterruptedError):
        trained(tmp_path / "checkpoint.pt", stop_at=3)
    assert trained(tmp_path / "checkpoint.pt") == (trained(None)[0], [3, 4])
