"""Moves real statements on metastasis out of some real reports and into others.

A large tumor or a long report also goes with metastasis. After this, only the statements predict the label.
"""

import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.training.data.example import METASTASIS_CHANNEL, Example

NEVER_METASTATIC_GROUPS = ("NONE", "LY", "LK", "CNS")
_ANY_GROUP = ""
_MENTIONS_NODES = re.compile(r"(?i)node|metast|\bln|n[0-3ox]\b|n[1-3][a-cm]|\d/\d")
_STRIDE = 16  # Words. A passage is three strides long.


@dataclass(frozen=True)
class MetastasisStatements:
    """The pieces of real reports that speak of metastasis, as `collect_statements` finds them."""

    statements: Mapping[tuple[str, str], Sequence[Example]]  # By metastasis label and tumor group.
    negative_reports: Sequence[Example]
    negative_passages: Sequence[Example]  # The parts of those that mention nodes or metastasis, unmarked.

    def augment(self, report: Example, rng: random.Random) -> Example:
        """At random: leaves `report` as it is, keeps one of its statements or none, or adds another report's.

        The result's metastasis label follows the statements that it has.
        """
        label, group = report.labels.get(METASTASIS.name), report.labels[TUMOR_GROUP.name]
        choice = rng.random()
        if label is None or group in NEVER_METASTATIC_GROUPS or choice < 0.3:
            return report
        spans = report.evidence_spans(METASTASIS_CHANNEL)
        if choice < 0.5 and spans:
            return _remove_statements(report, keep=rng.choice(spans), label=label)
        if choice < 0.75:
            report = _remove_statements(report, keep=slice(0, 0), label="negative")
            label = report.labels[METASTASIS.name]
            if choice < 0.6:
                return report
        added_label = rng.choice(("negative", "positive")) if label == "negative" else "negative"
        return self._insert_statement(report, added_label, group, rng)

    def draw_spliced(self, rng: random.Random) -> Example:
        """A new text of passages on nodes, of which at most one is positive. It is labelled for metastasis only."""
        parts = rng.choices(self.negative_passages, k=rng.choice((0, 1, 1, 2, 3, 4)))
        if rng.random() < 0.25:
            parts.append(rng.choice(self.negative_reports)[: rng.randint(50, 500)].without_marks())
        background = Example.concatenate(rng.sample(parts, len(parts)), {METASTASIS.name: "negative"})
        return self._insert_statement(background, rng.choice(("negative", "positive")), _ANY_GROUP, rng)

    def _insert_statement(self, report: Example, label: str, group: str, rng: random.Random) -> Example:
        """Puts a statement with that `label`, from a report of that `group`, between two sentences."""
        statements = self.statements.get((label, group))
        if not statements:
            return report
        statement, labels = rng.choice(statements), dict(report.labels)
        # One positive statement outweighs any negative ones, so only it is evidence.
        if label == "positive":
            report = report.without_marks()
            labels[METASTASIS.name] = label
        elif labels[METASTASIS.name] == "positive":
            statement = statement.without_marks()
        cut = rng.choice(report.sentence_starts())
        return Example.concatenate([report[:cut], statement, report[cut:]], labels)


def collect_statements(reports: Sequence[Example]) -> MetastasisStatements:
    """`reports` are real ones, whose statements are marked in the metastasis channel."""
    statements = defaultdict(list)
    for report in reports:
        for span in report.evidence_spans(METASTASIS_CHANNEL):
            for group in (report.labels[TUMOR_GROUP.name], _ANY_GROUP):
                statements[report.labels[METASTASIS.name], group].append(report[span])
    negatives = [report for report in reports if report.labels.get(METASTASIS.name) == "negative"]
    passages = [
        report[max(start - _STRIDE, 0) : start + 2 * _STRIDE].without_marks()
        for report in negatives
        for start in range(0, len(report.words), _STRIDE)
        if _MENTIONS_NODES.search(report[start : start + _STRIDE].text)
    ]
    return MetastasisStatements(dict(statements), negatives, passages)


def _remove_statements(report: Example, keep: slice, label: str) -> Example:
    """Drops every marked word outside `keep`, and sets the metastasis label."""
    rest = report.select_words(
        [index for index, mark in enumerate(report.marks) if not mark or keep.start <= index < keep.stop]
    )
    if not rest.words:
        return report
    # Where the statements were much of the report, the diagnosis may have gone with them.
    other_labels = report.labels if len(rest.words) > 0.85 * len(report.words) else {}
    return replace(rest, labels={**other_labels, METASTASIS.name: label})
