"""Runs a model: report texts in, predictions out."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import inf
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from regdesk.domain.errors import ModelError
from regdesk.domain.messages import ModelProblem, Reason
from regdesk.domain.prediction import Prediction
from regdesk.domain.task import Task
from regdesk.inference import deferral
from regdesk.inference.cascade import final_logits, needs_second_stage
from regdesk.inference.encoder import Encoder, EncoderOutput
from regdesk.inference.evidence import passage
from regdesk.inference.manifest import Cascade, Files, HeadSpec, Manifest, TaskSpec, path_or_bytes
from regdesk.inference.package import read_model
from regdesk.inference.runtime import Floats, open_session, softmax
from regdesk.paths import STARTER_MODEL

MAX_TASKS, MAX_CLASSES = 20, 1000
_SHORT_SAMPLE = "Left breast, core biopsy: invasive ductal carcinoma."
_LONG_SAMPLE = "Colon: no tumor seen. " * 120

# Second-stage outputs, which cascades share, by first encoder's name, second encoder's name and report's index.
_SecondStageCache = dict[tuple[str, str, int], EncoderOutput]


@dataclass(frozen=True, slots=True)
class ModelOutput:
    """What a model makes of one report."""

    predictions: dict[str, Prediction]  # By task name.
    embeddings: dict[str, Floats]  # Each has shape (width,). The key is the hash of a first-stage encoder that ran.


@dataclass(frozen=True)
class _CascadeOutput:
    """One cascade's output for a batch of reports."""

    logits: Floats  # Shape (reports, classes), calibrated.
    attention: Floats  # Shape (reports,).
    focus: Sequence[Floats] = ()  # For each report, a weight for each of its words.
    reused: Sequence[
        Prediction
    ] = ()  # In place of `focus`, if the cascade was not run: the predictions it gave before.

    def evidence(self, text: str, index: int) -> tuple[int, str]:
        if self.reused:
            return self.reused[index].evidence_start, self.reused[index].evidence
        return passage(text, self.focus[index])


