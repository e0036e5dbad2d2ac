"""Finds the passage that decided an answer, as it is written in the report."""

import re

import numpy as np

from regdesk.inference.runtime import Floats

_SMOOTHING = np.ones(5, np.float32)  # The peak is the middle of the five words that weigh most together.
_WINDOW_WORDS = 24  # How many words around the peak may be picked for their weight.
_STRONG = 0.4  # A word is picked if it has this fraction of the largest weight in that window.
_SEARCH_CHARACTERS = 90  # How far to look, each way, for the ends of the picked words' sentences.
_MAX_CHARACTERS = 500
_SENTENCE_BREAK = re.compile(r"(?<=[.;!?|])\s+|\s*\n\s*")


def passage(text: str, focus: Floats) -> tuple[int, str]:
    """The sentences where `focus` is strongest: their offset in `text`, and their text.

    `focus` has shape (words,), with a weight for each of `text.split()`.
    """
    if not len(focus):
        return 0, ""
    peak = int(np.convolve(focus, _SMOOTHING)[2 : 2 + len(focus)].argmax())
    window_start = max(peak - _WINDOW_WORDS // 2, 0)
    window = focus[window_start : window_start + _WINDOW_WORDS]
    strong = np.flatnonzero(window >= window.max() * _STRONG)
    first, last = window_start + int(strong[0]), window_start + int(strong[-1])

    # From the indices of the first and last words to offsets in the text.
    from_first = text.split(None, first)[-1]
    start = len(text) - len(from_first)
    from_last = from_first.split(None, last - first)[-1]
    end = len(text) - len(from_last) + len(from_last.split(None, 1)[0])

    if breaks := list(_SENTENCE_BREAK.finditer(text, max(start - _SEARCH_CHARACTERS, 0), start)):
        start = breaks[-1].end()
    elif start <= _SEARCH_CHARACTERS:
        start = len(text) - len(text.lstrip())
    if closing := _SENTENCE_BREAK.search(text, end, end + _SEARCH_CHARACTERS):
        end = closing.start()
    elif len(text) - end <= _SEARCH_CHARACTERS:
        end = len(text)
    return start, text[start : min(end, start + _MAX_CHARACTERS)].rstrip()
