"""A labelled report, as training sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

# The encoders' focus channels. Bit `1 << channel` of a word's mark says that the word is that channel's evidence.
DIAGNOSIS, SPREAD, CAUTION = range(3)
FOCUS_CHANNELS = 3
LABEL_NOISE = 0.01  # The share of labels that may have nothing to do with their report.


@dataclass(frozen=True, slots=True)
class Example:
    words: Sequence[str]
    marks: bytes  # One per word.
    labels: Mapping[str, str]  # By task name; a task that is missing is not trained on this report.

    @classmethod
    def unmarked(cls, text: str, labels: Mapping[str, str] | None = None) -> Self:
        words = text.split()
        return cls(words, bytes(len(words)), labels or {})

    @classmethod
    def joined(cls, parts: Sequence["Example"], labels: Mapping[str, str]) -> Self:
        return cls([word for part in parts for word in part.words], b"".join(part.marks for part in parts), labels)

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def __getitem__(self, span: slice) -> Self:
        return replace(self, words=self.words[span], marks=self.marks[span])

    def keeping_marks(self, *channels: int) -> Self:
        kept = sum(1 << channel for channel in channels)
        return replace(self, marks=bytes(mark & kept for mark in self.marks))

    def marked_span(self, channel: int) -> slice:
        """The first run of words marked for `channel`; empty if there is none."""
        marked = "".join("x" if mark >> channel & 1 else " " for mark in self.marks) + " "
        start = marked.find("x")
        return slice(start, marked.find(" ", start)) if start >= 0 else slice(0, 0)
