"""Fine-tunes a learner on labelled reports: how many of each class an epoch holds, and how they are varied."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from regdesk.domain.progress import Monitor, part
from regdesk.services.training.config import Method
from regdesk.training.example import Example
from regdesk.training.heads import fit_head
from regdesk.training.local.classroom import Classroom
from regdesk.training.local.disguise import Disguise
from regdesk.training.local.learner import Learner
from regdesk.training.starter.bags import patient_bags
from regdesk.training.starter.noise import roughened

_CONCATENATED_TOKENS = 2048
_MOST_REPEATS = 6  # Of a rare class's reports, in one epoch.
_FOR_ATTENTION = 2000
_FOR_STYLE, _MOST_FOR_STYLE = 200, 3000  # Reports of each class, and in all.
Reports = int | Sequence[int]  # One report's position in the cohort, or those of a patient's, to be read as one text.
Lesson = tuple[Reports, str]  # With their label.


def drill(room: Classroom, method: Method, learner: Learner, lessons: Sequence[Lesson], monitor: Monitor) -> None:
    by_label = defaultdict(list)
    for reports, label in lessons:
        for code in room.syllabus.known([label]):
            by_label[code].append(reports)
    rng, course, task = room.rng, learner.course, room.task
    quotas = _quotas({code: len(each) for code, each in by_label.items()}, course.most_per_epoch)
    some = (_example(room, reports, code) for code, each in by_label.items() for reports in each[:_FOR_STYLE])
    room.rehearsal.sound_like(list(islice(some, _MOST_FOR_STYLE)))
    disguise = Disguise(room.rehearsal.written)
    written = round(sum(quotas.values()) * course.rehearsed)
    pool = [] if course.varied else room.rehearsal.draw(written)

    def draw() -> list[Example]:
        local = (
            _example(room, reports, code)
            for code, each in by_label.items()
            for reports in each * (quotas[code] // len(each)) + rng.sample(each, quotas[code] % len(each))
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
            monitor.measured("Held-out score", epoch, room.yardstick.score(learner.logits(room.yardstick.texts)))

    learner.tune(method, draw, room.study.config.effort, rng, Monitor(part(monitor.progress, 0, 0.95), measured))
    # The embeddings have moved, so the attention that weighs a patient's reports must follow.
    examples = [example for example in draw() if example.labels]
    examples = rng.sample(examples, min(len(examples), _FOR_ATTENTION))
    embeddings = learner.embed([example.text for example in examples])
    fit_head(learner.head, task, embeddings, patient_bags(task, examples, rng), attention_only=True)


def _example(room: Classroom, reports: Reports, code: str) -> Example:
    """Made only when drawn, since a large registry has many more lessons than the epochs hold."""
    labels = {room.task.name: code}
    if isinstance(reports, int):
        return Example.unmarked(room.reports[reports].text, labels)
    joined = Example.unmarked(" ".join(room.reports[at].text for at in reports), labels)[:_CONCATENATED_TOKENS]
    return joined[: int((room.learner.reader.tokenize(joined.words).word_ends <= _CONCATENATED_TOKENS).sum())]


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
