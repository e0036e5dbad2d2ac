"""Bags for multiple-instance learning: several reports that share one label, as a patient's reports share a code."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from regdesk.domain.task import Task
from regdesk.training.data.example import Example


@dataclass(frozen=True, slots=True)
class Bag:
    """Reports with one label between them. A report with a label of its own is a bag of one."""

    rows: Sequence[int]  # The reports, as rows of a matrix of embeddings.
    allowed_classes: Sequence[str]  # The label, or several of which any one may be right.


def synthetic_bags(task: Task, examples: Sequence[Example], rng: random.Random) -> list[Bag]:
    """Groups labelled examples into made-up patients, since no public data has real ones with several reports.

    Each example starts one bag, and gives it its label. Up to nine more join it, which found either nothing or the
    same. The bags' rows are indices into `examples`. Examples with no label for `task` are left out.
    """
    rows_by_label = defaultdict(list)
    for row, example in enumerate(examples):
        if example.labels.get(task.name) in task.classes:
            rows_by_label[example.labels[task.name]].append(row)
    bags = []
    for label, rows in rows_by_label.items():
        nothing_found = rows_by_label.get(task.nothing_found or "", rows)
        for row in rows:
            count = rng.choice((0, 0, 0, 1, 2, 3, 5, 9))
            others = [rng.choice(nothing_found if rng.random() < 0.75 else rows) for _ in range(count)]
            bags.append(Bag([row, *others], [label]))
    return bags
