"""Makes reports of many specimen parts, of which one at most decides each answer."""

import random
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.training.augmentation.phrases import PHRASES, draw_phrase
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, SCREEN_CHANNEL, Example
from regdesk.training.data.written_reports import parse_marked_text

_DIAGNOSIS_HEADINGS = ("diagnosis_heading", "final_heading")


def draw_part_count(rng: random.Random) -> int:
    """From 1 to 25, and most often few."""
    return rng.randint(1, rng.choice((2, 4, 8, 14, 25)))


def as_parts(parts: Sequence[Example], labels: Mapping[str, str], rng: random.Random) -> Example:
    """The `parts` in random order, lettered or numbered."""
    template = rng.choice(PHRASES["part_label"])
    lettered = [
        Example.concatenate(
            [Example.from_text(template.format(letter=ascii_uppercase[index % 26], number=index + 1)), part], {}
        )
        for index, part in enumerate(rng.sample(parts, len(parts)))
    ]
    return Example.stack(lettered, labels, rng.choice(("\n", "\n", "\n\n", "")))


def as_sections(finding: Example, benign: Example, rng: random.Random) -> Example:
    """Sets `finding` under a heading of its own, above or below a `benign` part that is headed as the diagnosis."""
    sections = [
        Example.stack([Example.from_text(draw_phrase(rng, heading)), part], {}, rng.choice(("\n", "\n", "")))
        for heading, part in (("other_heading", finding), (rng.choice(_DIAGNOSIS_HEADINGS), benign.without_marks()))
    ]
    return Example.stack(sections if rng.random() < 0.7 else sections[::-1], finding.labels, rng.choice(("\n", "\n\n")))


def with_node_parts(report: Example, cancer: str, is_positive: bool, rng: random.Random) -> Example:
    """Sets `report` among parts with clear nodes. If `is_positive`, one more part holds a metastasis of `cancer`."""
    labels, group = dict(report.labels), report.labels[TUMOR_GROUP.name]
    kinds = ["clear_node_part"] * draw_part_count(rng)
    if is_positive:
        kinds.append("involved_node_part")
        labels[METASTASIS.name] = "positive"
        report = report.without_marks(keep=(DIAGNOSIS_CHANNEL, SCREEN_CHANNEL))
    parts = [parse_marked_text(draw_phrase(rng, kind, cancer=cancer), group) for kind in kinds]
    return as_parts([report, *parts], labels, rng)
