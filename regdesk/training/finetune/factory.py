"""Makes the trainer for the encoder that a run names, with that encoder's schedule."""

from collections.abc import Sequence
from itertools import chain

from regdesk.domain.task import Task
from regdesk.inference.tokens import WordTokenizer
from regdesk.services.training.config import HISAN, SCRATCH, STARTER
from regdesk.services.training.run import TrainingRun
from regdesk.training.data.example import Example
from regdesk.training.finetune.trainer import EncoderTrainer, TrainingSchedule
from regdesk.training.networks.classifier import TextClassifier
from regdesk.training.networks.convolutional import CompactEncoder
from regdesk.training.networks.hisan import HISAN_HYPERPARAMETERS, HisanEncoder, train_word_tokenizer
from regdesk.training.networks.optimization import Hyperparameters
from regdesk.training.networks.starter_weights import load_starter_classifier, starter_task_specs
from regdesk.training.networks.vocabulary import train_subword_tokenizer

_STARTER_TASK = TrainingSchedule(Hyperparameters(epochs=4, learning_rate=3e-4), replay_ratio=2.5)
_NEW_TASK = TrainingSchedule(Hyperparameters(epochs=14, learning_rate=2e-3), replay_ratio=0.5)
_SCRATCH = TrainingSchedule(
    Hyperparameters(epochs=12, learning_rate=6e-4),
    replay_ratio=2.0,
    warm_up=Hyperparameters(epochs=6, learning_rate=2e-3),
)
_HISAN = TrainingSchedule(
    HISAN_HYPERPARAMETERS,
    replay_ratio=1.0,
    warm_up=Hyperparameters(epochs=4, learning_rate=HISAN_HYPERPARAMETERS.learning_rate),
)
_MAX_VOCABULARY_REPORTS = 30_000  # HiSAN's epochs hold no more, so other reports' words would never be learned.


def create_trainer(
    run: TrainingRun, task: Task, written: Sequence[Example], local_texts: Sequence[str]
) -> EncoderTrainer:
    """A trainer of `run.config.encoder` for `task`, which has not trained yet.

    The `written` reports and the training patients' `local_texts` give a vocabulary to an encoder that has none.
    """
    encoder_name = run.config.encoder
    written_texts = (report.text for report in written)
    if encoder_name == STARTER:
        return create_starter_trainer(task)
    if encoder_name == SCRATCH:
        # Its word pieces come from the written reports, so no local word can end up in a shared model.
        tokenizer = train_subword_tokenizer(written_texts)
        encoder = CompactEncoder(CompactEncoder.random_word_vectors(tokenizer.get_vocab_size()))
        return EncoderTrainer(TextClassifier(encoder, WordTokenizer(tokenizer), [task]), _SCRATCH)
    if encoder_name == HISAN:
        sample = local_texts[:: len(local_texts) // _MAX_VOCABULARY_REPORTS + 1]
        tokenizer = train_word_tokenizer(chain(written_texts, sample))
        classifier = TextClassifier(HisanEncoder(tokenizer.get_vocab_size()), WordTokenizer(tokenizer), [task])
        return EncoderTrainer(classifier, _HISAN, has_local_vocabulary=True)
    # transformers takes seconds to import, and the built-in encoders do not need it.
    from regdesk.training.finetune.transformer.trainer import create_transformer_trainer

    return create_transformer_trainer(run, task)


def create_starter_trainer(task: Task) -> EncoderTrainer:
    """A trainer of the starter's compact encoder. A task that the starter knows gets a gentler schedule."""
    schedule = _STARTER_TASK if task.name in starter_task_specs() else _NEW_TASK
    return EncoderTrainer(load_starter_classifier(task), schedule)
