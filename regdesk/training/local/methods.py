"""The five ways to teach a learner. They differ in which texts get which labels."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import torch
from torch import Tensor

from regdesk.domain.exhibit import Exhibit
from regdesk.domain.progress import part
from regdesk.domain.recipe import Method
from regdesk.domain.splits import patients
from regdesk.domain.study import Monitor
from regdesk.domain.wording import counted
from regdesk.training.example import Example
from regdesk.training.heads import fit_head
from regdesk.training.local.classroom import Classroom
from regdesk.training.local.disguise import Disguise
from regdesk.training.local.learner import Learner
from regdesk.training.local.sieve import found_nothing, sift
from regdesk.training.local.tracing import SUPPORTS
from regdesk.training.local.yardstick import report_labels
from regdesk.training.starter.bags import patient_bags
from regdesk.training.starter.noise import roughened

_CONCATENATED_TOKENS = 2048
_MOST_REPEATS = 6  # Of a rare class's reports, in one epoch.
_FOR_ATTENTION = 2000
_FOR_STYLE, _MOST_FOR_STYLE = 200, 3000  # Reports of each class, and in all.
_Lesson = tuple[str, str]  # A text and its label.


@dataclass(frozen=True)
class Taught:
    method: Method
    learner: Learner
    logits: Tensor  # For the yardstick's reports.
    kept: set[int]
    notes: Sequence[str]
    exhibits: Sequence[Exhibit] = ()
    distilled: bool = False  # The method taught a larger encoder, whose answers taught this one.

    @property
    def frozen(self) -> bool:
        return self.method is Method.ABMIL_WS and not self.distilled


def teach(room: Classroom, method: Method, monitor: Monitor) -> Taught:
    recipe, cases, traced = room.study.recipe, room.cases, room.trace
    torch.manual_seed(recipe.seed)
    room.rehearsal.restart(recipe.seed)  # So that a method gives one model, alone or in a comparison.
    learner, notes, exhibits = room.learner.copy(), [], []
    training = {at for patient in room.split.training for at in patient}
    one_primary = [patient for patient in patients(cases) if len(cases[patient[0]].codes) == 1]
    if method in (Method.DISTIL, Method.ABMIL_WS) or not room.uses_codes:
        learner.head.load_state_dict(traced.head.state_dict())
    several = sum(len(cases[patient[0]].codes) > 1 for patient in patients(cases))
    if several and method in (Method.PROPAGATION, Method.CONCATENATION):
        notes.append(f"This method leaves out the {counted(several, 'patient')} with more than one code.")

    labels: dict[int, str] = {}
    lessons: list[_Lesson] = []
    if method is Method.ABMIL_WS:
        kept = {at for at, relevance in enumerate(traced.relevance) if relevance >= SUPPORTS}
        return Taught(method, learner, _logits(room, learner), kept, notes)
    if method is Method.DISTIL:
        sifted = sift(room, recipe.sieve, part(monitor.progress, 0, 0.1))
        kept, exhibits = sifted.kept, [sifted.exhibit]
        labels = {at: traced.supported[at] for at in sorted(kept & training)} | dict(found_nothing(room, kept))
        notes.append(
            f"Kept {len(kept):,} of {counted(len(cases), 'report')}, by {recipe.sieve} from percentile "
            f"{sifted.percentile}. That was chosen on {room.yardstick.in_words}."
        )
    elif method is Method.SUPERVISED:
        kept = {at for at, case in enumerate(cases) if case.label}
    else:
        kept = {at for patient in one_primary for at in patient}
        if method is Method.PROPAGATION:
            labels = {at: cases[at].codes[0] for at in sorted(kept & training)}
        else:
            lessons = [_concatenated(room, patient) for patient in one_primary if patient[0] in training]
    labels |= dict(report_labels(cases, room.split.training))
    lessons += [(cases[at].text, label) for at, label in labels.items()]
    _tune(room, method, learner, lessons, replace(monitor, progress=part(monitor.progress, 0.1, 1)))
    return Taught(method, learner, _logits(room, learner), kept, notes, exhibits)


def teach_like(room: Classroom, teacher: Taught, learner: Learner, labels: dict[int, str], monitor: Monitor) -> Taught:
    """`labels` are the teacher's answers, by position in the cohort."""
    labels = labels | dict(report_labels(room.cases, room.split.training))
    _tune(room, teacher.method, learner, [(room.cases[at].text, label) for at, label in labels.items()], monitor)
    return replace(teacher, learner=learner, logits=_logits(room, learner), distilled=True)


