"""Trains the two stages of the starter's cascade, and writes their files. A stopped run can resume."""

import logging
import random
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from tokenizers import Tokenizer

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.inference.tokens import WordTokenizer
from regdesk.training.augmentation.augmenter import EpochMix, ReportAugmenter
from regdesk.training.augmentation.sources import AugmentationSources
from regdesk.training.data.bags import synthetic_bags
from regdesk.training.data.kinds import KIND
from regdesk.training.networks.abmil import fit_head
from regdesk.training.networks.classifier import TextClassifier
from regdesk.training.networks.convolutional import CompactEncoder, FindingDetector
from regdesk.training.networks.encoders import load_pretrained_encoder
from regdesk.training.networks.loop import fit_network
from regdesk.training.networks.onnx_export import encoder_spec, export_classifier, export_encoder, write_tokenizer
from regdesk.training.networks.optimization import Hyperparameters
from regdesk.training.networks.vocabulary import train_subword_tokenizer, word_vectors_from
from regdesk.training.starter.epochs import Epochs
from regdesk.training.starter.first_stage import FirstStage
from regdesk.training.starter.layout import DETECTOR, FIRST_ENCODER, SECOND_ENCODER, SECOND_MAX_TOKENS, TASKS
from regdesk.training.starter.second_stage import SecondStageExamples

log = logging.getLogger(__name__)

# An epoch is a small sample, so that one process draws it in a second or two.
_FIRST_MIX = EpochMix(written=3000, generated=3150, icdo=1000, real=700)
_SECOND_MIX = EpochMix(written=3000, generated=2650, icdo=600, real=550)  # About half of these are kept.
_FIRST_HYPERPARAMETERS = Hyperparameters(
    epochs=220, learning_rate=4e-3, muon_learning_rate=2.5e-3, reports_per_step=96, weight_decay=0.03, batch_tokens=4096
)
_SECOND_HYPERPARAMETERS = Hyperparameters(epochs=68, learning_rate=1.2e-3, muon_learning_rate=8e-4, batch_tokens=2048)
_GPU_BATCH_FACTOR = 8  # A CPU is fastest on batches that fit in its cache, and a GPU on far larger ones.


@dataclass(frozen=True)
class StarterBuild:
    """One run of the training.

    Attributes:
        pretrained: The Hugging Face encoder that gives the word vectors and becomes the second stage, or its folder.
        effort: Scales the number of epochs.
        folder: Holds the checkpoints, and the model's files as they are finished.
    """

    sources: AugmentationSources
    pretrained: str
    effort: float
    seed: int
    folder: Path

    def train(self) -> None:
        """Trains each stage that is not finished yet."""
        for name, train_stage in (("first", self._train_first_stage), ("second", self._train_second_stage)):
            checkpoint, finished = self.folder / f"{name}-stage.pt", self.folder / f"{name}-stage.finished"
            if not finished.exists():
                log.info("Training the %s stage", name)
                torch.manual_seed(self.seed)
                train_stage(checkpoint)
                finished.touch()
                checkpoint.unlink()

    def _train_first_stage(self, checkpoint: Path) -> None:
        tokenize = self._first_tokenizer(is_resuming=checkpoint.exists())
        vectors = word_vectors_from(
            load_pretrained_encoder(self.pretrained).to(_device()), tokenize.tokenizer, CompactEncoder.WORD_WIDTH
        )
        classifier = TextClassifier(CompactEncoder(vectors), tokenize, (*TASKS, KIND))
        detector = FindingDetector(vectors[:, : FindingDetector.WORD_WIDTH].clone())
        stage, hyperparameters = FirstStage(classifier, detector), self._scaled(_FIRST_HYPERPARAMETERS)
        epochs = Epochs(
            self.sources, _FIRST_MIX, tokenize, classifier.tasks, hyperparameters.batch_tokens, f"first {self.seed}"
        )
        fit_network(stage.to(_device()), stage.loss, epochs.draw, hyperparameters, checkpoint=checkpoint)
        stage.cpu()

        log.info("Training the heads' attention on made-up patients")
        rng = random.Random(self.seed)
        examples = ReportAugmenter(self.sources, rng).draw_epoch(_FIRST_MIX)
        embeddings = classifier.embed(examples)
        for task in (TUMOR_GROUP, METASTASIS):
            fit_head(
                classifier.heads[task.name], task, embeddings, synthetic_bags(task, examples, rng), attention_only=True
            )
        export_classifier(classifier, FIRST_ENCODER, self.folder)
        export_encoder(detector, tokenize, self.folder / encoder_spec(DETECTOR).file)

    def _first_tokenizer(self, is_resuming: bool) -> WordTokenizer:
        """Learning a vocabulary breaks ties by chance, so a checkpoint needs the very one that it started with."""
        if not is_resuming:
            icdo_names = dict(self.sources.icdo.every_name) if self.sources.icdo else {}
            reports = (example.text for example in (*self.sources.written, *self.sources.real))
            write_tokenizer(
                WordTokenizer(train_subword_tokenizer([*reports, *[*icdo_names] * 3])), FIRST_ENCODER, self.folder
            )
        return WordTokenizer(
            Tokenizer.from_str((self.folder / encoder_spec(FIRST_ENCODER).tokenizer).read_text("utf-8"))
        )

    def _train_second_stage(self, checkpoint: Path) -> None:
        encoder = load_pretrained_encoder(self.pretrained)
        classifier = TextClassifier(encoder, WordTokenizer(encoder.tokenizer), TASKS)
        hyperparameters = self._scaled(_SECOND_HYPERPARAMETERS)
        epochs = Epochs(
            self.sources,
            _SECOND_MIX,
            classifier.tokenize,
            TASKS,
            hyperparameters.batch_tokens,
            f"second {self.seed}",
            SecondStageExamples(self.folder, classifier.tokenize),
        )
        fit_network(classifier.to(_device()), classifier.loss, epochs.draw, hyperparameters, checkpoint=checkpoint)
        export_classifier(classifier.cpu(), SECOND_ENCODER, self.folder, SECOND_MAX_TOKENS)

    def _scaled(self, hyperparameters: Hyperparameters) -> Hyperparameters:
        batch_tokens = hyperparameters.batch_tokens * (_GPU_BATCH_FACTOR if torch.cuda.is_available() else 1)
        return replace(hyperparameters, batch_tokens=batch_tokens).with_effort(self.effort)


def _device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"
