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
    network, drawn = torch.nn.Embedding(9, 2), []

    def draw_epochs(numbers):
        for number in numbers:
            if number == stop_at:
                raise InterruptedError
            drawn.append(number)
            ids = np.random.default_rng(number).integers(9, size=(4, 3))
            yield [Batch(ids, np.zeros(ids.shape, np.uint8), {})]

    def loss(batch):
        return network(torch.from_numpy(batch.ids)).square().sum()

    hyperparameters = Hyperparameters(epochs=5, learning_rate=0.1, reports_per_step=4)
    loop.fit_network(network, loss, draw_epochs, hyperparameters, checkpoint=checkpoint)
    return network.weight.tolist(), drawn


def test_a_stopped_run_goes_on_from_its_checkpoint_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(InterruptedError):
        trained(tmp_path / "checkpoint.pt", stop_at=3)
    assert trained(tmp_path / "checkpoint.pt") == (trained(None)[0], [3, 4])
