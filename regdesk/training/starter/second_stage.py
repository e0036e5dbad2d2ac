"""Makes examples like those that the second stage will get: hard for the first stage, and cut down to excerpts."""

import random
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.inference.encoder import Encoder, EncoderOutput
from regdesk.inference.excerpt import excerpt
from regdesk.inference.runtime import Floats, open_session, softmax
from regdesk.inference.tokens import WordTokenizer
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL, Example
from regdesk.training.data.targets import target_mask
from regdesk.training.networks.onnx_export import encoder_spec, head_file_name
from regdesk.training.starter.layout import FIRST_ENCODER, SECOND_MAX_TOKENS, TASKS

# An example is kept for certain if the first stage gives a wrong answer this much probability, and else in proportion.
_HARD = 0.02
_EASY_SHARE = 0.25  # The least chance that an example is kept.


@dataclass(frozen=True)
class SecondStageExamples:
    """Call it with an epoch's examples. `folder` holds the finished first stage, and `tokenize` is the second's."""

    folder: Path
    tokenize: WordTokenizer

    def __call__(self, examples: list[Example], rng: random.Random) -> list[Example]:
        outputs = self._encoder.read([example.words for example in examples])
        errors = self.first_stage_errors(examples, outputs)
        shortened = (
            self._shortened(example, output, rng)
            for example, output, error in zip(examples, outputs, errors, strict=True)
            if rng.random() < max(error / _HARD, _EASY_SHARE)
        )
        # One garbled passage can be longer than an excerpt.
        return [each for each in shortened if len(self.tokenize(each.words).ids) <= SECOND_MAX_TOKENS]

    def first_stage_errors(self, examples: list[Example], outputs: list[EncoderOutput]) -> Floats:
        """For each example, the most probability that the first stage gives to wrong answers in any one task."""
        embeddings = np.array([output.embedding for output in outputs])
        errors = np.zeros(len(examples), np.float32)
        for task, head in zip(TASKS, self._heads, strict=True):
            (logits,) = head.run(["logits"], {"embeddings": embeddings})
            is_right = target_mask(task, [example.allowed_classes(task.name) for example in examples]).numpy()
            errors = np.maximum(errors, (softmax(logits) * ~is_right).sum(axis=1) * is_right.any(axis=1))
        return errors

    def _shortened(self, example: Example, first_output: EncoderOutput, rng: random.Random) -> Example:
        # The size varies, so that the reader does not count on any.
        size = rng.randint(SECOND_MAX_TOKENS // 4, SECOND_MAX_TOKENS * 2 // 3)
        if len(self.tokenize(example.words).ids) <= (SECOND_MAX_TOKENS if rng.random() < 0.6 else size):
            return example
        indices, words = excerpt(self.tokenize, example.words, first_output.focus(), size)
        return _without_lost_labels(example, replace(example.select_words(indices), words=words))

    @cached_property
    def _encoder(self) -> Encoder:  # Opened in the process that draws, as are the heads.
        return Encoder(self.folder, encoder_spec(FIRST_ENCODER))

    @cached_property
    def _heads(self) -> list[Any]:
        return [open_session(self.folder / head_file_name(FIRST_ENCODER, task.name)) for task in TASKS]


def _without_lost_labels(whole: Example, cut: Example) -> Example:
    """`cut`, but unlabelled for a task whose finding is all in the words that were left out."""
    lost = {
        task.name
        for task, channel in ((TUMOR_GROUP, DIAGNOSIS_CHANNEL), (METASTASIS, METASTASIS_CHANNEL))
        if whole.labels.get(task.name) != task.nothing_found
        and whole.evidence_spans(channel)
        and not cut.evidence_spans(channel)
    }
    return replace(cut, labels={task: code for task, code in cut.labels.items() if task not in lost})
