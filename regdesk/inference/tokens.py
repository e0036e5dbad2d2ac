"""Turns a report's words into token ids, and remembers which word each token came from."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from regdesk.inference.runtime import Ints

PADDING = 0
_ID_BYTES = 8
_CACHED_WORDS = 200_000
_LONGEST_WORD = 5_000  # Only an encoded attachment runs on for longer with no space.
_RULED_LINE = re.compile(r"([\W_])\1{2,}")  # A row of dashes would otherwise be dozens of tokens.


@dataclass(frozen=True, slots=True)
class Tokens:
    """One report, tokenized."""

    ids: Ints  # Shape (tokens,). Never empty: a text with no tokens has one of padding.
    word_ends: Ints  # Shape (words,): how many tokens there are up to and including each word.

    @property
    def word_lengths(self) -> Ints:
        """How many tokens each word has, with shape (words,)."""
        return np.diff(self.word_ends, prepend=0)


class WordTokenizer(dict[str, bytes]):
    """Tokenizes each distinct word once. Reports repeat their words, so this is many times faster than whole texts.

    Call it with a report's words. As a dict, it caches each word's token ids, as the bytes of an int64 array.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.tokenizer = tokenizer

    def __missing__(self, word: str) -> bytes:
        if len(self) >= _CACHED_WORDS:
            self.clear()
        plain = _RULED_LINE.sub(r"\1\1", word[:_LONGEST_WORD].encode(errors="ignore").decode())
        ids = self.tokenizer.encode(plain, add_special_tokens=False).ids
        packed = self[word] = np.array(ids, np.int64).tobytes()
        return packed

    def length(self, word: str) -> int:
        """How many tokens a word has."""
        return len(self[word]) // _ID_BYTES

    def __call__(self, words: Sequence[str]) -> Tokens:
        pieces = list(map(self.__getitem__, words))
        ends = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum() // _ID_BYTES
        return Tokens(np.frombuffer(b"".join(pieces) or bytes(_ID_BYTES), np.int64), ends)


def batches_of_like_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices into `lengths`, in batches of similar length, so that little of a batch is padding.

    A padded batch has at most `budget` tokens, unless it is a single row.
    """
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def padded(rows: Sequence[Ints], multiple: int = 4) -> Ints:
    """Stacks rows of token ids into shape (rows, width). Encoders may count on a width that is a multiple of four."""
    width = math.ceil(max(map(len, rows)) / multiple) * multiple
    ids = np.full((len(rows), width), PADDING, np.int64)
    for target, row in zip(ids, rows, strict=True):
        target[: len(row)] = row
    return ids
