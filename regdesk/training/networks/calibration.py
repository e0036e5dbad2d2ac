"""Temperature scaling, so that a model's confidence is its chance of being right."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from regdesk.inference.runtime import Floats, softmax
from regdesk.training.networks.optimization import LABEL_NOISE


def fit_logit_weights(logits_by_model: Sequence[Floats], targets: NDArray[np.bool_]) -> list[float]:
    """Finds the weighted sum of several models' logits that makes held-out labels likeliest.

    Every array has shape (reports, classes). Returns a weight from 0.05 to 3 for each model. For a single model, that
    is the inverse of its temperature.
    """
    logits: NDArray[Any] = np.stack(logits_by_model, axis=-1).astype(np.float64)
    count = len(logits_by_model)
    fit = minimize(
        lambda weights: negative_log_likelihood(logits @ weights, targets),
        np.full(count, 0.5),
        bounds=[(0.05, 3.0)] * count,
    )
    return [round(float(weight), 4) for weight in fit.x]


def negative_log_likelihood(logits: Floats, targets: NDArray[np.bool_]) -> float:
    """Summed over the reports. Both arrays have shape (reports, classes)."""
    # Held-out labels are sometimes wrong too, and a few of those would make every answer look unsure.
    likelihood = (softmax(logits) * targets).sum(axis=1)
    return float(-np.log(likelihood + LABEL_NOISE / logits.shape[1]).sum())
