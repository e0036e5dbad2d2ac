"""Runs an encoder: a report's words in; its embedding, and weights that show which words mattered, out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from tokenizers import Tokenizer

from regdesk.inference.excerpt import excerpt
from regdesk.inference.manifest import EncoderSpec, Files, path_or_bytes, read_file
from regdesk.inference.runtime import Floats, Ints, open_session
from regdesk.inference.tokens import Tokens, WordTokenizer, padded, padded_width

_BATCH_TOKENS = 8192  # Small enough to stay in the processor's cache.
_WIDTHS_PER_DOUBLING = 8  # With fewer, more reports share a batch, but more of it is padding.
TOKENS_AT_ONCE = 16_384  # The most that a first-stage encoder takes in one pass: about twice the longest real report.


@dataclass(frozen=True, slots=True)
class EncoderOutput:
    """What an encoder makes of one report."""

    embedding: Floats  # Shape (width,).
    # Shape (channels, tokens): how much each token mattered. A channel sums to about one, and points at one kind of
    # evidence, such as the diagnosis or the spread. `HeadSpec.focus` says which channel is a task's.
    token_focus: Floats
    word_ends: Ints  # As in `Tokens`. A word that an excerpt left out has no tokens.

    def focus(self, channels: int | slice = slice(None)) -> Floats:
        """How much each word mattered, with shape (words,) for one channel, and else (channels, words)."""
        return focus_by_word(self.token_focus[channels], self.word_ends)


class Encoder:
    """One of a model's encoders, with its tokenizer. A report is given as its words, from `split_words`."""

    def __init__(self, files: Files, spec: EncoderSpec, tokenize: WordTokenizer | None = None) -> None:
        """`tokenize` is the spec's tokenizer, if another encoder has already loaded it."""
        self.tokenize = load_tokenizer(files, spec) if tokenize is None else tokenize
        self._session = open_session(path_or_bytes(files, spec.file))
        self._max_tokens = spec.max_tokens or TOKENS_AT_ONCE
        self._excerpt_tokens = spec.excerpt_tokens or self._max_tokens
        self._is_second_stage = bool(spec.max_tokens)

    def read(self, reports: Sequence[Sequence[str]], tokenized: Sequence[Tokens] = ()) -> list[EncoderOutput]:
        """Encodes each report whole, however long it is. `tokenized` has their tokens, if those are at hand."""
        tokenized = tokenized or self.tokenize.many(reports)
        return [
            output if self.reads_whole(tokens) else self._encode_in_parts(words, tokens)
            for words, tokens, output in zip(reports, tokenized, self._run(tokenized), strict=True)
        ]

    def reads_whole(self, tokens: Tokens) -> bool:
        """Whether a report fits this encoder in one pass."""
        return len(tokens.ids) <= self._max_tokens

    def read_excerpt(self, words: Sequence[str], guide: Floats) -> EncoderOutput:
        """Encodes the `excerpt` of one report that `guide` points at.

        `guide` is the focus from an earlier pass, with shape (channels, words). The output's focus covers all of
        `words` too, and is zero outside the excerpt.
        """
        selected, selected_words = excerpt(self.tokenize, words, guide, self._excerpt_tokens)
        tokens = self.tokenize(selected_words)
        (output,) = self._run([tokens])
        word_lengths = np.zeros(len(words), np.int64)
        word_lengths[selected] = tokens.word_lengths
        return replace(output, word_ends=word_lengths.cumsum())

    def _encode_in_parts(self, words: Sequence[str], tokens: Tokens) -> EncoderOutput:
        """Bounds memory for a huge report: encodes it in parts, then encodes together what mattered in each part."""
        part_of_word = tokens.word_ends // (self._max_tokens // 2)
        cuts = [0, *(np.flatnonzero(np.diff(part_of_word)) + 1), len(words)]
        parts = self._run([self.tokenize(words[start:end]) for start, end in pairwise(cuts)])
        return self.read_excerpt(words, np.concatenate([each.focus() for each in parts], axis=1))

    def _run(self, tokenized: Sequence[Tokens]) -> list[EncoderOutput]:
        """Runs the network on each report, cut off at the most tokens that it takes."""
        outputs: dict[int, EncoderOutput] = {}
        for multiple, batch in self._batches(tokenized):
            ids = padded([tokenized[index].ids[: self._max_tokens] for index in batch], multiple)
            embeddings, focuses = self._session.run(["embeddings", "focus"], {"ids": ids})
            for index, embedding, focus in zip(batch, embeddings, focuses, strict=True):
                outputs[index] = EncoderOutput(embedding, focus, tokenized[index].word_ends)
        return [outputs[index] for index in range(len(tokenized))]

    def _batches(self, tokenized: Sequence[Tokens]) -> Iterator[tuple[int, list[int]]]:
        """For each batch, the multiple to pad to and its reports' indices. No report's answer depends on the others."""
        if self._is_second_stage:  # It is quantized with one scale per batch.
            yield from ((4, [index]) for index in range(len(tokenized)))
            return
        by_width = defaultdict(list)
        for index, tokens in enumerate(tokenized):
            by_width[padded_width(min(len(tokens.ids), self._max_tokens), _WIDTHS_PER_DOUBLING)].append(index)
        for width, indices in by_width.items():
            rows = max(_BATCH_TOKENS // width, 1)
            yield from ((width, indices[start : start + rows]) for start in range(0, len(indices), rows))


def load_tokenizer(files: Files, spec: EncoderSpec) -> WordTokenizer:
    return WordTokenizer(Tokenizer.from_str(read_file(files, spec.tokenizer).decode()))


def focus_by_word(focus: Floats, word_ends: Ints) -> Floats:
    """Adds up the weights of each word's tokens: from shape (..., tokens) to (..., words).

    `focus` may run on into padding, or stop short of the last words, which then get zero.
    """
    cumulative = np.zeros((*focus.shape[:-1], focus.shape[-1] + 1))
    np.add.accumulate(focus, axis=-1, dtype=np.float64, out=cumulative[..., 1:])
    at_word_ends = cumulative.take(word_ends, axis=-1, mode="clip")
    by_word = at_word_ends.astype(np.float32)
    by_word[..., 1:] = at_word_ends[..., 1:] - at_word_ends[..., :-1]
    return by_word
