"""Specimens with a named cancer, and the reports that are made from them by rewording, history fields and addenda."""

import random
from collections.abc import Iterable
from dataclasses import dataclass

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.training.augmentation.phrases import draw_phrase
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, Example
from regdesk.training.data.screen import CLEAR
from regdesk.training.data.written_reports import parse_marked_text

_RESULTS = {
    "benign_result": 10,
    "cancer_result": 9,
    "hedged_result": 1,
}  # Lists of phrases, and how often each is used.
_SAYS_MORE_THAN_A_NAME = (
    " is ",
    "positive",
    "consistent",
    "with ",
    "involve",
    " no ",
    "\n",
    "\t",
    ":",
    "resid",
    "recur",
)


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """A cancer, and a specimen in which it is a primary tumor."""

    specimen: str  # Such as "Left breast, core:".
    cancer: str
    group: str

    def report(self, rng: random.Random, kind: str, result: str, **given: str) -> Example:
        """A report from the list of phrases named `kind`, whose `{result}` comes from the list named `result`."""
        said = draw_phrase(rng, result, self.cancer, cancer=self.cancer)
        text = draw_phrase(rng, kind, specimen=self.specimen, cancer=self.cancer, result=said, **given)
        group = "NONE" if result == "benign_result" else self.group
        return parse_marked_text(text, group, screen="hedged" if result == "hedged_result" else CLEAR)


def plain_diagnoses(cancers: Iterable[Example]) -> list[Diagnosis]:
    """The diagnoses of those written reports that start with a specimen and then simply name a primary cancer."""
    found = []
    for report in cancers:
        span = report.first_evidence_span(DIAGNOSIS_CHANNEL)
        specimen, cancer = report[: span.start].text, report[span].text.rstrip(".,;")
        if (
            report.labels[METASTASIS.name] == "negative"
            and 0 < span.start <= 10
            and span.stop - span.start <= 7
            and specimen.endswith((":", "-"))
            and not any(word in specimen.lower() for word in ("oma", "emia", "cancer", "hist", "adden", "amend"))
            and any(ending in cancer.lower() for ending in ("oma", "emia"))
            and not any(word in cancer.lower() for word in _SAYS_MORE_THAN_A_NAME)
        ):
            found.append(Diagnosis(specimen, cancer, report.labels[TUMOR_GROUP.name]))
    return found


def draw_result(rng: random.Random) -> str:
    """The name of a list of results: benign, cancer or hedged."""
    return rng.choices(list(_RESULTS), list(_RESULTS.values()))[0]


def reworded(diagnosis: Diagnosis, rng: random.Random) -> Example:
    """The diagnosis alone: affirmed, ruled out or hedged."""
    if rng.random() < 0.6:
        return diagnosis.report(rng, "diagnosis_line", draw_result(rng))
    (kind,) = rng.choices(("affirmation", "negation", "hedge"), (2, 3, 1))
    text = f"{diagnosis.specimen} [[{draw_phrase(rng, kind, diagnosis.cancer)}]]."
    group = "NONE" if kind == "negation" else diagnosis.group
    return parse_marked_text(text, group, screen="hedged" if kind == "hedge" else CLEAR)


def with_history(diagnosis: Diagnosis, other: Diagnosis, rng: random.Random) -> Example:
    """A result beside a history or a pre-op field, which names the same cancer or the `other`, and decides nothing."""
    past = diagnosis if rng.random() < 0.7 else other
    return diagnosis.report(rng, "with_history", draw_result(rng), past=past.cancer)


def with_addendum(diagnosis: Diagnosis, rng: random.Random) -> Example:
    """A result and a later note, which adds a cancer, withdraws one, revises the result or changes nothing."""
    kind, result, earlier = rng.choice(
        [
            ("with_finding_added", "cancer_result", "benign_result"),
            ("with_finding_added", "cancer_result", rng.choice(("benign_result", "hedged_result"))),
            ("with_finding_withdrawn", "benign_result", rng.choice(("cancer_result", "hedged_result"))),
            ("with_idle_addendum", draw_result(rng), "benign_result"),
            *[("revised", draw_result(rng), draw_result(rng))] * 3,
        ]
    )
    first_said = draw_phrase(rng, earlier, diagnosis.cancer, cancer=diagnosis.cancer)
    return diagnosis.report(rng, kind, result, earlier=first_said.replace("[[", "").replace("]]", ""))
