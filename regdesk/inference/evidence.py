"""Finds the passage that decided an answer, as it is written in the report."""

import re

import numpy as np

from regdesk.inference.runtime import Floats

_CORE_WORDS = 24  # The most words that the focus alone may claim.
_REACH = 90  # Characters to look each way for the ends of the sentence.
_LONGEST = 500
_SENTENCE_BREAK = re.compile(r"(?<=[.;!?|])\s+|\s*\n\s*")


def passage(text: str, focus: Floats) -> tuple[int, str]:
    """The start and the text of the sentences under the strongest stretch of `focus`, which has a weight per word."""
    if not len(focus):
        return 0, ""
    peak = int(np.convolve(focus, np.ones(5, np.float32))[2 : 2 + len(focus)].argmax())
    low = max(peak - _CORE_WORDS // 2, 0)
    nearby = focus[low : low + _CORE_WORDS]
    strong = np.flatnonzero(nearby >= nearby.max() * 0.4)
    first, last = low + int(strong[0]), low + int(strong[-1])

    rest = text.split(None, first)[-1]
    start = len(text) - len(rest)
    from_last = rest.split(None, last - first)[-1]
    end = len(text) - len(from_last) + len(from_last.split(None, 1)[0])

    if breaks := list(_SENTENCE_BREAK.finditer(text, max(start - _REACH, 0), start)):
        start = breaks[-1].end()
    elif start <= _REACH:
        start = len(text) - len(text.lstrip())
    if closing := _SENTENCE_BREAK.search(text, end, end + _REACH):
        end = closing.start()
    elif len(text) - end <= _REACH:
        end = len(text)
    return start, text[start : min(end, start + _LONGEST)].rstrip()
