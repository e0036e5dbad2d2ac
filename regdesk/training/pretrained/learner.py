"""A Hugging Face encoder as a learner, whose long steps are shared among a crew and survive a stop."""

import copy
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from regdesk.domain.progress import Monitor, Progress, silent
from regdesk.domain.task import Task
from regdesk.inference.manifest import EncoderSpec
from regdesk.inference.tokens import Tokens
from regdesk.services.training.checkpoints import claim
from regdesk.services.training.config import FineTuningConfig, TrainingConfig
from regdesk.services.training.run import TrainingRun
from regdesk.services.training.splits import split
from regdesk.training.example import Example
from regdesk.training.fitting import Schedule
from regdesk.training.local.learner import Course, Learner
from regdesk.training.local.rehearsal import Rehearsal
from regdesk.training.pretrained import checkpoints
from regdesk.training.pretrained.crew import crew
from regdesk.training.pretrained.exporting import export_checked
from regdesk.training.pretrained.plan import Plan
from regdesk.training.pretrained.reader import SegmentReader
from regdesk.training.pretrained.run import Run
from regdesk.training.pretrained.saved_embeddings import SavedEmbeddings

WARM_UP_REPORTS = 12_000  # About all of them. With far fewer, it misreads everyday reports and auto-codes none.
_CHUNK = 256  # Reports for each process, between saves.


def course_for(tuning: FineTuningConfig) -> Course:
    return Course(Schedule(tuning.epochs, 1e-3, tuning.reports_per_update), rehearsed=1.0, varied=False)


class PretrainedLearner(Learner):
    reader: SegmentReader

    def __init__(self, reader: SegmentReader, study: TrainingRun, place: Path) -> None:
        super().__init__(reader, course_for(study.config.tuning))
        self.study, self.place = study, place
        self._saved = SavedEmbeddings(place, (case.text for case in study.cohort.reports))
        settings = reader.body.model.config.to_json_string()
        weights = (checkpoints.digest(each.detach().cpu().numpy().tobytes()) for each in reader.parameters())
        # Names the weights by how they came about. It is empty while they are changing.
        self.lineage = checkpoints.digest(settings, reader.tokenize.tokenizer.to_str(), self.task, *weights)

    def copy(self) -> Self:
        reader = self.reader
        shared = [self.study, reader.tokenize, reader.machine, *(w for w in reader.parameters() if not w.requires_grad)]
        return copy.deepcopy(self, {id(each): each for each in shared})

    def warm_up(self, rehearsal: Rehearsal, effort: float, rng: random.Random, progress: Progress) -> None:
        """The pooling and the evidence start from nothing. The paper's embedding is left as it is."""
        count = max(round(WARM_UP_REPORTS * min(effort, 1)), 1)
        plan = Plan.drawn(self.reader, lambda: rehearsal.draw(count), replace(self.course.schedule, epochs=1), rng)
        self._run("warm-up", replace(plan, body_learns=not self.study.config.tuning.first_512), Monitor(progress))

    def tune(
        self, name: str, draw: Callable[[], Sequence[Example]], effort: float, rng: random.Random, monitor: Monitor
    ) -> None:
        self._run(name, Plan.drawn(self.reader, draw, self.course.schedule.scaled(effort), rng), monitor)

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Tensor:
        parts, size = [self.reader.embeddings([])], _CHUNK * crew().size
        for start in range(0, len(texts), size):
            progress("Reading the reports", start / len(texts))
            parts.append(self._embed(texts[start : start + size]))
        return torch.cat(parts)

    def export(self, name: str, folder: Path) -> EncoderSpec:
        cases = self.study.cohort.reports
        held_out = [cases[at] for patient in split(cases).choosing for at in patient]
        spec, self.notes = export_checked(self.reader, name, folder, held_out)
        return spec

    def _run(self, name: str, plan: Plan, monitor: Monitor) -> None:
        lineage, self.lineage = checkpoints.digest(self.lineage, str(name), plan.digest()), ""
        crew().tell(plan)
        Run(self.reader, plan, self.place / f"{lineage}.checkpoint").finish(monitor)
        self.lineage = crew().holds = lineage

    def _embed(self, texts: Sequence[str]) -> Tensor:
        name = checkpoints.digest(self.lineage, *texts)
        if (saved := self._saved.load(name)) is not None:
            return saved
        reports = [self.reader.tokens(text.split()) for text in texts]
        if not self.lineage:  # A held-out score in the middle of a run, which the assistants are busy with.
            return self.reader.embeddings(reports)
        embeddings = _read_together(self.reader, *crew().tell((reports, crew().holds != self.lineage)))
        crew().holds = self.lineage
        self._saved.save(name, embeddings)
        return embeddings


def open_pretrained(study: TrainingRun, task: Task) -> Learner:
    assert study.checkpoints
    reader = SegmentReader(study.config, task, crew().device)
    crew().tell((study.config, task))
    crew().holds = ""
    claim(study.checkpoints)  # Only now, so that a mistyped encoder costs no earlier run its checkpoint.
    return PretrainedLearner(reader, study, study.checkpoints)


def assist() -> None:
    """What every process but the main one does, until it is told nothing. It reads no file but the encoder's."""
    while order := crew().tell():
        match order:
            case TrainingConfig() as config, task:
                reader = SegmentReader(config, task, crew().device)
            case Plan() as plan:
                Run(reader, plan).finish(Monitor())
            case reports, other_weights:
                _read_together(reader, reports, other_weights)


def _read_together(reader: SegmentReader, reports: Sequence[Tokens], other_weights: bool) -> Tensor:
    rank, size = crew().rank, crew().size
    crew().agree(reader.learning().values() if other_weights else ())
    shares = crew().gather(reader.embeddings(reports[rank::size]))
    embeddings = torch.empty(len(reports), shares[0].shape[1])
    for each, share in enumerate(shares):
        embeddings[each::size] = share
    return embeddings
