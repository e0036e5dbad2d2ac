"""Runs an encoder: a report's words in; its embedding, and weights that show which words mattered, out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from tokenizers import Tokenizer

from regdesk.inference.manifest import EncoderSpec, Files, path_or_bytes, read_file
from regdesk.inference.runtime import Floats, open_session
from regdesk.inference.tokens import Tokens, WordTokenizer, batches_of_like_length, padded

_BATCH_TOKENS = 1024  # Small enough to stay in the processor's cache.
TOKENS_AT_ONCE = 16_384  # The most that a first-stage encoder takes in one pass: about twice the longest real report.
# A word's weight spreads to its neighbors, fading with distance. It reaches further back, for headings and negations.
_WORDS_BEFORE, _WORDS_AFTER = 24, 14
_CONTEXT_KERNEL = np.concatenate(
    [np.linspace(0, 1, _WORDS_BEFORE, endpoint=False), np.linspace(1, 0, _WORDS_AFTER, endpoint=False)]
)


@dataclass(frozen=True, slots=True)
class EncoderOutput:
    """What an encoder makes of one report."""

    embedding: Floats  # Shape (width,).
    # Shape (channels, words): how much each word mattered. A channel sums to about one, and points at one kind of
    # evidence, such as the diagnosis or the spread. `HeadSpec.focus` says which channel is a task's.
    focus: Floats


class Encoder:
    """One of a model's encoders, with its tokenizer. A report is given as its words, from `text.split()`."""

    def __init__(self, files: Files, spec: EncoderSpec) -> None:
        self.tokenize = WordTokenizer(Tokenizer.from_str(read_file(files, spec.tokenizer).decode()))
        self._session = open_session(path_or_bytes(files, spec.file))
        self._max_tokens = spec.max_tokens or TOKENS_AT_ONCE
        # A second-stage encoder is quantized with one scale per batch, so other reports would sway a report's answer.
        self._batch_tokens = 1 if spec.max_tokens else _BATCH_TOKENS

    def read(self, reports: Sequence[Sequence[str]]) -> list[EncoderOutput]:
        """Encodes each report whole, however long it is."""
        tokenized = [self.tokenize(words) for words in reports]
        return [
            output if len(tokens.ids) <= self._max_tokens else self._encode_in_parts(words, tokens)
            for words, tokens, output in zip(reports, tokenized, self._run(tokenized), strict=True)
        ]

    def reread(self, words: Sequence[str], guide: Floats) -> EncoderOutput:
        """Encodes the `excerpt` of one report that fits this encoder.

        `guide` is the focus from an earlier pass, with shape (channels, words). The output's focus covers all of
        `words` too, and is zero outside the excerpt.
        """
        selected = excerpt(self.tokenize, words, guide, self._max_tokens)
        (output,) = self._run([self.tokenize([words[index] for index in selected])])
        focus = np.zeros((len(output.focus), len(words)), np.float32)
        focus[:, selected] = output.focus
        return EncoderOutput(output.embedding, focus)

    def _encode_in_parts(self, words: Sequence[str], tokens: Tokens) -> EncoderOutput:
        """Bounds memory for a huge report: encodes it in parts, then encodes together what mattered in each part."""
        part_of_word = tokens.word_ends // (self._max_tokens // 2)
        cuts = [0, *(np.flatnonzero(np.diff(part_of_word)) + 1), len(words)]
        parts = self._run([self.tokenize(words[start:end]) for start, end in pairwise(cuts)])
        return self.reread(words, np.concatenate([each.focus for each in parts], axis=1))

    def _run(self, tokenized: Sequence[Tokens]) -> list[EncoderOutput]:
        """Runs the network on each report, cut off at the most tokens that it takes."""
        outputs: dict[int, EncoderOutput] = {}
        for batch in batches_of_like_length([len(each.ids) for each in tokenized], self._batch_tokens):
            ids = padded([tokenized[index].ids[: self._max_tokens] for index in batch])
            embeddings, focuses = self._session.run(["embeddings", "focus"], {"ids": ids})
            for index, embedding, focus in zip(batch, embeddings, focuses, strict=True):
                outputs[index] = EncoderOutput(embedding, focus_by_word(focus, tokenized[index]))
        return [outputs[index] for index in range(len(tokenized))]


def excerpt(tokenize: WordTokenizer, words: Sequence[str], guide: Floats, max_tokens: int) -> list[int]:
    """The indices, in order, of as many words as fit in `max_tokens`, from around those that `guide` weighs most.

    `guide` is an encoder's focus, with shape (channels, words). At least one word is picked, if there is any.
    """
    if not words:
        return []
    # The root keeps one sharp peak from crowding out the report's other findings.
    weights = np.sqrt(guide).sum(axis=0)
    priority = np.convolve(weights, _CONTEXT_KERNEL)[_WORDS_BEFORE : _WORDS_BEFORE + len(words)]
    selected: list[int] = []
    tokens_left = max_tokens
    for index in np.argsort(-priority, kind="stable").tolist():
        tokens_left -= tokenize.length(words[index])
        if tokens_left < 0 and selected:
            break
        selected.append(index)
    return sorted(selected)


def focus_by_word(focus: Floats, tokens: Tokens) -> Floats:
    """Adds up the weights of each word's tokens: from shape (channels, tokens) to (channels, words).

    `focus` may run on into padding, or stop short of the last words, which then get zero.
    """
    cumulative = np.zeros((len(focus), focus.shape[1] + 1))
    np.add.accumulate(focus, axis=1, dtype=np.float64, out=cumulative[:, 1:])
    at_word_ends = cumulative.take(tokens.word_ends, axis=1, mode="clip")
    by_word = at_word_ends.astype(np.float32)
    by_word[:, 1:] = at_word_ends[:, 1:] - at_word_ends[:, :-1]
    return by_word
