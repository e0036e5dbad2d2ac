"""Gives a new model's predictions without running an encoder, from cached embeddings and the old model's predictions.

Embeddings are cached as float16, so logits that are worked out from them are slightly off. Wherever that could change
a report's suggestion, or whether it is auto-coded, the report is flagged, and must go through `Model.predict`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from regdesk.domain.prediction import needed_confidence
from regdesk.inference import deferral
from regdesk.inference.cascade import final_logits, needs_second_stage, scaled_logits
from regdesk.inference.deferral import Reasons, ReviewReason
from regdesk.inference.manifest import Cascade, HeadSpec, Manifest, TaskSpec
from regdesk.inference.model import Model
from regdesk.inference.runtime import Flags, Floats, softmax

_FLOAT16_ERROR = 2.0**-11  # The most that rounding to float16 changes a value, as a fraction of the value.
_FLOAT32_ERROR = 1e-6  # What float32 arithmetic may add to the error of a probability.


@dataclass(frozen=True)
class TaskPredictions:
    """One task's predictions for a batch of reports, as columns, without their evidence."""

    logits: Floats  # Shape (reports, classes), calibrated.
    attention: Floats  # Shape (reports,).
    reasons: list[ReviewReason]
    suggested: list[str]
    confidence: Floats  # Shape (reports,).


@dataclass(frozen=True)
class _Estimate:
    """A cascade's output as far as the cache gives it. All but `logits` have shape (reports,)."""

    logits: Floats
    attention: Floats
    error: Floats  # The most that the embedding's rounding may have moved the difference of any two logits.
    unreliable: Flags  # Where the logits may be off by more, since the second stage's are missing or may be needed.


class _EncoderIdentity(NamedTuple):
    """Equal for two encoders, in any models, that give the same outputs."""

    network_hash: str
    tokenizer_hash: str
    max_tokens: int | None


