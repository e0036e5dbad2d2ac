"""The five ways to teach a learner. They differ in which texts get which labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from regdesk.domain.progress import Monitor, part
from regdesk.domain.wording import counted
from regdesk.evaluation.result_table import ResultTable
from regdesk.services.training.config import Method
from regdesk.services.training.splits import report_labels
from regdesk.training.local.classroom import Classroom
from regdesk.training.local.drilling import Lesson, drill
from regdesk.training.local.learner import Learner
from regdesk.training.local.sieve import found_nothing, sift
from regdesk.training.local.tracing import SUPPORTS


@dataclass(frozen=True)
class Taught:
    method: Method
    learner: Learner
    logits: Tensor  # For the yardstick's reports.
    kept: set[int]
    notes: Sequence[str]
    result_tables: Sequence[ResultTable] = ()
    distilled: bool = False  # The method taught a larger encoder, whose answers taught this one.

    @property
    def frozen(self) -> bool:
        return self.method is Method.ABMIL_WS and not self.distilled


def teach(room: Classroom, method: Method, monitor: Monitor) -> Taught:
    config, cases, traced = room.study.config, room.reports, room.trace
    torch.manual_seed(config.seed)
    room.rehearsal.restart(config.seed)  # So that a method gives one model, alone or in a comparison.
    learner, notes, result_tables = room.learner.copy(), [], []
    training = {at for patient in room.split.training for at in patient}
    one_primary = [patient for patient in room.patients if len(cases[patient[0]].codes) == 1]
    if method in (Method.DISTIL, Method.ABMIL_WS) or not room.uses_codes:
        learner.head.load_state_dict(traced.head.state_dict())
    several = sum(len(cases[patient[0]].codes) > 1 for patient in room.patients)
    if several and method in (Method.PROPAGATION, Method.CONCATENATION):
        notes.append(f"This method leaves out the {counted(several, 'patient')} with more than one code.")

    labels: dict[int, str] = {}
    lessons: list[Lesson] = []
    if method is Method.ABMIL_WS:
        kept = {at for at, relevance in enumerate(traced.relevance) if relevance >= SUPPORTS}
        return Taught(method, learner, learner.logits(room.yardstick.texts), kept, notes)
    if method is Method.DISTIL:
        sifted = sift(room, config.ranking, part(monitor.progress, 0, 0.1))
        kept, result_tables = sifted.kept, [sifted.result_table]
        labels = {at: traced.supported[at] for at in sorted(kept & training)} | dict(found_nothing(room, kept))
        notes.append(
            f"Kept {len(kept):,} of {counted(len(cases), 'report')}, by {config.ranking} from percentile "
            f"{sifted.percentile}. That was chosen on {room.yardstick.in_words}."
        )
    elif method is Method.SUPERVISED:
        kept = {at for at, case in enumerate(cases) if case.label}
    else:
        kept = {at for patient in one_primary for at in patient}
        if method is Method.PROPAGATION:
            labels = {at: cases[at].codes[0] for at in sorted(kept & training)}
        else:
            lessons = [(patient, cases[patient[0]].codes[0]) for patient in one_primary if patient[0] in training]
    labels |= dict(report_labels(cases, room.split.training))
    lessons += labels.items()
    drill(room, method, learner, lessons, replace(monitor, progress=part(monitor.progress, 0.1, 1)))
    return Taught(method, learner, learner.logits(room.yardstick.texts), kept, notes, result_tables)


def teach_like(room: Classroom, teacher: Taught, learner: Learner, labels: dict[int, str], monitor: Monitor) -> Taught:
    """`labels` are the teacher's answers, by position in the cohort."""
    labels = labels | dict(report_labels(room.reports, room.split.training))
    drill(room, teacher.method, learner, list(labels.items()), monitor)
    return replace(teacher, learner=learner, logits=learner.logits(room.yardstick.texts), distilled=True)
