"""A model folder at work: report texts in, predictions out."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import numpy as np

from regdesk.domain.prediction import Prediction
from regdesk.inference import deferral
from regdesk.inference.encoder import Encoder, Reading
from regdesk.inference.evidence import passage
from regdesk.inference.manifest import Cascade, HeadSpec, Manifest
from regdesk.inference.runtime import Floats, open_session, softmax


@dataclass(frozen=True)
class _Scores:
    """One task's scores for a run of reports."""

    logits: Floats
    attention: Floats
    focus: list[Floats]


@dataclass(frozen=True, slots=True)
class Verdict:
    predictions: dict[str, Prediction]  # By task name.
    embeddings: dict[str, Floats]  # By the hash of each first reader's encoder.


class Model:
    """Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.manifest = Manifest.load(folder)
        self.version = self.manifest.version
        self.tasks = [spec.task for spec in self.manifest.tasks]
        self._folder = folder
        self._cascades = self.manifest.cascades
        self._heads = {head.file: open_session(folder / head.file) for head in self.manifest.heads}
        self._encoders: dict[str, Encoder] = {}
        self._loading = Lock()

    def encoder(self, name: str) -> Encoder:
        """Loaded on first use, since a run of easy reports never needs the second reader."""
        with self._loading:
            if name not in self._encoders:
                self._encoders[name] = Encoder(self._folder, self.manifest.encoders[name])
            return self._encoders[name]

    def run_head(self, head: HeadSpec, readings: Sequence[Reading]) -> tuple[Floats, Floats]:
        """Each report's logits as a bag of one, and its attention score."""
        embeddings = np.stack([reading.embedding for reading in readings])
        logits, attention = self._heads[head.file].run(["logits", "attention"], {"embeddings": embeddings})
        return logits, attention

    def predict(self, texts: Sequence[str]) -> list[Verdict]:
        if not texts:
            return []
        words = [text.split() for text in texts]
        first_readers = {cascade.first.encoder for cascade in self._cascades.values()}
        readings = {name: self.encoder(name).read(words) for name in first_readers}
        rereadings: dict[tuple[str, str, int], Reading] = {}
        scores = {
            name: self._score(cascade, words, readings[cascade.first.encoder], rereadings)
            for name, cascade in self._cascades.items()
        }
        probabilities = {name: softmax(each.logits).tolist() for name, each in scores.items()}
        hashes = {name: self.manifest.hashes[self.manifest.encoders[name].file] for name in readings}
        return [
            Verdict(
                self._predictions(text, at, scores, {name: rows[at] for name, rows in probabilities.items()}),
                {hashes[name]: each[at].embedding for name, each in readings.items()},
            )
            for at, text in enumerate(texts)
        ]

    def _score(
        self,
        cascade: Cascade,
        words: Sequence[Sequence[str]],
        readings: Sequence[Reading],
        rereadings: dict[tuple[str, str, int], Reading],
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
                task.name: Prediction(task.nothing_found or next(iter(task.classes)), 0.0, deferral.NO_TEXT, True)
                for task in self.tasks
            }
        reasons = deferral.reasons(self.manifest, probabilities)
        predictions = {}
        for task in self.tasks:
            task_scores = scores[task.name]
            confidence, suggested = max(zip(probabilities[task.name], task.classes, strict=True))
            start, evidence = passage(text, task_scores.focus[position])
            logits = array("f", task_scores.logits[position].tolist())
            attention = float(task_scores.attention[position])
            predictions[task.name] = Prediction(
                suggested, confidence, *reasons[task.name], evidence, start, logits, attention
            )
        return predictions