class CachedPredictor:
    """Predicts as `new_model` would, for reports whose stored predictions are `old_model`'s.

    Attributes:
        changed: the new model's tasks whose predictions may differ from the stored ones.
        possible: whether the cache can serve these two models at all. If not, do not call `predict`.
        encoder: the hash of the encoder whose embeddings `predict` takes, or "" if it needs none.
        evidence_of: for each changed task, the old task whose stored evidence it can take over.
    """

    def __init__(self, new_model: Model, old_model: Model) -> None:
        self._new_model, self._old_model = new_model, old_model
        new, old = self._new, self._old = new_model.manifest, old_model.manifest
        old_signatures = [_task_signature(old, spec) for spec in old.tasks]
        self.changed = [spec for spec in new.tasks if _task_signature(new, spec) not in old_signatures]

        # For each new cascade that an old task had too, that task's name. Its stored logits hold as they are.
        self._stored_as = {
            name: spec.task.name
            for name in new.cascades
            for spec in old.tasks
            if new.scoring(name) == old.scoring(spec.task.name)
        }
        old_screens = [_screen_signature(old, spec) for spec in old.tasks]
        self._same_screen = {spec.task.name for spec in new.tasks if _screen_signature(new, spec) in old_screens}
        self._needed = {name for spec in self.changed for name in self._cascades_behind(spec)}

        encoders = {_encoder_identity(new, new.cascades[name].first) for name in self._needed - self._stored_as.keys()}
        cached = {_encoder_identity(old, cascade.first) for cascade in old.cascades.values()}
        self.evidence_of = {spec.task.name: self._old_task_with_same_focus(spec) for spec in self.changed}
        self.possible = len(encoders) <= 1 and encoders <= cached and all(self.evidence_of.values())
        self.encoder = encoders.pop().network_hash if encoders else ""

    def predict(
        self, embeddings: Floats, stored: Mapping[str, TaskPredictions], own_thresholds: Mapping[str, float]
    ) -> tuple[dict[str, TaskPredictions], Flags]:
        """Gives the changed tasks' predictions by name, and flags for the reports that they do not hold for.

        `embeddings` has shape (reports, width), and the flags (reports,). `stored` has the predictions of every task
        of the old model. `own_thresholds` has the thresholds that the registry has set for the new model, by task.
        """
        estimates = {name: self._estimate(name, embeddings, stored) for name in self._needed}
        probabilities = {name: softmax(each.logits) for name, each in estimates.items()}
        unreliable = np.zeros(len(embeddings), bool)
        for each in estimates.values():
            runner_up, best = np.sort(each.logits)[:, -2:].T
            unreliable |= each.unreliable | (best - runner_up <= each.error)

        predictions, screen = {}, self._new.screen
        for spec in self.changed:
            task, estimate = spec.task, estimates[spec.task.name]
            suggested, confidence = deferral.top_class(task, probabilities[task.name])
            unreliable |= _could_cross(
                confidence, estimate.error, deferral.class_thresholds(spec.thresholds, suggested)
            )
            if task.name in own_thresholds:
                own = {code: needed_confidence(task, code, own_thresholds[task.name]) for code in task.classes}
                unreliable |= _could_cross(confidence, estimate.error, deferral.class_thresholds(own, suggested))

            if task.name in self._same_screen:
                from_screen = self._stored_screen_reasons(task.name, stored[task.name])
            else:
                from_screen = deferral.screen_reasons(screen, task.name, probabilities[screen.task.name])
                score = deferral.screen_score(screen, task.name, probabilities[screen.task.name])
                unreliable |= abs(score - screen.threshold) < estimates[screen.task.name].error

            reasons = deferral.review_reasons(self._new, spec, probabilities, from_screen)
            predictions[task.name] = TaskPredictions(
                estimate.logits, estimate.attention, reasons, suggested.tolist(), confidence
            )
        return predictions, unreliable

    def _cascades_behind(self, spec: TaskSpec) -> list[str]:
        """The cascades whose logits a task's predictions need."""
        screen = [] if spec.task.name in self._same_screen else [self._new.screen.task.name]
        return [spec.task.name, *deferral.conflicting_tasks(self._new, spec), *screen]

    def _old_task_with_same_focus(self, spec: TaskSpec) -> str:
        """An old task whose evidence came from the same channel of the same encoder, or "". A namesake is preferred."""

        def channel(manifest: Manifest, head: HeadSpec) -> object:
            return _encoder_identity(manifest, head), head.focus

        wanted = channel(self._new, spec.cascade.first)
        matches = [each.task.name for each in self._old.tasks if channel(self._old, each.cascade.first) == wanted]
        return spec.task.name if spec.task.name in matches else next(iter(matches), "")

    def _estimate(self, name: str, embeddings: Floats, stored: Mapping[str, TaskPredictions]) -> _Estimate:
        """The output of the new model's `cascades[name]`."""
        no_reports = np.zeros(len(embeddings), bool)
        if name in self._stored_as:
            same = stored[self._stored_as[name]]
            return _Estimate(same.logits, same.attention, np.zeros(len(embeddings), np.float32), no_reports)

        cascade = self._new.cascades[name]
        first = _FirstStage.run(self._new_model, cascade, embeddings)
        old_spec = self._old_task_with_same_second_stage(cascade)
        if not old_spec:
            logits, error = scaled_logits(cascade, first.logits), first.error * abs(cascade.scale)
            return _Estimate(logits, first.attention, error, first.unsure | first.borderline)

        # Where the old model ran the second stage, it stored blend[0] * first + blend[1] * second. Taking its first
        # stage's part away leaves the second's, which `ratio` brings to the weight that the new model gives it.
        old = old_spec.cascade
        old_first = _FirstStage.run(self._old_model, old, embeddings)
        ratio = cascade.blend[1] / old.blend[1]
        old_first_weight = old.blend[0] * cascade.blend[1] / old.blend[1]
        old_logits = stored[old_spec.task.name].logits
        weighted_second = old_logits * np.float32(ratio) - old_first.logits * np.float32(old_first_weight)
        has_second = old_first.unsure & ~old_first.borderline

        logits = final_logits(cascade, first.logits, weighted_second, first.unsure)
        blended_error = first.error * abs(cascade.blend[0]) + old_first.error * abs(old_first_weight)
        error = np.where(first.unsure, blended_error, first.error * abs(cascade.scale))
        return _Estimate(logits, first.attention, error, first.borderline | (first.unsure & ~has_second))

    def _old_task_with_same_second_stage(self, cascade: Cascade) -> TaskSpec | None:
        """An old task whose stored logits hold a part from this cascade's very second stage, if there is one."""
        if not cascade.second:
            return None
        wanted = _second_stage_signature(self._new, cascade)
        for spec in self._old.tasks:
            if _second_stage_signature(self._old, spec.cascade) == wanted:
                return spec if spec.cascade.blend[1] else None
        return None

    def _stored_screen_reasons(self, task: str, stored: TaskPredictions) -> Reasons:
        """The screen's reason comes before every other, so the stored reasons tell what an unchanged screen found."""
        possible = set(deferral.screen_concerns(self._new.screen, task).values())
        found = (reason if forced and reason in possible else None for reason, forced in stored.reasons)
        return np.fromiter(found, object, len(stored.reasons))


