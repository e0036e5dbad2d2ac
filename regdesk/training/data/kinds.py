"""The router's task: to tell what kind of report this is, and so how much the second stage can add."""

from dataclasses import replace

from regdesk.domain.task import Task
from regdesk.training.data.example import Example

SHORT, LONG, STRUCTURED = "short", "long", "structured"
KIND = Task("kind", "Kind", {SHORT: "A few lines", LONG: "Long prose", STRUCTURED: "Layout or logic gives the answer"})
_SHORT_WORDS = 70


def as_structured(example: Example) -> Example:
    """A copy that is labelled STRUCTURED."""
    return replace(example, labels={**example.labels, KIND.name: STRUCTURED})


def with_kind(example: Example) -> Example:
    """A copy that is labelled SHORT or LONG, unless it is STRUCTURED.

    The router learns length too, since it must also run on a cached embedding, with no text at hand.
    """
    return replace(example, labels={KIND.name: SHORT if len(example.words) <= _SHORT_WORDS else LONG, **example.labels})
