"""Made-up patients, since no public data has real ones with several reports."""

import random
from collections import defaultdict
from collections.abc import Sequence

from regdesk.domain.task import Task
from regdesk.training.example import Example
from regdesk.training.heads import Bag


def patient_bags(task: Task, reports: Sequence[Example], rng: random.Random) -> list[Bag]:
    """Each report starts a bag and gives it its label. Beside it go reports that found nothing, or the same."""
    by_label = defaultdict(list)
    for row, report in enumerate(reports):
        if report.labels.get(task.name) in task.classes:
            by_label[report.labels[task.name]].append(row)
    bags = []
    for label, rows in by_label.items():
        nothing_found = by_label.get(task.nothing_found or "", rows)
        for row in rows:
            count = rng.choice((0, 0, 0, 1, 2, 3, 5, 9))
            others = [rng.choice(nothing_found if rng.random() < 0.75 else rows) for _ in range(count)]
            bags.append(Bag([row, *others], [label]))
    return bags
