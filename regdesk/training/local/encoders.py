"""The encoders that a recipe can name."""

from collections.abc import Sequence
from itertools import chain

from regdesk.domain.task import Task
from regdesk.inference.tokens import WordTokenizer
from regdesk.services.training.config import HISAN, SCRATCH, STARTER
from regdesk.services.training.run import TrainingRun
from regdesk.training import hisan
from regdesk.training.fitting import Reader, Schedule
from regdesk.training.local.learner import Course, Learner
from regdesk.training.local.rehearsal import Rehearsal
from regdesk.training.local.starter_reader import Starter
from regdesk.training.networks import CompactEncoder
from regdesk.training.vocabulary import learn_tokenizer

_KNOWN_TASK = Course(Schedule(epochs=4, learning_rate=3e-4), rehearsed=2.5)
_NEW_TASK = Course(Schedule(epochs=14, learning_rate=2e-3), rehearsed=0.5)
_SCRATCH = Course(Schedule(epochs=12, learning_rate=6e-4), rehearsed=2.0, warm_up=Schedule(6, 2e-3))
_HISAN = Course(hisan.SCHEDULE, rehearsed=1.0, warm_up=Schedule(4, hisan.SCHEDULE.learning_rate))
_FOR_VOCABULARY = 30_000  # Reports. HiSAN's course has room for no more, so the others' words would never be learned.


def from_starter(starter: Starter, task: Task) -> Learner:
    return Learner(starter.reader(task), _KNOWN_TASK if task.name in starter.specs else _NEW_TASK)


def open_learner(
    study: TrainingRun, task: Task, starter: Starter, rehearsal: Rehearsal, texts: Sequence[str]
) -> Learner:
    """`texts` are the training patients' reports."""
    name, written = study.config.encoder, (report.text for report in rehearsal.written)
    if name == STARTER:
        return from_starter(starter, task)
    if name == SCRATCH:
        # Its word pieces come from the written reports, so no local word can end up in a shared model.
        tokenizer = learn_tokenizer(written)
        encoder = CompactEncoder(CompactEncoder.random_word_vectors(tokenizer.get_vocab_size()))
        return Learner(Reader(encoder, WordTokenizer(tokenizer), [task]), _SCRATCH)
    if name == HISAN:
        some = texts[:: len(texts) // _FOR_VOCABULARY + 1]
        tokenizer = hisan.word_tokenizer(chain(written, some))
        reader = Reader(hisan.HisanEncoder(tokenizer.get_vocab_size()), WordTokenizer(tokenizer), [task])
        return Learner(reader, _HISAN, local_vocabulary=True)
    from regdesk.training.pretrained import open_pretrained

    return open_pretrained(study, task)