def _concatenated(room: Classroom, patient: Sequence[int]) -> _Lesson:
    words = " ".join(room.cases[at].text for at in patient).split()[:_CONCATENATED_TOKENS]
    fitting = (room.learner.reader.tokenize(words).word_ends <= _CONCATENATED_TOKENS).sum()
    return " ".join(words[:fitting]), room.cases[patient[0]].codes[0]


def _tune(room: Classroom, method: Method, learner: Learner, lessons: Sequence[_Lesson], monitor: Monitor) -> None:
    by_label = defaultdict(list)
    for text, label in lessons:
        for code in room.syllabus.known([label]):
            by_label[code].append(text)
    rng, course, task = room.rng, learner.course, room.task
    quotas = _quotas({code: len(texts) for code, texts in by_label.items()}, course.most_per_epoch)
    some = (
        Example.unmarked(text, {task.name: code}) for code, texts in by_label.items() for text in texts[:_FOR_STYLE]
    )
    room.rehearsal.sound_like(list(islice(some, _MOST_FOR_STYLE)))
    disguise = Disguise(room.rehearsal.written)
    written = round(sum(quotas.values()) * course.rehearsed)
    pool = [] if course.varied else room.rehearsal.draw(written)

    def draw() -> list[Example]:
        local = (
            Example.unmarked(text, {task.name: code})
            for code, texts in by_label.items()
            for text in texts * (quotas[code] // len(texts)) + rng.sample(texts, quotas[code] % len(texts))
        )
        if not course.varied:
            return [*local, *pool]
        varied = list(local)
        if room.syllabus.kinds_of_cancer:  # Other answers may hang on one passage, and on its every word.
            varied = disguise.applied([_clipped(example, rng) for example in varied], rng)
        return [roughened(example, rng) for example in varied] + room.rehearsal.draw(written)

    def measured(series: str, epoch: float, value: float) -> None:
        monitor.measured(series, epoch, value)
        if epoch == int(epoch):
            monitor.measured("Held-out score", epoch, room.yardstick.score(_logits(room, learner)))

    learner.tune(method, draw, room.study.recipe.effort, rng, Monitor(part(monitor.progress, 0, 0.95), measured))
    # The embeddings have moved, so the attention that weighs a patient's reports must follow.
    examples = [example for example in draw() if example.labels]
    examples = rng.sample(examples, min(len(examples), _FOR_ATTENTION))
    embeddings = learner.embed([example.text for example in examples])
    fit_head(learner.head, task, embeddings, patient_bags(task, examples, rng), attention_only=True)


def _clipped(report: Example, rng: random.Random) -> Example:
    """A long report names its cancer many times, so no one passage should be relied on."""
    count = len(report.words)
    if count < 150 or rng.random() < 0.3:
        return report
    lost = rng.randrange(count * 2 // 3)
    start = rng.randrange(count - lost)
    return Example.joined([report[:start], report[start + lost :]], report.labels)


def _quotas(sizes: dict[str, int], most: int) -> dict[str, int]:
    """By the root of each class's size, so that a rare class is neither drowned out nor learned by heart."""
    total, roots = min(sum(sizes.values()), most), sum(size**0.5 for size in sizes.values())
    return {code: min(round(total * size**0.5 / roots) or 1, _MOST_REPEATS * size) for code, size in sizes.items()}


@torch.no_grad()
def _logits(room: Classroom, learner: Learner) -> Tensor:
    logits: Tensor = learner.head(learner.embed(room.yardstick.texts))[0]
    return logits
