"""Gives a new model's predictions without running an encoder, from cached embeddings and the old model's predictions.

`cached_cascade` gives the logits, which may be slightly off. Wherever that could change a report's suggestion, or
whether it is auto-coded, the report is flagged, and must go through `Model.predict`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from regdesk.domain.prediction import needed_confidence
from regdesk.inference import deferral
from regdesk.inference.cached_cascade import (
    Estimate,
    FirstStage,
    LaterStages,
    cached_heads,
    could_cross,
    detector_signature,
    estimate,
    is_close_call,
    second_stage_signature,
)
from regdesk.inference.deferral import Reasons, ReviewReason
from regdesk.inference.manifest import HeadSpec, Manifest, TaskSpec
from regdesk.inference.model import Model
from regdesk.inference.runtime import Flags, Floats, softmax


@dataclass(frozen=True)
class TaskPredictions:
    """One task's predictions for a batch of reports, as columns, without their evidence."""

    logits: Floats  # Shape (reports, classes), calibrated.
    attention: Floats  # Shape (reports,).
    reasons: list[ReviewReason]
    suggested: list[str]
    confidence: Floats  # Shape (reports,).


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

        heads = [head for name in self._needed - self._stored_as.keys() for head in cached_heads(new.cascades[name])]
        encoders = {new.encoder_identity(head.encoder) for head in heads}
        cached = {old.encoder_identity(cascade.first.encoder) for cascade in old.cascades.values()}
        self.evidence_of = {spec.task.name: self._old_task_with_same_focus(spec) for spec in self.changed}
        self.possible = len(encoders) <= 1 and encoders <= cached and all(self.evidence_of.values())
        self.encoder = new.encoder_hash(heads[0].encoder) if heads else ""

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
            unreliable |= each.unreliable | is_close_call(each.logits, each.error)

        predictions, screen = {}, self._new.screen
        for spec in self.changed:
            task, output = spec.task, estimates[spec.task.name]
            suggested, confidence = deferral.top_class(task, probabilities[task.name])
            unreliable |= could_cross(confidence, output.error, deferral.class_thresholds(spec.thresholds, suggested))
            if task.name in own_thresholds:
                own = {code: needed_confidence(task, code, own_thresholds[task.name]) for code in task.classes}
                unreliable |= could_cross(confidence, output.error, deferral.class_thresholds(own, suggested))

            if task.name in self._same_screen:
                from_screen = self._stored_screen_reasons(task.name, stored[task.name])
            else:
                from_screen = deferral.screen_reasons(screen, task.name, probabilities[screen.task.name])
                score = deferral.screen_score(screen, task.name, probabilities[screen.task.name])
                unreliable |= abs(score - screen.threshold) < estimates[screen.task.name].error

            reasons = deferral.review_reasons(self._new, spec, probabilities, from_screen)
            predictions[task.name] = TaskPredictions(
                output.logits, output.attention, reasons, suggested.tolist(), confidence
            )
        return predictions, unreliable

    def _cascades_behind(self, spec: TaskSpec) -> list[str]:
        """The cascades whose logits a task's predictions need."""
        screen = [] if spec.task.name in self._same_screen else [self._new.screen.task.name]
        return [spec.task.name, *deferral.conflicting_tasks(self._new, spec), *screen]

    def _old_task_with_same_focus(self, spec: TaskSpec) -> str:
        """An old task whose evidence came from the same channel of the same encoder, or "". A namesake is preferred."""

        def channel(manifest: Manifest, head: HeadSpec) -> object:
            return manifest.encoder_identity(head.encoder), head.focus

        wanted = channel(self._new, spec.cascade.first)
        matches = [each.task.name for each in self._old.tasks if channel(self._old, each.cascade.first) == wanted]
        return spec.task.name if spec.task.name in matches else next(iter(matches), "")

    def _estimate(self, name: str, embeddings: Floats, stored: Mapping[str, TaskPredictions]) -> Estimate:
        """The output of the new model's `cascades[name]`."""
        no_reports = np.zeros(len(embeddings), bool)
        if name in self._stored_as:
            same = stored[self._stored_as[name]]
            return Estimate(same.logits, same.attention, np.zeros(len(embeddings), np.float32), no_reports)

        cascade = self._new.cascades[name]
        first = FirstStage.run(self._new_model.networks, cascade, embeddings)
        return estimate(first, self._later_stages(first, embeddings, stored))

    def _later_stages(
        self, first: FirstStage, embeddings: Floats, stored: Mapping[str, TaskPredictions]
    ) -> LaterStages:
        """What an old task with the same detector, and if possible the same second stage, tells of them."""
        cascade, unknown = first.cascade, LaterStages.unknown(first)
        detector, second = detector_signature(self._new, cascade), second_stage_signature(self._new, cascade)
        same_detector = [spec for spec in self._old.tasks if detector_signature(self._old, spec.cascade) == detector]
        same_both = [
            spec for spec in same_detector if second and second_stage_signature(self._old, spec.cascade) == second
        ]
        if not (same_both or (same_detector and cascade.check)):
            return unknown
        spec = (same_both or same_detector)[0]
        old_first = FirstStage.run(self._old_model.networks, spec.cascade, embeddings)
        recovered = LaterStages.recovered(old_first, stored[spec.task.name].logits)
        return recovered if same_both else replace(unknown, detects_nothing=recovered.detects_nothing)

    def _stored_screen_reasons(self, task: str, stored: TaskPredictions) -> Reasons:
        """The screen's reason comes before every other, so the stored reasons tell what an unchanged screen found."""
        possible = set(deferral.screen_concerns(self._new.screen, task).values())
        found = (reason if forced and reason in possible else None for reason, forced in stored.reasons)
        return np.fromiter(found, object, len(stored.reasons))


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
