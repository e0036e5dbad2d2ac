"""A model at work: report texts in, predictions out."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np

from regdesk.domain.errors import ModelError
from regdesk.domain.messages import ModelProblem, Reason
from regdesk.domain.prediction import Prediction
from regdesk.inference import deferral
from regdesk.inference.encoder import Encoder, EncoderOutput
from regdesk.inference.evidence import passage
from regdesk.inference.manifest import Cascade, Files, HeadSpec, Manifest, path_or_bytes
from regdesk.inference.package import read_model
from regdesk.inference.runtime import Floats, open_session, softmax
from regdesk.paths import STARTER_MODEL

MOST_TASKS, MOST_CLASSES = 20, 1000
_TRIAL = ("Left breast, core biopsy: invasive ductal carcinoma.", "Colon: no tumor seen. " * 120)


@dataclass(frozen=True)
class _Scores:
    """One task's scores for a run of reports."""

    logits: Floats
    attention: Floats
    focus: list[Floats]
    known: Sequence[Prediction] = ()  # Where the scores were not computed, but taken from these.

    def evidence(self, text: str, position: int) -> tuple[int, str]:
        if self.known:
            return self.known[position].evidence_start, self.known[position].evidence
        return passage(text, self.focus[position])


@dataclass(frozen=True, slots=True)
class ModelOutput:
    predictions: dict[str, Prediction]  # By task name.
    embeddings: dict[str, Floats]  # By the hash of each first reader's encoder.


