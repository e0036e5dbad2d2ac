"""The arithmetic of a two-stage `Cascade`, on a batch of reports. All logits have shape (reports, classes)."""

import numpy as np

from regdesk.inference.manifest import Cascade
from regdesk.inference.runtime import Flags, Floats, softmax


def scaled_logits(cascade: Cascade, first_logits: Floats) -> Floats:
    """The cascade's logits where its first stage answers alone."""
    return first_logits * np.float32(cascade.scale)


def needs_second_stage(cascade: Cascade, first_logits: Floats) -> Flags:
    """Which reports the first stage is too unsure of to answer alone, with shape (reports,)."""
    if not cascade.second:
        return np.zeros(len(first_logits), bool)
    unsure: Flags = softmax(scaled_logits(cascade, first_logits)).max(axis=1) < np.float32(cascade.settled_above)
    return unsure


def final_logits(cascade: Cascade, first_logits: Floats, weighted_second: Floats, ran_second: Flags) -> Floats:
    """The blend of both stages for the reports in `ran_second`, and the first stage's scaled logits for the others.

    `weighted_second` is the second stage's logits times `cascade.blend[1]`. Only its rows in `ran_second` count.
    """
    blended = first_logits * np.float32(cascade.blend[0]) + weighted_second
    return np.where(ran_second[:, None], blended, scaled_logits(cascade, first_logits))