class Model:
    """A model that is ready to predict. Its networks are loaded on first use. It is safe to share between threads."""

    def __init__(self, files: Files, try_out: bool = False) -> None:
        """`files` is a model's folder, its files' contents by name, or the path of a `.regdesk-model` file.

        `try_out` loads and runs every network on sample text, so that a faulty model raises ModelError here, and not
        partway through a registry's reports. A `.regdesk-model` file is always tried out.
        """
        if isinstance(files, Path) and files.is_file():
            files, try_out = read_model(files), True
        self.manifest = Manifest.load(files)
        self.version = self.manifest.version
        self.tasks = [spec.task for spec in self.manifest.tasks]
        self._files = files
        self._cascades = self.manifest.cascades
        self._encoders: dict[str, Encoder] = {}
        self._head_sessions: dict[str, Any] = {}
        self._loading = Lock()
        if try_out and not (_has_usable_tasks(self.manifest) and self._runs_on_samples()):
            raise ModelError(ModelProblem.MODEL_DOES_NOT_RUN(most_tasks=MAX_TASKS, most_classes=MAX_CLASSES))

    def encoder(self, name: str) -> Encoder:
        """One of `manifest.encoders`. A batch of easy reports never needs the second stage's, so it is never loaded."""
        with self._loading:
            if name not in self._encoders:
                self._encoders[name] = Encoder(self._files, self.manifest.encoders[name])
            return self._encoders[name]

    def apply_head(self, head: HeadSpec, embeddings: Floats) -> tuple[Floats, Floats]:
        """Runs a head on embeddings of shape (reports, width), each report by itself.

        Returns the uncalibrated logits, with shape (reports, classes), and attention scores, with shape (reports,).
        """
        with self._loading:
            if head.file not in self._head_sessions:
                self._head_sessions[head.file] = open_session(path_or_bytes(self._files, head.file))
        logits, attention = self._head_sessions[head.file].run(["logits", "attention"], {"embeddings": embeddings})
        return logits, attention

    def run_head(self, head: HeadSpec, encoded: Sequence[EncoderOutput]) -> tuple[Floats, Floats]:
        """`apply_head` on an encoder's outputs."""
        return self.apply_head(head, np.stack([each.embedding for each in encoded]))

    def predict(
        self, texts: Sequence[str], known: Mapping[str, Sequence[Prediction]] | None = None
    ) -> list[ModelOutput]:
        """Gives an output for each text.

        `known` has earlier predictions, one for each text, by their keys in `manifest.cascades`. Those cascades are not
        run: their logits and evidence are reused, and pass through this model's screen, conflicts and thresholds.
        """
        if not texts:
            return []
        words, known = [text.split() for text in texts], known or {}
        to_run = {name: cascade for name, cascade in self._cascades.items() if name not in known}
        first_encoders = {cascade.first.encoder for cascade in to_run.values()}
        encoded = {name: self.encoder(name).read(words) for name in first_encoders}
        second_stage: _SecondStageCache = {}
        outputs = {name: _reused_output(predictions) for name, predictions in known.items()}
        for name, cascade in to_run.items():
            outputs[name] = self._run_cascade(cascade, words, encoded[cascade.first.encoder], second_stage)

        probabilities = {name: softmax(output.logits) for name, output in outputs.items()}
        predictions = {
            spec.task.name: list(self._predictions(spec, texts, outputs[spec.task.name], probabilities))
            for spec in self.manifest.tasks
        }
        encoded_by_hash = {self.manifest.encoder_hash(name): each for name, each in encoded.items()}
        return [
            ModelOutput(
                {task: each[index] for task, each in predictions.items()},
                {encoder: each[index].embedding for encoder, each in encoded_by_hash.items()},
            )
            for index in range(len(texts))
        ]

    def _run_cascade(
        self,
        cascade: Cascade,
        words: Sequence[Sequence[str]],
        encoded: Sequence[EncoderOutput],
        second_stage: _SecondStageCache,
    ) -> _CascadeOutput:
        """`words` and `encoded` hold each report's words, and what the cascade's first encoder made of them."""
        first_logits, attention = self.run_head(cascade.first, encoded)
        focus = [each.focus[cascade.first.focus] for each in encoded]
        unsure = needs_second_stage(cascade, first_logits)
        second_logits = np.zeros_like(first_logits)
        if second := cascade.second:
            for index in np.flatnonzero(unsure).tolist():
                key = (cascade.first.encoder, second.encoder, index)
                if key not in second_stage:
                    second_stage[key] = self.encoder(second.encoder).reread(words[index], encoded[index].focus)
                second_logits[index] = self.run_head(second, [second_stage[key]])[0][0]
                focus[index] = focus[index] + second_stage[key].focus[second.focus]
        logits = final_logits(cascade, first_logits, second_logits * np.float32(cascade.blend[1]), unsure)
        return _CascadeOutput(logits, attention, focus)

    def _predictions(
        self, spec: TaskSpec, texts: Sequence[str], output: _CascadeOutput, probabilities: Mapping[str, Floats]
    ) -> Iterator[Prediction]:
        """One task's prediction for each text. `probabilities` has every cascade's, with shape (reports, classes)."""
        task, screen = spec.task, self.manifest.screen
        suggested, confidence = deferral.top_class(task, probabilities[task.name])
        from_screen = deferral.screen_reasons(screen, task.name, probabilities[screen.task.name])
        reasons = deferral.review_reasons(self.manifest, spec, probabilities, from_screen)
        for index, (text, (reason, forced_review)) in enumerate(zip(texts, reasons, strict=True)):
            if not any(character.isalnum() for character in text):
                yield _no_text_prediction(task)
                continue
            evidence_start, evidence = output.evidence(text, index)
            yield Prediction(
                suggested=suggested[index],
                confidence=float(confidence[index]),
                reason=reason,
                forced_review=forced_review,
                evidence=evidence,
                evidence_start=evidence_start,
                scores=array("f", output.logits[index].tolist()),
                attention=float(output.attention[index]),
            )

    def _runs_on_samples(self) -> bool:
        """Whether both stages of every cascade give finite logits, and whole predictions can be made."""
        words = [_LONG_SAMPLE.split()]
        try:
            for cascade in self._cascades.values():
                encoded = self.encoder(cascade.first.encoder).read(words)
                both_stages = replace(cascade, settled_above=inf)
                if not np.isfinite(self._run_cascade(both_stages, words, encoded, {}).logits).all():
                    return False
            self.predict([_SHORT_SAMPLE, _LONG_SAMPLE])
        except (ModelError, MemoryError):
            raise
        except Exception:  # Neither ONNX Runtime's errors nor the tokenizer's have a base class of their own.
            return False
        return True


@cache
def starter_model() -> Model:
    """The model that comes with regdesk."""
    return Model(STARTER_MODEL)


def starter_encoder() -> str:
    """The hash of the starter's first-stage encoder, which runs on every report."""
    manifest = starter_model().manifest
    return manifest.encoder_hash(manifest.tasks[0].cascade.first.encoder)


def _has_usable_tasks(manifest: Manifest) -> bool:
    """The limits on a model's size, and the rules between fields, which the manifest's annotations cannot state."""
    tasks = [spec.task for spec in manifest.tasks]
    names = [task.name for task in (*tasks, manifest.screen.task)]
    return (
        len(tasks) <= MAX_TASKS
        and len(set(names)) == len(names)
        and all(2 <= len(task.classes) <= MAX_CLASSES and "" not in task.classes for task in tasks)
        and all(task.nothing_found in (None, *task.classes) for task in tasks)
    )


def _reused_output(predictions: Sequence[Prediction]) -> _CascadeOutput:
    logits = np.array([each.scores for each in predictions], np.float32)
    attention = np.array([each.attention for each in predictions], np.float32)
    return _CascadeOutput(logits, attention, reused=predictions)


def _no_text_prediction(task: Task) -> Prediction:
    return Prediction(task.nothing_found or next(iter(task.classes)), 0.0, Reason.NO_TEXT(), forced_review=True)
