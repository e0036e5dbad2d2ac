"""Trains the starter's two readers, and writes them as an uncalibrated model."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.inference.encoder import excerpt
from regdesk.inference.manifest import Cascade, HeadSpec, Manifest, ScreenSpec, TaskSpec
from regdesk.inference.tokens import WordTokenizer
from regdesk.training.example import CAUTION, DIAGNOSIS, SPREAD, Example
from regdesk.training.fitting import Reader, Schedule
from regdesk.training.heads import fit_head
from regdesk.training.networks import CompactEncoder, PretrainedEncoder
from regdesk.training.onnx_export import export_reader, head_file
from regdesk.training.starter.bags import patient_bags
from regdesk.training.starter.screen import CONFLICTS, DEFERS, SCREEN
from regdesk.training.starter.variation import Mix, Variations
from regdesk.training.vocabulary import learn_tokenizer, word_vectors

log = logging.getLogger(__name__)

FIRST, SECOND = "compact", "careful"
_TASKS = (TUMOR_GROUP, METASTASIS, SCREEN)
_FOCUS = {TUMOR_GROUP.name: DIAGNOSIS, METASTASIS.name: SPREAD, SCREEN.name: CAUTION}
_EXCERPT_TOKENS = 256
_FIRST_MIX, _FIRST_SCHEDULE = Mix(real=1.0, icdo=0.3, contrasts=0.3), Schedule(epochs=40, learning_rate=2e-3)
_SECOND_MIX, _SECOND_SCHEDULE = Mix(real=0.7, icdo=0.1, contrasts=0.25), Schedule(8, 1e-3, reports_per_step=40)


def train_readers(text: Variations, pretrained: str, effort: float, folder: Path) -> Manifest:
    """`effort` scales the number of epochs."""
    body = PretrainedEncoder(pretrained)
    first = first_reader(text, body, effort)
    second = second_reader(text, body, first, effort)
    return write_model(first, second, folder)


def first_reader(text: Variations, body: PretrainedEncoder, effort: float) -> Reader:
    log.info("Training the first reader")
    terms = text.icdo.draw(text.rng, 2 * len(text.written)) if text.icdo else ()
    tokenizer = learn_tokenizer(example.text for example in (*text.written, *text.real, *terms))
    reader = Reader(CompactEncoder(word_vectors(tokenizer, body)), WordTokenizer(tokenizer), _TASKS)
    _fit(reader, lambda: text.epoch(_FIRST_MIX), _FIRST_SCHEDULE, effort, text.rng)
    return reader


def second_reader(text: Variations, body: PretrainedEncoder, first: Reader, effort: float) -> Reader:
    log.info("Training the second reader")
    reader = Reader(body, WordTokenizer(body.tokenizer), _TASKS)
    _fit(reader, lambda: excerpts(text.epoch(_SECOND_MIX), first, reader), _SECOND_SCHEDULE, effort, text.rng)
    return reader


def excerpts(examples: Sequence[Example], first: Reader, second: Reader) -> list[Example]:
    """What the second reader will see of each report."""
    cut = []
    for example, reading in zip(examples, first.read(examples), strict=True):
        kept = excerpt(second.tokenize, example.words, reading.focus, _EXCERPT_TOKENS)
        part = example.at(kept)
        lost_its_evidence = example.marked_spans(SPREAD) and not part.marked_spans(SPREAD)
        if example.labels.get(METASTASIS.name) == "positive" and lost_its_evidence:
            part = replace(part, labels={task: code for task, code in part.labels.items() if task != METASTASIS.name})
        cut.append(part)
    # One garbled word can be longer than an excerpt.
    return [example for example in cut if len(second.tokenize(example.words).ids) <= _EXCERPT_TOKENS]


def _fit(
    reader: Reader, draw: Callable[[], Sequence[Example]], schedule: Schedule, effort: float, rng: random.Random
) -> None:
    reader.fit(draw, schedule.scaled(effort), rng)
    examples = draw()
    embeddings = reader.embed(examples)
    for task in _TASKS:
        fit_head(reader.heads[task.name], task, embeddings, patient_bags(task, examples, rng))


def write_model(first: Reader, second: Reader, folder: Path) -> Manifest:
    def cascade(task: Task) -> Cascade:
        heads = [HeadSpec(name, head_file(name, task.name), _FOCUS[task.name]) for name in (FIRST, SECOND)]
        return Cascade(first=heads[0], second=heads[1])

    manifest = Manifest(
        name="starter",
        encoders={
            FIRST: export_reader(first, FIRST, folder),
            SECOND: export_reader(second, SECOND, folder, _EXCERPT_TOKENS),
        },
        tasks=[TaskSpec(task, cascade(task)) for task in (TUMOR_GROUP, METASTASIS)],
        screen=ScreenSpec(SCREEN, cascade(SCREEN), DEFERS),
        conflicts=CONFLICTS,
    )
    manifest.save(folder)
    return manifest