@dataclass(frozen=True)
class _FirstStage:
    """A cascade's first stage, run on cached embeddings. All but `logits` have shape (reports,)."""

    logits: Floats  # Uncalibrated.
    attention: Floats
    error: Floats  # As in `_Estimate`, for these logits.
    unsure: Flags  # Where the second stage is needed.
    borderline: Flags  # Where the error could change that.

    @classmethod
    def run(cls, model: Model, cascade: Cascade, embeddings: Floats) -> Self:
        logits, attention = model.apply_head(cascade.first, embeddings)
        error = _rounding_error(model, cascade.first, embeddings)
        borderline = np.zeros(len(embeddings), bool)
        if cascade.second:
            confidence = softmax(scaled_logits(cascade, logits)).max(axis=1)
            borderline = _could_cross(confidence, error * abs(cascade.scale), cascade.settled_above)
        return cls(logits, attention, error, needs_second_stage(cascade, logits), borderline)


def _rounding_error(model: Model, head: HeadSpec, embeddings: Floats) -> Floats:
    """How far float16 may have moved the difference of two of a head's logits: about seven standard deviations."""
    # A head's classifier is linear, so running it on the unit vectors and on zero reveals its weights.
    width = embeddings.shape[1]
    probed, _ = model.apply_head(head, np.eye(width + 1, width, dtype=np.float32))
    weights = probed[:-1] - probed[-1]  # Shape (width, classes).
    largest_squares = (weights**2).max(axis=1, keepdims=True)
    error: Floats = 4 * _FLOAT16_ERROR * np.sqrt(np.einsum("rw,wc->rc", embeddings**2, largest_squares))[:, 0]
    return error


def _could_cross(confidence: Floats, error: Floats, threshold: ArrayLike) -> Flags:
    """Where an `error` in the logits could put `confidence` on the other side of `threshold`. NaN is never crossed."""
    margin = confidence * (1 - confidence) * np.expm1(error) + _FLOAT32_ERROR * (error > 0)
    close: Flags = abs(np.subtract(confidence, threshold)) < margin
    return close


def _encoder_identity(manifest: Manifest, head: HeadSpec) -> _EncoderIdentity:
    encoder = manifest.encoders[head.encoder]
    return _EncoderIdentity(manifest.hashes[encoder.file], manifest.hashes[encoder.tokenizer], encoder.max_tokens)


def _second_stage_signature(manifest: Manifest, cascade: Cascade) -> object:
    """Equal for two cascades whose second stages get the same excerpt, and give it the same logits."""
    if not cascade.second:
        return None
    encoders = _encoder_identity(manifest, cascade.first), _encoder_identity(manifest, cascade.second)
    return encoders, manifest.hashes[cascade.second.file]


def _screen_signature(manifest: Manifest, spec: TaskSpec) -> object:
    """Equal in two models whose screens send the same reports of this task for review, with the same reasons."""
    screen, name = manifest.screen, spec.task.name
    classes = list(screen.task.classes.items())
    return name, manifest.scoring(screen.task.name), screen.threshold, classes, deferral.screen_concerns(screen, name)


def _task_signature(manifest: Manifest, spec: TaskSpec) -> object:
    """Equal in two models that give this task the very same predictions."""
    conflicts = [each for each in manifest.conflicts if spec.task.name in each]
    others = {
        task.name: (manifest.scoring(key), list(task.classes))
        for key, task in deferral.conflicting_tasks(manifest, spec).items()
    }
    return spec.task, manifest.judging(spec), _screen_signature(manifest, spec), conflicts, others
