"""Runs a model: report texts in, predictions out."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import inf
from pathlib import Path

import numpy as np

from regdesk.domain.errors import ModelError
from regdesk.domain.messages import ModelProblem, Reason
from regdesk.domain.prediction import Prediction
from regdesk.domain.task import Task
from regdesk.inference import deferral
from regdesk.inference.batch import CascadeOutput, ReportBatch
from regdesk.inference.evidence import passage
from regdesk.inference.manifest import Cascade, Files, Manifest, TaskSpec
from regdesk.inference.networks import Networks
from regdesk.inference.package import read_model
from regdesk.inference.runtime import Floats, softmax
from regdesk.paths import STARTER_MODEL

MAX_TASKS, MAX_CLASSES = 20, 1000
_SHORT_SAMPLE = "Left breast, core biopsy: invasive ductal carcinoma."
_LONG_SAMPLE = "Colon: no tumor seen. " * 120


@dataclass(frozen=True, slots=True)
class ModelOutput:
    """What a model makes of one report."""

    predictions: dict[str, Prediction]  # By task name.
    embeddings: dict[str, Floats]  # Each has shape (width,). The key is the hash of a first-stage encoder that ran.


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
        self.networks = Networks(files, self.manifest)
        self._cascades = self.manifest.cascades
        if try_out and not (_has_usable_tasks(self.manifest) and self._runs_on_samples()):
            raise ModelError(ModelProblem.MODEL_DOES_NOT_RUN(most_tasks=MAX_TASKS, most_classes=MAX_CLASSES))

    def predict(
        self, texts: Sequence[str], known: Mapping[str, Sequence[Prediction]] | None = None
    ) -> list[ModelOutput]:
        """Gives an output for each text.

        `known` has earlier predictions, one for each text, by their keys in `manifest.cascades`. Those cascades are not
        run: their logits and evidence are reused, and pass through this model's screen, conflicts and thresholds.
        """
        if not texts:
            return []
        batch, known = ReportBatch(self.networks, texts), known or {}
        to_run = {name: cascade for name, cascade in self._cascades.items() if name not in known}
        outputs = {name: _reused_output(predictions) for name, predictions in known.items()}
        outputs |= {name: batch.run(cascade) for name, cascade in to_run.items()}

        probabilities = {name: softmax(output.logits) for name, output in outputs.items()}
        predictions = {}
        for spec in self.manifest.tasks:
            name = spec.task.name
            if name in known:
                evidence = [(each.evidence_start, each.evidence) for each in known[name]]
            else:
                evidence = [passage(text, outputs[name].focus(index)) for index, text in enumerate(texts)]
            predictions[name] = list(self._predictions(spec, texts, outputs[name], evidence, probabilities))
        first_encoders = {cascade.first.encoder for cascade in to_run.values()}
        encoded_by_hash = {self.manifest.encoder_hash(name): batch.read(name) for name in first_encoders}
        return [
            ModelOutput(
                {task: each[index] for task, each in predictions.items()},
                {encoder: each[index].embedding for encoder, each in encoded_by_hash.items()},
            )
            for index in range(len(texts))
        ]

    def _predictions(
        self,
        spec: TaskSpec,
        texts: Sequence[str],
        output: CascadeOutput,
        evidence: Sequence[tuple[int, str]],
        probabilities: Mapping[str, Floats],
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
            yield Prediction(
                suggested=suggested[index],
                confidence=float(confidence[index]),
                reason=reason,
                forced_review=forced_review,
                evidence=evidence[index][1],
                evidence_start=evidence[index][0],
                scores=array("f", output.logits[index].tolist()),
                attention=float(output.attention[index]),
            )

    def _runs_on_samples(self) -> bool:
        """Whether both stages of every cascade give finite logits, and whole predictions can be made."""
        batch = ReportBatch(self.networks, [_SHORT_SAMPLE, _LONG_SAMPLE])
        try:
            for cascade in self._cascades.values():
                output = batch.run(replace(cascade, settled_above=inf, router=None))
                if not (np.isfinite(output.logits).all() and _has_usable_parts(cascade, batch)):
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


def _has_usable_parts(cascade: Cascade, batch: ReportBatch) -> bool:
    """Whether the router and the check fit the networks, which a few reports may not happen to show."""
    router, check = cascade.router, cascade.check
    if router and batch.apply_head(router.head)[0].shape[1] != len(router.routes):
        return False
    if not check:
        return True
    detected = batch.read(check.encoder)[0]
    return 0 <= check.channel < len(detected.embedding) == len(detected.token_focus) and check.nothing_found >= 0


def _reused_output(predictions: Sequence[Prediction]) -> CascadeOutput:
    logits = np.array([each.scores for each in predictions], np.float32)
    attention = np.array([each.attention for each in predictions], np.float32)
    return CascadeOutput(logits, attention)


def _no_text_prediction(task: Task) -> Prediction:
    return Prediction(task.nothing_found or next(iter(task.classes)), 0.0, Reason.NO_TEXT(), forced_review=True)