class Model:
    """Safe to share between threads."""

    def __init__(self, files: Files, try_out: bool = False) -> None:
        """Takes a shared file too, which is always tried out: it is refused now, if it would fail on some report."""
        if isinstance(files, Path) and files.is_file():
            files, try_out = read_model(files), True
        if not try_out:
            self._open(files)
            return
        try:
            self._open(files)
            sound = self._is_sound()
        except (ModelError, MemoryError):
            raise
        except Exception:  # Neither ONNX Runtime's errors nor the tokenizer's have a base class of their own.
            sound = False
        if not sound:
            raise ModelError(ModelProblem.MODEL_DOES_NOT_RUN(most_tasks=MOST_TASKS, most_classes=MOST_CLASSES))

    def _open(self, files: Files) -> None:
        self.manifest = Manifest.load(files)
        self.version = self.manifest.version
        self.tasks = [spec.task for spec in self.manifest.tasks]
        self._files = files
        self._cascades = self.manifest.cascades
        self._heads = {head.file: open_session(path_or_bytes(files, head.file)) for head in self.manifest.heads}
        self._encoders: dict[str, Encoder] = {}
        self._loading = Lock()

    def _is_sound(self) -> bool:
        manifest, tasks, words = self.manifest, self.tasks, _TRIAL[1].split()
        if not 0 < len({task.name for task in tasks} - {manifest.screen.task.name}) == len(tasks) <= MOST_TASKS:
            return False
        for cascade in self._cascades.values():
            (reading,) = self.encoder(cascade.first.encoder).read([words])
            asking_both = replace(cascade, settled_above=cascade.settled_above + 2)
            if not np.isfinite(self._score(asking_both, [words], [reading], {}).logits).all():
                return False
        self.predict(_TRIAL)
        return all(
            1 < len(task.classes) <= MOST_CLASSES and all(task.classes) and task.nothing_found in (None, *task.classes)
            for task in tasks
        )

    def encoder(self, name: str) -> Encoder:
        """Loaded on first use, since a run of easy reports never needs the second reader."""
        with self._loading:
            if name not in self._encoders:
                self._encoders[name] = Encoder(self._files, self.manifest.encoders[name])
            return self._encoders[name]

    def run_head(self, head: HeadSpec, readings: Sequence[EncoderOutput]) -> tuple[Floats, Floats]:
        """Each report's logits as a bag of one, and its attention score."""
        return self.apply_head(head, np.stack([reading.embedding for reading in readings]))

    def apply_head(self, head: HeadSpec, embeddings: Floats) -> tuple[Floats, Floats]:
        logits, attention = self._heads[head.file].run(["logits", "attention"], {"embeddings": embeddings})
        return logits, attention

    def predict(
        self, texts: Sequence[str], known: Mapping[str, Sequence[Prediction]] | None = None
    ) -> list[ModelOutput]:
        """A cascade that `known` has predictions of, one per text, is not run. Its scores are only judged again."""
        if not texts:
            return []
        words, known = [text.split() for text in texts], known or {}
        to_run = {name: cascade for name, cascade in self._cascades.items() if name not in known}
        first_readers = {cascade.first.encoder for cascade in to_run.values()}
        readings = {name: self.encoder(name).read(words) for name in first_readers}
        rereadings: dict[tuple[str, str, int], EncoderOutput] = {}
        scores = {
            name: self._score(cascade, words, readings[cascade.first.encoder], rereadings)
            for name, cascade in to_run.items()
        } | {name: _recalled(predictions) for name, predictions in known.items()}
        probabilities = {name: softmax(each.logits).tolist() for name, each in scores.items()}
        hashes = {name: self.manifest.hashes[self.manifest.encoders[name].file] for name in readings}
        return [
            ModelOutput(
                self._predictions(text, at, scores, {name: rows[at] for name, rows in probabilities.items()}),
                {hashes[name]: each[at].embedding for name, each in readings.items()},
            )
            for at, text in enumerate(texts)
        ]

    def _score(
        self,
        cascade: Cascade,
        words: Sequence[Sequence[str]],
        readings: Sequence[EncoderOutput],
        rereadings: dict[tuple[str, str, int], EncoderOutput],
    ) -> _Scores:
        first_logits, attention = self.run_head(cascade.first, readings)
        logits = first_logits * np.float32(cascade.scale)
        focus = [reading.focus[cascade.first.focus] for reading in readings]
        if second := cascade.second:
            for position in np.flatnonzero(softmax(logits).max(axis=1) < cascade.settled_above).tolist():
                key = (cascade.first.encoder, second.encoder, position)
                if key not in rereadings:
                    rereadings[key] = self.encoder(second.encoder).reread(words[position], readings[position].focus)
                second_logits, _ = self.run_head(second, [rereadings[key]])
                logits[position] = cascade.blend[0] * first_logits[position] + cascade.blend[1] * second_logits[0]
                focus[position] = focus[position] + rereadings[key].focus[second.focus]
        return _Scores(logits, attention, focus)

    def _predictions(
        self, text: str, position: int, scores: dict[str, _Scores], probabilities: dict[str, list[float]]
    ) -> dict[str, Prediction]:
        if not any(character.isalnum() for character in text):
            return {
                task.name: Prediction(task.nothing_found or next(iter(task.classes)), 0.0, Reason.NO_TEXT(), True)
                for task in self.tasks
            }
        reasons = deferral.reasons(self.manifest, probabilities)
        predictions = {}
        for task in self.tasks:
            task_scores = scores[task.name]
            confidence, suggested = max(zip(probabilities[task.name], task.classes, strict=True))
            start, evidence = task_scores.evidence(text, position)
            logits = array("f", task_scores.logits[position].tolist())
            attention = float(task_scores.attention[position])
            predictions[task.name] = Prediction(
                suggested, confidence, *reasons[task.name], evidence, start, logits, attention
            )
        return predictions


@cache
def starter_model() -> Model:
    return Model(STARTER_MODEL)


def starter_encoder() -> str:
    """The hash of the encoder that reads every report."""
    manifest = starter_model().manifest
    return manifest.hashes[manifest.encoders[manifest.tasks[0].cascade.first.encoder].file]


def _recalled(known: Sequence[Prediction]) -> _Scores:
    logits = np.array([each.scores for each in known], np.float32)
    return _Scores(logits, np.array([each.attention for each in known], np.float32), [], known)
