"""Turns a report's words into token ids, and remembers which word each token came from."""

import math
import os
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, repeat

import numpy as np
from tokenizers import Tokenizer

from regdesk.inference.runtime import Ints
from regdesk.inference.words import OMISSION, layout_after

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # Callers give each core its own reports.

PADDING = 0
PADDING_MULTIPLE = 16  # An encoder that reads whole reports may count on a width that is a multiple of this.
# A tokenizer that has these tokens is given a report's layout too. Each stands for its character of white space.
LAYOUT_TOKENS = {"\n": "[LINE]", "\t": "[TAB]", OMISSION: "[OMITTED]"}
_MAX_TABS = 3  # Their number tells which column of a table a tick stands in.
CHECK_MARK = "√"
# Tick boxes, as typists write them. The private characters are those of the Wingdings font. A cross differs from a
# check mark, because beside one it means "no".
_PLAIN_TICKS = str.maketrans(
    dict.fromkeys("☒■▣◼⬛⊠⌧🗷\uf0fd\uf078", "[x]")
    | dict.fromkeys("☑✅🗹\uf0fe", f"[{CHECK_MARK}]")
    | dict.fromkeys("☐□▢◻⬜❏❑❒\uf0a8\uf06f\uf071", "[ ]")
    | dict.fromkeys("●◉⦿⚫🔘", "(*)")
    | dict.fromkeys("○◯⚪", "( )")
    | dict.fromkeys("✗✘✕✖❌\uf0fb", " x ")
    | dict.fromkeys("✓✔√\uf0fc", f" {CHECK_MARK} ")
)
_ID_BYTES = 8
_NO_TOKENS = np.array([PADDING], np.int64)
_CACHED_WORDS = 200_000
_LONGEST_WORD = 5_000  # Only an encoded attachment runs on for longer with no space.
# Around words, these are mere quotes. The networks would take them for an empty tick box.
_ANGLE_BRACKET = re.compile(r"^<(?=[^\W\d]{3})|(?<=[^\W\d]{2}[^\s\d])>(?=\W?$)")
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


class WordTokenizer:
    """Tokenizes each distinct word once. Reports repeat their words, so this is many times faster than whole texts.

    Call it with a report's `split_words`. It is safe to share between threads.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        ids = {character: tokenizer.token_to_id(token) for character, token in LAYOUT_TOKENS.items()}
        self.keeps_layout = None not in ids.values()
        self._layout_ids = {character: _packed([each]) for character, each in ids.items() if each is not None}
        self._cache: dict[str, bytes] = {}  # Each word's token ids, as the bytes of an int64 array.

    def __call__(self, words: Sequence[str]) -> Tokens:
        return self.many([words])[0]

    def many(self, reports: Sequence[Sequence[str]]) -> list[Tokens]:
        """Tokenizes several reports at once, which is faster than one at a time."""
        words = list(chain.from_iterable(reports))
        pieces = list(map(self._cache.get, words, repeat(b"")))
        sizes = np.fromiter(map(len, pieces), np.int64, len(pieces))
        if missing := np.flatnonzero(sizes == 0).tolist():
            new = self._tokenize_new({words[index] for index in missing})
            for index in missing:
                pieces[index] = new[words[index]]
            sizes[missing] = [len(pieces[index]) for index in missing]

        ids = np.frombuffer(b"".join(pieces), np.int64)
        word_starts = np.concatenate([[0], sizes.cumsum() // _ID_BYTES])
        tokenized = []
        for first, stop in pairwise(accumulate(map(len, reports), initial=0)):
            start, end = word_starts[first], word_starts[stop]
            tokenized.append(
                Tokens(ids[start:end] if end > start else _NO_TOKENS, word_starts[first + 1 : stop + 1] - start)
            )
        return tokenized

    def _tokenize_new(self, words: set[str]) -> dict[str, bytes]:
        """The packed ids of words that are not in the cache, which they then join."""
        bare = {word: self._cache.get(word) for word in map(str.rstrip, words)}
        unknown = [word for word, packed in bare.items() if packed is None]
        encodings = self.tokenizer.encode_batch_fast(list(map(self._plain, unknown)), add_special_tokens=False)
        new = {word: packed for word, packed in bare.items() if packed is not None}
        new.update(zip(unknown, [_packed(each.ids) for each in encodings], strict=True))
        new |= {word: new[word.rstrip()] + self._layout(layout_after(word)) for word in words - new.keys()}
        if len(self._cache) >= _CACHED_WORDS:
            self._cache.clear()
        self._cache.update(new)
        return new

    def _plain(self, word: str) -> str:
        """The word as the tokenizer is given it."""
        word = word[:_LONGEST_WORD]
        if word.isalnum():  # Most are, and need nothing more.
            return word
        plain = _RULED_LINE.sub(r"\1\1", word.encode(errors="ignore").decode())
        if not self.keeps_layout:
            return plain
        plain = _ANGLE_BRACKET.sub("", plain) if "<" in plain or ">" in plain else plain
        return plain if plain.isascii() else plain.translate(_PLAIN_TICKS)

    def _layout(self, white_space: str) -> bytes:
        """The packed ids for the white space after a word. Any wide gap within a line counts as a tab."""
        if not self.keeps_layout:
            return b""
        if white_space[0] not in ("\n", OMISSION):
            white_space = "\t" * min(max(white_space.count("\t"), 1), _MAX_TABS)
        return b"".join(self._layout_ids[character] for character in white_space)


def _packed(ids: Sequence[int]) -> bytes:
    return array("q", ids).tobytes()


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


def padded_width(length: int, widths_per_doubling: int) -> int:
    """Rounds `length` up to one of a few widths, all multiples of PADDING_MULTIPLE. The count is a power of two."""
    multiple = max(PADDING_MULTIPLE, (1 << length.bit_length()) // (2 * widths_per_doubling))
    return length + -length % multiple


def padded(rows: Sequence[Ints], multiple: int = PADDING_MULTIPLE) -> Ints:
    """Stacks rows of token ids into shape (rows, width), where the width is a multiple of `multiple`."""
    width = math.ceil(max(map(len, rows)) / multiple) * multiple
    ids = np.full((len(rows), width), PADDING, np.int64)
    for target, row in zip(ids, rows, strict=True):
        target[: len(row)] = row
    return ids
