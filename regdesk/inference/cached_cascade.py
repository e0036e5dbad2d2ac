"""Works out a cascade's output from cached embeddings and an older model's stored logits, as far as they tell it.

Embeddings are cached as float16, so logits that are worked out from them are slightly off. What the second stage and
the detector made of a report is not cached, but the older model's logits often give it away.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from regdesk.inference.cascade import (
    CONFIRMING_CONFIDENCE,
    DISPUTED_CONFIDENCE,
    Routing,
    blended_logits,
    both_rule_out,
    is_unsure,
    says_nothing,
    scaled_logits,
)
from regdesk.inference.manifest import Cascade, HeadSpec, Manifest
from regdesk.inference.networks import Networks
from regdesk.inference.runtime import Flags, Floats, softmax

_FLOAT16_ERROR = 2.0**-11  # The most that rounding to float16 changes a value, as a fraction of the value.
_FLOAT32_ERROR = 1e-6  # What float32 arithmetic may add to the error of a probability.


@dataclass(frozen=True)
class Estimate:
    """A cascade's output as far as the cache gives it. All but `logits` have shape (reports,)."""

    logits: Floats
    attention: Floats
    error: Floats  # The most that the embedding's rounding may have moved the difference of any two logits.
    unreliable: Flags  # Where the logits may be off by more, since they hang on a network that has not been run.


@dataclass(frozen=True)
class FirstStage:
    """A cascade's first stage and router, run on cached embeddings. The arrays but `logits` have shape (reports,)."""

    cascade: Cascade
    routing: Routing
    logits: Floats  # Uncalibrated.
    attention: Floats
    error: Floats  # As in `Estimate`, for these logits.
    unsure: Flags  # Where the second stage is needed.
    borderline: Flags  # Where the error could change what runs next.

    @classmethod
    def run(cls, networks: Networks, cascade: Cascade, embeddings: Floats) -> Self:
        logits, attention = networks.apply_head(cascade.first, embeddings)
        error = _rounding_error(networks, cascade.first, embeddings)
        borderline = is_close_call(logits, error) & bool(cascade.check)
        router_logits = logits[:, :1]
        if cascade.router:
            router_logits, _ = networks.apply_head(cascade.router.head, embeddings)
            borderline |= is_close_call(router_logits, _rounding_error(networks, cascade.router.head, embeddings))
        routing = Routing.of(cascade, router_logits)
        if cascade.second:
            confidence = softmax(scaled_logits(cascade, logits)).max(axis=1)
            borderline |= could_cross(confidence, error * abs(cascade.scale), routing.settled_above)
        return cls(cascade, routing, logits, attention, error, is_unsure(cascade, routing, logits), borderline)


@dataclass(frozen=True)
class LaterStages:
    """What is known of the second stage and the detector. All but `second_logits` have shape (reports,)."""

    second_logits: Floats
    error: Floats  # As in `Estimate`, for these logits.
    has_second: Flags  # Where `second_logits` hold.
    detects_nothing: Flags  # Where the detector is known to see no finding.

    @classmethod
    def unknown(cls, first: FirstStage) -> Self:
        nowhere = np.zeros_like(first.unsure)
        return cls(np.zeros_like(first.logits), np.zeros_like(first.error), nowhere, nowhere)

    @classmethod
    def recovered(cls, old: FirstStage, stored_logits: Floats) -> Self:
        """From the logits that an older cascade gave, by taking away the part of its first stage, which is `old`."""
        first_weight, counts = old.routing.first_weight, old.routing.second_weight != 0
        second_weight = np.where(counts, old.routing.second_weight, np.float32(1))
        second_logits = (stored_logits - old.logits * first_weight) / second_weight
        has_second, detects_nothing = old.unsure & ~old.borderline & counts[:, 0], np.zeros_like(old.unsure)
        if check := old.cascade.check:
            was_lowered = np.isclose(softmax(stored_logits)[:, check.nothing_found], DISPUTED_CONFIDENCE, atol=1e-3)
            has_second &= ~was_lowered
            # Had the detector objected, the second stage or the dispute would have changed the logits.
            change = abs(stored_logits - scaled_logits(old.cascade, old.logits)).max(axis=1)
            answered_alone = ~old.unsure & ~old.borderline & (change <= old.error * abs(old.cascade.scale))
            detects_nothing = answered_alone & says_nothing(check, old.logits)
        error = old.error * abs(first_weight / second_weight)[:, 0]
        return cls(second_logits.astype(np.float32), error.astype(np.float32), has_second, detects_nothing)


def estimate(first: FirstStage, later: LaterStages) -> Estimate:
    """The output of `first.cascade`."""
    cascade, routing = first.cascade, first.routing
    logits = blended_logits(cascade, routing, first.logits, later.second_logits, first.unsure)
    blended_error = first.error * abs(routing.first_weight[:, 0]) + later.error * abs(routing.second_weight[:, 0])
    error = np.where(first.unsure, blended_error, first.error * abs(cascade.scale))
    unreliable = first.borderline | (first.unsure & ~later.has_second)
    if check := cascade.check:
        confirmed = both_rule_out(check, first.logits, later.second_logits, first.unsure)
        second_confidence = softmax(later.second_logits)[:, check.nothing_found]
        confirmed &= ~could_cross(second_confidence, later.error, CONFIRMING_CONFIDENCE)
        unreliable |= says_nothing(check, logits) & ~confirmed & ~later.detects_nothing
    return Estimate(logits, first.attention, error, unreliable)


def detector_signature(manifest: Manifest, cascade: Cascade) -> object:
    """Equal for two cascades that run on one embedding, and whose detectors object to the same reports."""
    encoders = {manifest.encoder_identity(head.encoder) for head in cached_heads(cascade)}
    return encoders, manifest.check_identity(cascade.check) if cascade.check else None


def second_stage_signature(manifest: Manifest, cascade: Cascade) -> object:
    """Equal for two second stages that give the same logits for the same excerpt."""
    second = cascade.second
    return (manifest.encoder_identity(second.encoder), manifest.hashes[second.file]) if second else None


def cached_heads(cascade: Cascade) -> list[HeadSpec]:
    """The heads that `FirstStage` runs."""
    return [cascade.first, cascade.router.head] if cascade.router else [cascade.first]


def is_close_call(logits: Floats, error: Floats) -> Flags:
    """Where an `error` in the logits could change which is the largest."""
    runner_up, best = np.sort(logits)[:, -2:].T
    close: Flags = best - runner_up <= error
    return close


def could_cross(confidence: Floats, error: Floats, threshold: ArrayLike) -> Flags:
    """Where an `error` in the logits could put `confidence` on the other side of `threshold`. NaN is never crossed."""
    margin = confidence * (1 - confidence) * np.expm1(error) + _FLOAT32_ERROR * (error > 0)
    close: Flags = abs(np.subtract(confidence, threshold)) < margin
    return close


def _rounding_error(networks: Networks, head: HeadSpec, embeddings: Floats) -> Floats:
    """How far float16 may have moved the difference of two of a head's logits: about seven standard deviations."""
    # A head's classifier is linear, so running it on the unit vectors and on zero reveals its weights.
    width = embeddings.shape[1]
    probed, _ = networks.apply_head(head, np.eye(width + 1, width, dtype=np.float32))
    weights = probed[:-1] - probed[-1]  # Shape (width, classes).
    largest_squares = (weights**2).max(axis=1, keepdims=True)
    error: Floats = 4 * _FLOAT16_ERROR * np.sqrt(np.einsum("rw,wc->rc", embeddings**2, largest_squares))[:, 0]
    return error
