"""A training example: a report's words, its labels, and marks on the words that are evidence for them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

# An encoder has one attention distribution over tokens (a focus channel) for each kind of evidence.
DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL, SCREEN_CHANNEL = range(3)
FOCUS_CHANNELS = 3


@dataclass(frozen=True, slots=True)
class Example:
    """One text to train on. Slicing it by word, as in `example[10:20]`, keeps the labels.

    Attributes:
        words: The text, split at white space.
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
        words = text.split()
        return cls(words, bytes(len(words)), labels or {})

    @classmethod
    def concatenate(cls, parts: Sequence["Example"], labels: Mapping[str, str]) -> Self:
        """The words and marks of `parts`, end to end, with new `labels`."""
        return cls([word for part in parts for word in part.words], b"".join(part.marks for part in parts), labels)

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def __getitem__(self, span: slice) -> Self:
        return replace(self, words=self.words[span], marks=self.marks[span])

    def allowed_classes(self, task_name: str) -> Sequence[str]:
        """The classes that count as right for a task. Empty if the example is unlabelled for it."""
        return self.possible_classes or ([self.labels[task_name]] if task_name in self.labels else [])

    def select_words(self, indices: Sequence[int]) -> Self:
        """A copy that has only the words at `indices`, with their marks."""
        words = [self.words[index] for index in indices]
        return replace(self, words=words, marks=bytes(self.marks[index] for index in indices))

    def without_marks(self, keep: Sequence[int] = ()) -> Self:
        """A copy with no evidence marked, except for the channels in `keep`."""
        mask = sum(1 << channel for channel in keep)
        return replace(self, marks=bytes(mark & mask for mark in self.marks))

    def evidence_spans(self, channel: int) -> list[slice]:
        """Each unbroken run of words that are marked for `channel`."""
        is_marked = bytes(mark >> channel & 1 for mark in self.marks)
        return [slice(*run.span()) for run in re.finditer(b"\x01+", is_marked)]

    def first_evidence_span(self, channel: int) -> slice:
        """The first of `evidence_spans`, or `slice(0, 0)` if there is none."""
        return next(iter(self.evidence_spans(channel)), slice(0, 0))
