"""Augments a registry's own reports, so that a model learns from their diagnoses and not from a lab's template.

A lab often sends one kind of cancer, so its template predicts the class, until a report comes from elsewhere.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from regdesk.training.data.example import DIAGNOSIS_CHANNEL, Example

_TERM = re.compile(r"[^\W\d_]{2,}")
_SPECIMEN_WORDS = 6  # So many words before a diagnosis count as part of it, since they name the organ and side.
# A term is diagnostic if this many written reports use it, and this share of those use it in the diagnosis.
_MIN_REPORTS, _MIN_SHARE_IN_DIAGNOSIS = 4, 0.3
_SWAP_PROBABILITY, _MIN_WORDS_TO_SWAP = 0.9, 60
_MIN_WORDS_TO_CUT = 150


def diagnostic_word_test(written: Iterable[Example]) -> Callable[[str], bool]:
    """Learns which terms the `written` reports use for specimens and diagnoses, and gives a test of a word for them."""
    anywhere: Counter[str] = Counter()
    in_diagnosis: Counter[str] = Counter()
    for report in written:
        span = report.first_evidence_span(DIAGNOSIS_CHANNEL)
        diagnosis = report[max(span.start - _SPECIMEN_WORDS, 0) : span.stop]
        anywhere.update(set(_TERM.findall(report.text.lower())))
        in_diagnosis.update(set(_TERM.findall(diagnosis.text.lower())))
    terms = {
        term
        for term, count in anywhere.items()
        if count >= _MIN_REPORTS and in_diagnosis[term] >= _MIN_SHARE_IN_DIAGNOSIS * count
    }

    @cache
    def is_diagnostic(word: str) -> bool:
        return not terms.isdisjoint(_TERM.findall(word.lower()))

    return is_diagnostic


def swap_templates(
    reports: Sequence[Example], is_diagnostic: Callable[[str], bool], rng: random.Random
) -> list[Example]:
    """Overwrites the words of each report that are not diagnostic with those of another, chosen at random.

    A short report stays as it is: it has little template, and may name its cancer only in a lab's own terms. The
    result has the long reports first.
    """
    long = [report for report in reports if len(report.words) >= _MIN_WORDS_TO_SWAP]
    short = [report for report in reports if len(report.words) < _MIN_WORDS_TO_SWAP]
    swapped = [
        _swap_template(report, rng.choice(long), is_diagnostic, rng) if rng.random() < _SWAP_PROBABILITY else report
        for report in long
    ]
    return swapped + short


def _swap_template(
    report: Example, donor: Example, is_diagnostic: Callable[[str], bool], rng: random.Random
) -> Example:
    template = [word for word in donor.words if not is_diagnostic(word)] or ["."]
    template_rate = rng.choice((0.6, 1.0, 1.0))
    diagnostic_rate = rng.choice((0.0, 0.1, 0.2))  # A few diagnostic words are overwritten too.
    offset = rng.randrange(len(template))
    words = list(report.words)
    for index, word in enumerate(report.words):
        if rng.random() < (diagnostic_rate if is_diagnostic(word) else template_rate):
            words[index] = template[(offset + index) % len(template)]
    return replace(report, words=words)


def cut_random_span(report: Example, rng: random.Random) -> Example:
    """May cut up to two thirds out of a long report. It names its cancer many times, so no one passage is needed."""
    count = len(report.words)
    if count < _MIN_WORDS_TO_CUT or rng.random() < 0.3:
        return report
    length = rng.randrange(count * 2 // 3)
    start = rng.randrange(count - length)
    return Example.concatenate([report[:start], report[start + length :]], report.labels)
