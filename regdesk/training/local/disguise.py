"""Dresses a report in another's wording, so that a model learns from diagnoses and not from a lab's template.

A lab often sends one kind of cancer, so its template predicts the class, until a report comes from elsewhere.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from regdesk.training.example import DIAGNOSIS, Example

_LETTERS = re.compile(r"[^\W\d_]{2,}")
_SPECIMEN_WORDS = 6  # Before a diagnosis, naming the organ and side.
_FEWEST_REPORTS, _IN_DIAGNOSES = 4, 0.3
_DISGUISED, _FEWEST_WORDS = 0.9, 60


class Disguise(dict[str, bool]):
    """Whether each word is one that the written reports use for specimens and diagnoses."""

    def __init__(self, written: Iterable[Example]) -> None:
        anywhere: Counter[str] = Counter()
        diagnosing: Counter[str] = Counter()
        for report in written:
            span = report.marked_span(DIAGNOSIS)
            anywhere.update(set(_LETTERS.findall(report.text.lower())))
            sign_out = report[max(span.start - _SPECIMEN_WORDS, 0) : span.stop]
            diagnosing.update(set(_LETTERS.findall(sign_out.text.lower())))
        self._telling = {
            word
            for word, count in anywhere.items()
            if count >= _FEWEST_REPORTS and diagnosing[word] >= _IN_DIAGNOSES * count
        }

    def __missing__(self, word: str) -> bool:
        telling = self[word] = not self._telling.isdisjoint(_LETTERS.findall(word.lower()))
        return telling

    def applied(self, reports: Sequence[Example], rng: random.Random) -> list[Example]:
        """A short report stays as it is: it has little template, and may name its cancer only in a lab's own terms."""
        long = [report for report in reports if len(report.words) >= _FEWEST_WORDS]
        dressed = [self._dressed(each, rng.choice(long), rng) if rng.random() < _DISGUISED else each for each in long]
        return dressed + [report for report in reports if len(report.words) < _FEWEST_WORDS]

    def _dressed(self, report: Example, other: Example, rng: random.Random) -> Example:
        borrowed = [word for word in other.words if not self[word]] or ["."]
        swapped, lost, start = rng.choice((0.6, 1.0, 1.0)), rng.choice((0.0, 0.1, 0.2)), rng.randrange(len(borrowed))
        words = [
            borrowed[(start + at) % len(borrowed)] if rng.random() < (lost if self[word] else swapped) else word
            for at, word in enumerate(report.words)
        ]
        return replace(report, words=words)
