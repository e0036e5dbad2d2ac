"""Trains the two stages of the starter's cascade, and writes them as an uncalibrated model."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.inference.encoder import excerpt
from regdesk.inference.manifest import Cascade, HeadSpec, Manifest, ScreenSpec, TaskSpec
from regdesk.inference.tokens import WordTokenizer
from regdesk.training.augmentation.augmenter import EpochMix, ReportAugmenter
from regdesk.training.augmentation.icdo_diagnoses import draw_diagnoses
from regdesk.training.data.bags import synthetic_bags
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL, SCREEN_CHANNEL, Example
from regdesk.training.data.screen import CONFLICTS, DEFERRED_TASKS, SCREEN
from regdesk.training.networks.abmil import fit_head
from regdesk.training.networks.classifier import EpochSampler, TextClassifier
from regdesk.training.networks.encoders import CompactEncoder, PretrainedEncoder, load_pretrained_encoder
from regdesk.training.networks.onnx_export import export_classifier, head_file_name
from regdesk.training.networks.optimization import Hyperparameters
from regdesk.training.networks.vocabulary import train_subword_tokenizer, word_vectors_from

log = logging.getLogger(__name__)

FIRST_ENCODER, SECOND_ENCODER = "compact", "careful"  # Their names in the manifest.
_TASKS = (TUMOR_GROUP, METASTASIS, SCREEN)
_CHANNELS = {TUMOR_GROUP.name: DIAGNOSIS_CHANNEL, METASTASIS.name: METASTASIS_CHANNEL, SCREEN.name: SCREEN_CHANNEL}
_EXCERPT_TOKENS = 256
_FIRST_MIX = EpochMix(real=1.0, icdo=0.3, contrasts=0.3)
_SECOND_MIX = EpochMix(real=0.7, icdo=0.1, contrasts=0.25)
_FIRST_HYPERPARAMETERS = Hyperparameters(epochs=40, learning_rate=2e-3)
_SECOND_HYPERPARAMETERS = Hyperparameters(epochs=8, learning_rate=1e-3, reports_per_step=40)


def train_stages(augmenter: ReportAugmenter, pretrained_name: str, effort: float, folder: Path) -> Manifest:
    """Writes the model into `folder`. The Hugging Face encoder gives the word vectors, and becomes the second stage."""
    pretrained = load_pretrained_encoder(pretrained_name)
    first = _train_first_stage(augmenter, pretrained, effort)
    second = _train_second_stage(augmenter, pretrained, first, effort)
    return _write_model(first, second, folder)


def _train_first_stage(augmenter: ReportAugmenter, pretrained: PretrainedEncoder, effort: float) -> TextClassifier:
    log.info("Training the first stage")
    sources, rng = augmenter.sources, augmenter.rng
    diagnoses = draw_diagnoses(sources.icdo, 2 * len(sources.written), rng)
    tokenizer = train_subword_tokenizer(example.text for example in (*sources.written, *sources.real, *diagnoses))
    encoder = CompactEncoder(word_vectors_from(pretrained, tokenizer))
    first = TextClassifier(encoder, WordTokenizer(tokenizer), _TASKS)
    _fit(first, lambda: augmenter.draw_epoch(_FIRST_MIX), _FIRST_HYPERPARAMETERS.with_effort(effort), rng)
    return first


def _train_second_stage(
    augmenter: ReportAugmenter, pretrained: PretrainedEncoder, first: TextClassifier, effort: float
) -> TextClassifier:
    log.info("Training the second stage")
    second = TextClassifier(pretrained, WordTokenizer(pretrained.tokenizer), _TASKS)

    def draw_epoch() -> list[Example]:
        return _excerpts(augmenter.draw_epoch(_SECOND_MIX), first, second.tokenize)

    _fit(second, draw_epoch, _SECOND_HYPERPARAMETERS.with_effort(effort), augmenter.rng)
    return second


def _excerpts(examples: Sequence[Example], first: TextClassifier, tokenize: WordTokenizer) -> list[Example]:
    """Cuts each example down to what the second stage would see: the words around the first stage's focus."""
    excerpts = []
    for example, output in zip(examples, first.encode(examples), strict=True):
        cut = example.select_words(excerpt(tokenize, example.words, output.focus, _EXCERPT_TOKENS))
        lost_evidence = example.evidence_spans(METASTASIS_CHANNEL) and not cut.evidence_spans(METASTASIS_CHANNEL)
        if example.labels.get(METASTASIS.name) == "positive" and lost_evidence:
            cut = replace(cut, labels={task: code for task, code in cut.labels.items() if task != METASTASIS.name})
        excerpts.append(cut)
    # One garbled word can be longer than an excerpt.
    return [example for example in excerpts if len(tokenize(example.words).ids) <= _EXCERPT_TOKENS]


def _fit(
    classifier: TextClassifier, draw_epoch: EpochSampler, hyperparameters: Hyperparameters, rng: random.Random
) -> None:
    """Trains the encoder on single reports, and then each head on made-up patients."""
    classifier.fit(draw_epoch, hyperparameters, rng)
    examples = draw_epoch()
    embeddings = classifier.embed(examples)
    for task in _TASKS:
        fit_head(classifier.heads[task.name], task, embeddings, synthetic_bags(task, examples, rng))


def _write_model(first: TextClassifier, second: TextClassifier, folder: Path) -> Manifest:
    def cascade(task: Task) -> Cascade:
        first_head, second_head = (
            HeadSpec(name, head_file_name(name, task.name), _CHANNELS[task.name])
            for name in (FIRST_ENCODER, SECOND_ENCODER)
        )
        return Cascade(first=first_head, second=second_head)

    manifest = Manifest(
        name="starter",
        encoders={
            FIRST_ENCODER: export_classifier(first, FIRST_ENCODER, folder),
            SECOND_ENCODER: export_classifier(second, SECOND_ENCODER, folder, _EXCERPT_TOKENS),
        },
        tasks=[TaskSpec(task, cascade(task)) for task in (TUMOR_GROUP, METASTASIS)],
        screen=ScreenSpec(SCREEN, cascade(SCREEN), DEFERRED_TASKS),
        conflicts=CONFLICTS,
    )
    manifest.save(folder)
    return manifest
