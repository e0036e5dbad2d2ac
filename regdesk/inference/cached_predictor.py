"""A model's answers without reading the reports: from their cached embeddings, and what the model before it said.

It answers only where reading the report would give the same suggestion, and would auto-code it or not alike.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from regdesk.domain.messages import Message
from regdesk.domain.prediction import needed_confidence
from regdesk.domain.task import Task
from regdesk.inference import deferral
from regdesk.inference.manifest import Cascade, HeadSpec, Manifest, TaskSpec, frozen_head_name
from regdesk.inference.model import Model
from regdesk.inference.runtime import Floats, softmax

_ROUNDING = 2.0**-11  # The most that float16 is off by, as a share of the value.
_Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class TaskPredictions:
    """One task's predictions for a run of reports, but for their evidence."""

    logits: Floats
    attention: Floats
    reasons: list[tuple[Message | None, bool]]  # Each with whether it is firm.
    suggested: list[str]
    confidence: Floats

    @classmethod
    def from_scores(
        cls, task: Task, logits: Floats, attention: Floats, reasons: list[tuple[Message | None, bool]]
    ) -> Self:
        """Works out the suggestions and their confidence from the logits."""
        return cls(logits, attention, reasons, *deferral.suggestions(task, softmax(logits)))


@dataclass(frozen=True)
class _Scores:
    logits: Floats
    attention: Floats
    slack: Any = 0.0  # How far the rounding of each embedding may have moved the difference of two logits.
    unknown: Any = False  # Which reports must be read.


