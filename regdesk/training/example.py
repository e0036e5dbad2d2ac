"""A labelled report, as training sees it."""

import re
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
    one_of: Sequence[str] = ()  # In place of a label, for a reader of one task: any of these classes may be right.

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

    def allowed(self, task: str) -> Sequence[str]:
        return self.one_of or ([self.labels[task]] if task in self.labels else [])

    def at(self, positions: Sequence[int]) -> Self:
        return replace(
            self, words=[self.words[at] for at in positions], marks=bytes(self.marks[at] for at in positions)
        )

    def keeping_marks(self, *channels: int) -> Self:
        kept = sum(1 << channel for channel in channels)
        return replace(self, marks=bytes(mark & kept for mark in self.marks))

    def marked_span(self, channel: int) -> slice:
        """The first run of words marked for `channel`; empty if there is none."""
        return next(iter(self.marked_spans(channel)), slice(0, 0))

    def marked_spans(self, channel: int) -> list[slice]:
        marked = bytes(mark >> channel & 1 for mark in self.marks)
        return [slice(*run.span()) for run in re.finditer(b"\x01+", marked)]
