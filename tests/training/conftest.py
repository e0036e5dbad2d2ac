import pytest

from regdesk.training.augmentation import replay
from regdesk.training.networks import abmil
from regdesk.training.weak_supervision import context


@pytest.fixture
def less_training(monkeypatch):
    """For tests that train many models, and do not ask how good they are."""
    quarter = replay._bundled_dev()[:400]
    monkeypatch.setattr(replay, "_bundled_dev", lambda: quarter)
    monkeypatch.setattr(context, "_WRITTEN_FOR_VALIDATION", 100)
    monkeypatch.setattr(abmil, "_MIN_STEPS", 25)