class CachedPredictor:
    def __init__(self, model: Model, before: Model) -> None:
        self._model, self._before = model, before
        new, old = self._new, self._old = model.manifest, before.manifest
        standing = [_grounds(old, spec) for spec in old.tasks]
        self.changed = [spec for spec in new.tasks if _grounds(new, spec) not in standing]
        self._stored = {
            name: spec.task.name
            for name in new.cascades
            for spec in old.tasks
            if new.scoring(name) == old.scoring(spec.task.name)
        }
        screenings = [_screening(old, spec) for spec in old.tasks]
        self._screened = {spec.task.name for spec in new.tasks if _screening(new, spec) in screenings}
        needed = {name for spec in self.changed for name in self._needs(spec)} - self._stored.keys()
        readers = {_reader(new, new.cascades[name].first) for name in needed}
        # By changed task: the earlier task whose evidence is its own, since the same focus pointed at it.
        self.evidence_of = {spec.task.name: self._same_focus(spec) for spec in self.changed}
        cached = {_reader(old, cascade.first) for cascade in old.cascades.values()}
        self.possible = len(readers) <= 1 and readers <= cached and all(self.evidence_of.values())
        self.encoder = readers.pop()[0] if readers else ""  # Its hash.

    def predict(
        self, embeddings: Floats, stored: Mapping[str, TaskPredictions], own_thresholds: Mapping[str, float]
    ) -> tuple[dict[str, TaskPredictions], _Flags]:
        """The changed tasks' predictions, and which reports they do not hold for. `stored` has every earlier task."""
        names = {name for spec in self.changed for name in self._needs(spec)}
        scores = {name: self._score(name, embeddings, stored) for name in names}
        shares = {name: softmax(each.logits) for name, each in scores.items()}
        unknown = np.zeros(len(embeddings), bool)
        for each in scores.values():
            runner_up, best = np.sort(each.logits)[:, -2:].T
            unknown |= each.unknown | (best - runner_up <= each.slack)
        found = {}
        for spec in self.changed:
            name, codes = spec.task.name, spec.task.classes
            own, best = scores[name], shares[name].argmax(1)
            needed = np.array([spec.thresholds.get(code, 0.0) for code in codes])[best]
            unknown |= _near(own, needed)
            if name in own_thresholds:
                local = [needed_confidence(spec.task, code, own_thresholds[name]) for code in codes]
                unknown |= _near(own, np.array(local)[best])
            screen = self._new.screen
            if spec.task.name in self._screened:
                screened, slack = self._screen_as_before(name, stored[name]), 0.0
            else:
                screened, slack = shares[screen.task.name], scores[screen.task.name].slack
            concern = screened[:, [name in screen.defers.get(code, ()) for code in screen.task.classes]].sum(1)
            unknown |= abs(concern - screen.threshold) < slack
            plain = (shares[name].max(1) >= needed) & (concern < screen.threshold)
            asked = {each: shares[each] for each in self._needs(spec)} | {screen.task.name: screened}
            found[name] = TaskPredictions.from_scores(
                spec.task, own.logits, own.attention, self._reasons(spec, asked, plain)
            )
        return found, unknown

    def _needs(self, spec: TaskSpec) -> list[str]:
        """The cascades that a task's answer rests on."""
        screen = [] if spec.task.name in self._screened else [self._new.screen.task.name]
        return [spec.task.name, *_rivals(self._new, spec).values(), *screen]

    def _same_focus(self, spec: TaskSpec) -> str:
        def focus(manifest: Manifest, head: HeadSpec) -> object:
            return _reader(manifest, head), head.focus

        own = focus(self._new, spec.cascade.first)
        alike = [each.task.name for each in self._old.tasks if focus(self._old, each.cascade.first) == own]
        return spec.task.name if spec.task.name in alike else next(iter(alike), "")

    def _score(self, name: str, embeddings: Floats, stored: Mapping[str, TaskPredictions]) -> _Scores:
        if name in self._stored:
            return _Scores(stored[self._stored[name]].logits, stored[self._stored[name]].attention)
        cascade = self._new.cascades[name]
        first = _first_reading(self._model, cascade, embeddings)
        alone = _scaled(first, cascade.scale)
        if not cascade.second:
            return alone
        asks, unknown = softmax(alone.logits).max(1) < cascade.settled_above, _near(alone, cascade.settled_above)
        alike = (
            each for each in self._old.tasks if _rereading(self._old, each.cascade) == _rereading(self._new, cascade)
        )
        if not (earlier := next(alike, None)) or not earlier.cascade.blend[1]:
            return replace(alone, unknown=unknown | asks)
        # Where the earlier model asked the same second reader, its logits are what the first reader's leave over.
        old = earlier.cascade
        old_first = _first_reading(self._before, old, embeddings)
        old_alone = _scaled(old_first, old.scale)
        was_asked = (softmax(old_alone.logits).max(1) < old.settled_above) & ~_near(old_alone, old.settled_above)
        ours, theirs = (
            _scaled(first, cascade.blend[0]),
            _scaled(old_first, old.blend[0] * cascade.blend[1] / old.blend[1]),
        )
        second = stored[earlier.task.name].logits * np.float32(cascade.blend[1] / old.blend[1]) - theirs.logits
        logits = np.where(asks[:, None], ours.logits + second, alone.logits)
        slack = np.where(asks, ours.slack + theirs.slack, alone.slack)
        return _Scores(logits, first.attention, slack, unknown | (asks & ~was_asked))

    def _screen_as_before(self, task: str, said: TaskPredictions) -> Floats:
        """The screen's reason outranks every other, so a stored reason tells what it found."""
        screen, classes = self._new.screen, self._new.screen.task.classes
        position: dict[tuple[Message | None, bool], int] = {
            (deferral.screen_reason(screen, code), True): at
            for at, code in enumerate(classes)
            if task in screen.defers.get(code, ())
        }
        found = [position.get(each, -1) for each in said.reasons]
        return np.eye(len(classes) + 1, len(classes), dtype=np.float32)[found]

    def _reasons(
        self, spec: TaskSpec, shares: Mapping[str, Floats], plain: _Flags
    ) -> list[tuple[Message | None, bool]]:
        """Plain reports, which are sure and not screened out, have the same reason if they have the same answers."""
        others = [replace(each, frozen_heads=(), thresholds={}) for each in self._new.tasks if each.task.name in shares]
        frozen_heads = [each for each in spec.frozen_heads if frozen_head_name(spec, each) in shares]
        tasks = [
            replace(spec, frozen_heads=frozen_heads),
            *(each for each in others if each.task.name != spec.task.name),
        ]
        manifest = replace(self._new, tasks=tasks)
        kinds = zip(*(each.argmax(1).tolist() for each in shares.values()), strict=True)
        known: dict[object, tuple[Message | None, bool]] = {}
        reasons = []
        for at, (kind, is_plain) in enumerate(zip(kinds, plain.tolist(), strict=True)):
            if (key := kind if is_plain else at) not in known:
                probabilities = {name: each[at].tolist() for name, each in shares.items()}
                known[key] = deferral.reasons(manifest, probabilities)[spec.task.name]
            reasons.append(known[key])
        return reasons


