"""What every method starts from: a split cohort, a warmed-up encoder, its cached embeddings and their provenance."""

import random
from dataclasses import replace

import torch

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Progress, part
from regdesk.domain.task import UNDETERMINED
from regdesk.inference.manifest import Manifest
from regdesk.inference.package import read_model
from regdesk.services.training.config import STARTER, Method
from regdesk.services.training.run import TrainingRun
from regdesk.services.training.splits import Labelled, Patients, patients, report_labels, split
from regdesk.training.heads import allowed_classes
from regdesk.training.local.cache import Cache
from regdesk.training.local.encoders import open_learner
from regdesk.training.local.rehearsal import Rehearsal
from regdesk.training.local.starter_reader import Starter
from regdesk.training.local.syllabus import Syllabus, syllabus_for
from regdesk.training.local.tracing import trace
from regdesk.training.local.yardstick import FEWEST_LABELS, Yardstick, stand_ins

_REHEARSED_BY_HEADS, _WRITTEN_IN_YARDSTICK = 4000, 600


class Classroom:
    def __init__(self, study: TrainingRun, method: Method, progress: Progress) -> None:
        config = study.config
        self.uses_codes = method is not Method.SUPERVISED
        self.study, self.reports = study, study.cohort.reports
        self.split = split(self.reports, labelled_only=not self.uses_codes)
        if not (self.split.choosing and self.split.reporting):
            raise UserError(TrainingProblem.NO_HELD_OUT_PATIENTS())
        self.rng, self.starter = random.Random(config.seed), Starter()
        torch.manual_seed(config.seed)
        from_starter = config.encoder == STARTER
        embeddings = self.starter.embed(self.reports, part(progress, 0, 0.5 if from_starter else 0.05))
        self.syllabus = syllabus_for(study.cohort, self.starter.groups(embeddings))
        _check_nothing_is_lost(study, self.syllabus)
        # Decisions from the starter's time may name a group that the registry does not use.
        self.reports = [
            replace(case, label="") if case.label in self.syllabus.replaced else case for case in self.reports
        ]
        self.task, self.rehearsal = self.syllabus.task, Rehearsal(self.syllabus, self.rng)
        texts = [self.reports[at].text for patient in self.split.training for at in patient]
        self.learner = open_learner(study, self.task, self.starter, self.rehearsal, texts)
        if not from_starter:
            self.learner.warm_up(self.rehearsal, config.effort, self.rng, part(progress, 0.05, 0.7))
            embeddings = self.learner.embed([case.text for case in self.reports], part(progress, 0.7, 0.8))
        written = self.rehearsal.draw(round(_REHEARSED_BY_HEADS * min(max(config.effort, 0.1), 1)))
        embeddings = torch.cat([embeddings, self.learner.embed([report.text for report in written])])
        self.cache, self.patients = Cache(self.task, embeddings, written, self.rng), patients(self.reports)
        start, tracing = self.learner.head, part(progress, 0.8, 1)
        self.trace = trace(
            self.reports, self.syllabus, self.split.training, self.uses_codes, self.cache, start, tracing
        )
        halves = (self.split.choosing, self.split.reporting)
        self.has_report_labels = not self.uses_codes or all(
            sum(label != UNDETERMINED for _, label in report_labels(self.reports, half)) >= FEWEST_LABELS
            for half in halves
        )
        self.yardstick = self._yardstick()

    def labelled(self, patients: Patients) -> Labelled:
        """Report labels, or where there are too few, what stands in for them."""
        if self.has_report_labels:
            return report_labels(self.reports, patients)
        return stand_ins(self.reports, self.syllabus, patients, self.trace)

    def _yardstick(self) -> Yardstick:
        local = self.labelled(self.split.choosing)
        # With no report that finds nothing, a model that had forgotten how would look perfect.
        enough = self.has_report_labels and any(label == self.task.nothing_found for _, label in local)
        enough |= self.has_report_labels and not self.syllabus.as_the_starter
        written = [] if enough else self.rng.sample(self.rehearsal.held_out, _WRITTEN_IN_YARDSTICK)
        labels = [*(self.syllabus.known([label]) for _, label in local), *(report.one_of for report in written)]
        texts = [*(self.reports[at].text for at, _ in local), *(report.text for report in written)]
        return Yardstick(texts, allowed_classes(self.task, labels), len(local), self.has_report_labels)


def _check_nothing_is_lost(study: TrainingRun, syllabus: Syllabus) -> None:
    """Only the starter's classes can be rehearsed, so a registry's own must be in its labels again."""
    before = (spec for spec in Manifest.load(read_model(study.current)).tasks if spec.task.name == syllabus.task.name)
    if lost := [code for spec in before for code in spec.thresholds if code not in syllabus.task.classes]:
        raise UserError(TrainingProblem.CLASSES_WOULD_BE_LOST(classes=tuple(lost[:8])))
