"""Picks the part of a long report that a second-stage encoder reads."""

from collections.abc import Sequence

import numpy as np

from regdesk.inference.runtime import Floats
from regdesk.inference.tokens import WordTokenizer
from regdesk.inference.words import OMISSION

# A word's weight spreads to its neighbors, fading with distance. It reaches further back, for headings and negations.
_WORDS_BEFORE, _WORDS_AFTER = 24, 14
_CONTEXT_KERNEL = np.concatenate(
    [np.linspace(0, 1, _WORDS_BEFORE, endpoint=False), np.linspace(1, 0, _WORDS_AFTER, endpoint=False)]
)
_PASSAGE_ENDS, _MAX_PASSAGE_WORDS = (".", "\n"), 30


def excerpt(
    tokenize: WordTokenizer, words: Sequence[str], guide: Floats, max_tokens: int
) -> tuple[list[int], list[str]]:
    """The words around those that `guide` weighs most, in at most `max_tokens`: their indices, and the words to read.

    `guide` is an encoder's focus, with shape (channels, words). At least one word is picked, if there is any.
    A tokenizer that keeps layout gets whole lines and sentences, and is told where text was left out.
    """
    if not words:
        return [], []
    # The root keeps one sharp peak from crowding out the report's other findings.
    weights = np.sqrt(guide).sum(axis=0)
    priority = np.convolve(weights, _CONTEXT_KERNEL)[_WORDS_BEFORE : _WORDS_BEFORE + len(words)]
    lengths = tokenize(words).word_lengths
    if not tokenize.keeps_layout:
        by_priority = np.argsort(-priority, kind="stable")
        count = int((lengths[by_priority].cumsum() <= max_tokens).sum())
        indices = sorted(by_priority[: max(count, 1)].tolist())
        return indices, [words[index] for index in indices]

    starts = _passage_starts(words)
    bounds = [*starts, len(words)]
    own_weight = np.maximum.reduceat(weights, starts)
    passage_priority = np.maximum.reduceat(priority, starts) / _CONTEXT_KERNEL.sum() + own_weight
    by_priority = np.argsort(-passage_priority, kind="stable")
    costs = np.add.reduceat(lengths, starts)[by_priority] + 1  # One token may mark an omission.
    picked = sorted(by_priority[: max(int((costs.cumsum() <= max_tokens).sum()), 1)].tolist())
    indices = [index for passage in picked for index in range(bounds[passage], bounds[passage + 1])]
    following = [*indices[1:], len(words)]
    return indices, [
        words[index] if after == index + 1 else words[index].rstrip() + OMISSION
        for index, after in zip(indices, following, strict=True)
    ]


def _passage_starts(words: Sequence[str]) -> list[int]:
    """The index of each line's or sentence's first word. Text that runs on is cut into passages too."""
    starts = [0]
    for following, word in enumerate(words[:-1], 1):
        if word.endswith(_PASSAGE_ENDS) or following - starts[-1] == _MAX_PASSAGE_WORDS:
            starts.append(following)
    return starts