def _first_reading(model: Model, cascade: Cascade, embeddings: Floats) -> _Scores:
    """A head's classifier is linear, so its weights show. The slack is about seven standard deviations."""
    width = embeddings.shape[1]
    probed, _ = model.apply_head(cascade.first, np.eye(width + 1, width, dtype=np.float32))
    slack = (
        4
        * _ROUNDING
        * np.sqrt(np.einsum("re,ec->rc", embeddings**2, ((probed[:-1] - probed[-1]) ** 2).max(1, keepdims=True)))[:, 0]
    )
    return _Scores(*model.apply_head(cascade.first, embeddings), slack)


def _scaled(scores: _Scores, factor: float) -> _Scores:
    return _Scores(scores.logits * np.float32(factor), scores.attention, scores.slack * abs(factor))


def _near(scores: _Scores, confidence: Any) -> _Flags:
    """Whether rounding could have carried the top share across `confidence`. Float32 adds a little of its own."""
    share = softmax(scores.logits).max(1)
    near: _Flags = abs(share - confidence) < share * (1 - share) * np.expm1(scores.slack) + 1e-6 * (scores.slack > 0)
    return near


def _reader(manifest: Manifest, head: HeadSpec) -> tuple[str, str, int | None]:
    encoder = manifest.encoders[head.encoder]
    return manifest.hashes[encoder.file], manifest.hashes[encoder.tokenizer], encoder.max_tokens


def _rereading(manifest: Manifest, cascade: Cascade) -> object:
    """Equal where the second reader is shown the same words, and makes the same of them."""
    if not (second := cascade.second):
        return None
    return _reader(manifest, cascade.first), _reader(manifest, second), manifest.hashes[second.file]


def _screening(manifest: Manifest, spec: TaskSpec) -> object:
    screen, name = manifest.screen, spec.task.name
    concerns = [(code, reason, name in screen.defers.get(code, ())) for code, reason in screen.task.classes.items()]
    return name, manifest.scoring(screen.task.name), screen.threshold, concerns


def _rivals(manifest: Manifest, spec: TaskSpec) -> dict[str, str]:
    """Each task that this one may conflict with, and the cascade that speaks for it."""
    speaking = {each.task.name: each.task.name for each in manifest.tasks if each.task.name != spec.task.name}
    speaking |= {each.task.name: frozen_head_name(spec, each) for each in spec.frozen_heads}
    named = {other for conflict in manifest.conflicts if spec.task.name in conflict for other in conflict}
    return {task: cascade for task, cascade in speaking.items() if task in named}


def _grounds(manifest: Manifest, spec: TaskSpec) -> object:
    """Equal in any two models that give this task the very same predictions."""
    conflicts = [each for each in manifest.conflicts if spec.task.name in each]
    classes = {each.task.name: list(each.task.classes) for each in (*manifest.tasks, *spec.frozen_heads)}
    rivals = {task: (manifest.scoring(name), classes[task]) for task, name in _rivals(manifest, spec).items()}
    return spec.task, manifest.judging(spec), _screening(manifest, spec), conflicts, rivals
