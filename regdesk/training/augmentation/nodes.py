"""Adds to a cancer report a statement on its lymph nodes, which then decides metastasis."""

import random

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.training.augmentation.metastasis_statements import NEVER_METASTATIC_GROUPS
from regdesk.training.augmentation.phrases import draw_phrase
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, SCREEN_CHANNEL, Example
from regdesk.training.data.written_reports import parse_marked_text

_BOWEL = ("colon", "rect", "sigmoid", "cecum", "caecum")


def add_nodes(report: Example, at_end: bool, rng: random.Random) -> Example:
    """Adds a sentence on nodes. Half are positive, and make the metastasis label so. The others leave it as it is."""
    if report.labels[TUMOR_GROUP.name] in NEVER_METASTATIC_GROUPS:
        return report
    labels = dict(report.labels)
    if rng.random() < 0.5:
        if labels.get(METASTASIS.name) != "positive":
            report = report.without_marks(keep=(DIAGNOSIS_CHANNEL, SCREEN_CHANNEL))
        nodes = _marked(draw_phrase(rng, "nodes_positive"))
        labels[METASTASIS.name] = "positive"
    else:
        nodes = Example.from_text(draw_phrase(rng, "nodes_negative"))
    if at_end:
        heading = Example.from_text(draw_phrase(rng, rng.choice(("addendum_heading", "part", "harmless_negative"))))
        sections = [report, heading, nodes]
        if rng.random() < 0.25:  # Many labs print the latest addendum first.
            above, below = (Example.from_text(draw_phrase(rng, each)) for each in ("note_heading", "final_heading"))
            sections = [above, nodes, below, report]
        return Example.stack(sections, labels, rng.choice(("", "\n")))
    cut = rng.choice(report.sentence_starts())
    return Example.concatenate([report[:cut], nodes, report[cut:]], labels)


def add_node_logic(report: Example, is_positive: bool, rng: random.Random) -> Example:
    """Adds, to a `report` that is silent on metastasis, a Dukes stage or a revised result on its nodes."""
    answer = "positive" if is_positive else "negative"
    is_bowel = report.labels[TUMOR_GROUP.name] == "GI" and any(word in report.text.lower() for word in _BOWEL)
    if is_bowel and rng.random() < 0.7:
        statement = _marked(draw_phrase(rng, f"bowel_stage_{answer}"))
    else:
        earlier = draw_phrase(rng, "nodes_negative" if is_positive else "nodes_positive")
        result = "{{ " + draw_phrase(rng, f"node_statement_{answer}", other_fraction="No nodal metastasis.") + " }}"
        statement = parse_marked_text(draw_phrase(rng, "nodes_revised", earlier=earlier, result=result), "NONE")
    return Example.stack([report, statement], {**report.labels, METASTASIS.name: answer})


def add_clear_node_count(report: Example, is_positive: bool, rng: random.Random) -> Example:
    """Adds, to a `report` that is silent on metastasis, how many of its nodes are clear: all of them, or fewer."""
    total = rng.randint(2, 32)
    clear = total - is_positive * rng.randint(1, min(total - 1, rng.choice((1, 3, 9, 30))))
    statement = _marked(draw_phrase(rng, "nodes_clear_of_all", clear=str(clear), all=str(total)))
    return Example.stack(
        [report, statement], {**report.labels, METASTASIS.name: "positive" if is_positive else "negative"}
    )


def _marked(statement: str) -> Example:
    return parse_marked_text("{{ " + statement + " }}", "NONE")
