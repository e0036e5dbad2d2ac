"""A training example: a report's words, its labels, and marks on the words that are evidence for them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Self

from regdesk.inference.words import join_words, split_words

# An encoder has one attention distribution over tokens (a focus channel) for each kind of evidence.
DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL, SCREEN_CHANNEL = range(3)
FOCUS_CHANNELS = 3


@dataclass(frozen=True, slots=True)
class Example:
    """One text to train on. Slicing it by word, as in `example[10:20]`, keeps the labels.

    Attributes:
        words: The text, as `split_words` gives it.
        marks: One byte for each word. Bit `1 << channel` is set if the word is evidence for that focus channel.
        labels: Task name to class. A task that is missing is not trained on this example.
        possible_classes: A partial label: any one of these classes may be right. It takes the place of `labels`,
            and so suits only a classifier with one task.
    """

    words: Sequence[str]
    marks: bytes
    labels: Mapping[str, str]
    possible_classes: Sequence[str] = ()

    @classmethod
    def from_text(cls, text: str, labels: Mapping[str, str] | None = None) -> Self:
        """An example with no evidence marked."""
        words = split_words(text)
        return cls(words, bytes(len(words)), labels or {})

    @classmethod
    def concatenate(cls, parts: Sequence["Example"], labels: Mapping[str, str]) -> Self:
        """The words and marks of `parts`, end to end, with new `labels`."""
        return cls([word for part in parts for word in part.words], b"".join(part.marks for part in parts), labels)

    @classmethod
    def stack(cls, parts: Sequence["Example"], labels: Mapping[str, str], between: str = "\n") -> Self:
        """As `concatenate`, but with a line end, or the white space `between`, after each part but the last."""
        words: list[str] = []
        for part in parts:
            if words:
                words[-1] = words[-1].rstrip() + between
            words += part.words
        return cls(words, b"".join(part.marks for part in parts), labels)

    @property
    def text(self) -> str:
        return join_words(self.words)

    def lines(self) -> list[Self]:
        """Each line of the text, with its marks."""
        ends = [index for index, word in enumerate(self.words[:-1], 1) if word[-1] == "\n"]
        return [self[start:end] for start, end in pairwise([0, *ends, len(self.words)])]

    def sentence_starts(self) -> list[int]:
        """Where other text may go in: the start, and after each sentence that does not end in marked words."""
        return [
            0,
            *(index for index, word in enumerate(self.words, 1) if word[-1] == "." and not self.marks[index - 1]),
        ]

    def __getitem__(self, span: slice) -> Self:
        return type(self)(self.words[span], self.marks[span], self.labels, self.possible_classes)

    def allowed_classes(self, task_name: str) -> Sequence[str]:
        """The classes that count as right for a task. Empty if the example is unlabelled for it."""
        return self.possible_classes or ([self.labels[task_name]] if task_name in self.labels else [])

    def select_words(self, indices: Sequence[int]) -> Self:
        """A copy that has only the words at `indices`, with their marks."""
        words = [self.words[index] for index in indices]
        return replace(self, words=words, marks=bytes(self.marks[index] for index in indices))

    def without_marks(self, keep: Sequence[int] = ()) -> Self:
        """A copy with no evidence marked, except for the channels in `keep`."""
        return replace(self, marks=self.marks.translate(_masked(sum(1 << channel for channel in keep))))

    def evidence_spans(self, channel: int) -> list[slice]:
        """Each unbroken run of words that are marked for `channel`."""
        in_channel = self.marks.translate(_masked(1 << channel))
        return [slice(*run.span()) for run in re.finditer(b"[^\0]+", in_channel)]

    def first_evidence_span(self, channel: int) -> slice:
        """The first of `evidence_spans`, or `slice(0, 0)` if there is none."""
        return next(iter(self.evidence_spans(channel)), slice(0, 0))


@cache
def _masked(mask: int) -> bytes:
    """A table for `bytes.translate` that keeps only the bits of `mask`."""
    return bytes(mark & mask for mark in range(256))
