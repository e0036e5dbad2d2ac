"""The arithmetic of a `Cascade`, on a batch of reports. Logits have shape (reports, classes), and flags (reports,)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regdesk.inference.manifest import Cascade, CheckSpec
from regdesk.inference.runtime import Flags, Floats, softmax

# The most confidence that "nothing found" keeps where the checks disagree. No threshold can be set this low.
DISPUTED_CONFIDENCE = 0.6
CONFIRMING_CONFIDENCE = 0.9  # How sure of "nothing found" the second stage must be, to overrule the detector.


@dataclass(frozen=True)
class Routing:
    """The `Route` of each report, as columns."""

    settled_above: Floats  # Shape (reports,).
    first_weight: Floats  # Shape (reports, 1), as is the next.
    second_weight: Floats

    @classmethod
    def of(cls, cascade: Cascade, router_logits: Floats) -> Self:
        """Each report takes the route of its largest logit. With no router, that is a single column of any values."""
        table = np.array([(route.settled_above, *route.blend) for route in cascade.routes], np.float32)
        rows = table[router_logits.argmax(axis=1)]
        return cls(rows[:, 0], rows[:, 1:2], rows[:, 2:3])


def scaled_logits(cascade: Cascade, first_logits: Floats) -> Floats:
    """The cascade's logits where its first stage answers alone."""
    return first_logits * np.float32(cascade.scale)


def is_unsure(cascade: Cascade, routing: Routing, first_logits: Floats) -> Flags:
    """Which reports the first stage leaves to the second, for want of confidence."""
    if not cascade.second:
        return np.zeros(len(first_logits), bool)
    unsure: Flags = softmax(scaled_logits(cascade, first_logits)).max(axis=1) < routing.settled_above
    return unsure


def blended_logits(cascade: Cascade, routing: Routing, first: Floats, second: Floats, ran_second: Flags) -> Floats:
    """The blend of both stages' logits for the reports in `ran_second`, and the first's, scaled, for the others."""
    blended = first * routing.first_weight + second * routing.second_weight
    return np.where(ran_second[:, None], blended, scaled_logits(cascade, first))


def says_nothing(check: CheckSpec, logits: Floats) -> Flags:
    """Where "nothing found" is the likeliest class."""
    nothing: Flags = logits[:, check.nothing_found] >= logits.max(axis=1)
    return nothing


def both_rule_out(check: CheckSpec, first: Floats, second: Floats, ran_second: Flags) -> Flags:
    """Where the two stages agree on "nothing found", which then stands whatever the detector sees."""
    confirmed: Flags = softmax(second)[:, check.nothing_found] >= CONFIRMING_CONFIDENCE
    return ran_second & confirmed & says_nothing(check, first)


def with_dispute(check: CheckSpec, logits: Floats, disputed: Flags) -> Floats:
    """Lowers "nothing found" to DISPUTED_CONFIDENCE in the `disputed` reports, which sends them for review."""
    any_finding = np.logaddexp.reduce(np.delete(logits, check.nothing_found, axis=1), axis=1)
    ceiling = np.where(disputed, any_finding + np.log(DISPUTED_CONFIDENCE / (1 - DISPUTED_CONFIDENCE)), np.inf)
    lowered = logits.copy()
    lowered[:, check.nothing_found] = np.minimum(logits[:, check.nothing_found], ceiling)
    return lowered
