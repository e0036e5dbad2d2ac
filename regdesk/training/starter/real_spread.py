"""Moves real statements of metastasis in and out of real reports, so that nothing else predicts the answer."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from regdesk.training.example import SPREAD, Example
from regdesk.training.starter.corpus import GROUP, SPREADING
from regdesk.training.starter.real_pieces import passages_on_spread

NEVER_METASTATIC = ("NONE", "LY", "LK", "CNS")


class RealSpread:
    def __init__(self, reports: Sequence[Example], rng: random.Random) -> None:
        self._rng = rng
        self._statements: defaultdict[tuple[str, str], list[Example]] = defaultdict(list)  # By label and group.
        for report in reports:
            for span in report.marked_spans(SPREAD):
                for group in (report.labels[GROUP], ""):
                    self._statements[report.labels[SPREADING], group].append(report[span])
        self._negatives = [report for report in reports if report.labels.get(SPREADING) == "negative"]
        self._passages = [each.keeping_marks() for report in self._negatives for each in passages_on_spread(report)]

    def varied(self, report: Example) -> Example:
        label, group, chance = report.labels.get(SPREADING), report.labels[GROUP], self._rng.random()
        if label is None or group in NEVER_METASTATIC or chance < 0.3:
            return report
        spans = report.marked_spans(SPREAD)
        if chance < 0.5 and spans:
            return _only(report, self._rng.choice(spans), label)
        if chance < 0.75:
            report = _only(report, slice(0, 0), "negative")
            label = report.labels[SPREADING]
            if chance < 0.6:
                return report
        added = self._rng.choice(("negative", "positive")) if label == "negative" else "negative"
        return self._adding(report, added, group)

    def spliced(self) -> Example:
        """Passages on nodes, of which at most one is positive."""
        rng = self._rng
        parts = rng.choices(self._passages, k=rng.choice((0, 1, 1, 2, 3, 4)))
        if rng.random() < 0.25:
            parts.append(rng.choice(self._negatives)[: rng.randint(50, 500)].keeping_marks())
        others = Example.joined(rng.sample(parts, len(parts)), {SPREADING: "negative"})
        return self._adding(others, rng.choice(("negative", "positive")), "")

    def _adding(self, report: Example, label: str, group: str) -> Example:
        if not (statements := self._statements[label, group]):
            return report
        statement, labels = self._rng.choice(statements), dict(report.labels)
        if label == "positive":
            report, labels[SPREADING] = report.keeping_marks(), label
        elif labels[SPREADING] == "positive":
            statement = statement.keeping_marks()
        ends = (at + 1 for at, word in enumerate(report.words) if word.endswith(".") and not report.marks[at])
        cut = self._rng.choice([0, *ends])
        return Example.joined([report[:cut], statement, report[cut:]], labels)


def _only(report: Example, kept: slice, label: str) -> Example:
    """Without its other statements on spread. Where they were much of the report, the diagnosis may be gone too."""
    rest = report.at([at for at, mark in enumerate(report.marks) if not mark or kept.start <= at < kept.stop])
    still_true = report.labels if len(rest.words) > 0.85 * len(report.words) else {}
    return replace(rest, labels={**still_true, SPREADING: label}) if rest.words else report
