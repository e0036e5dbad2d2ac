"""Runs an encoder: token ids in; an embedding, and a focus that points at the words that mattered, out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from tokenizers import Tokenizer

from regdesk.inference.manifest import EncoderSpec, Files, path_or_bytes, read_file
from regdesk.inference.runtime import Floats, open_session
from regdesk.inference.tokens import Tokens, WordTokenizer, batches_of_like_length, padded

_BATCH_TOKENS = 1024  # Small enough to stay in the processor's cache.
TOKENS_AT_ONCE = 16_384  # About twice the longest real report.
_BEFORE, _AFTER = 24, 14  # Words near a focus. What comes before counts more: headings and negations.
_REACH = np.concatenate([np.linspace(0, 1, _BEFORE, endpoint=False), np.linspace(1, 0, _AFTER, endpoint=False)])


@dataclass(frozen=True, slots=True)
class EncoderOutput:
    embedding: Floats
    focus: Floats  # Channels by words; each channel sums to about one.


class Encoder:
    def __init__(self, files: Files, spec: EncoderSpec) -> None:
        self.tokenize = WordTokenizer(Tokenizer.from_str(read_file(files, spec.tokenizer).decode()))
        self._session = open_session(path_or_bytes(files, spec.file))
        self._max_tokens = spec.max_tokens or TOKENS_AT_ONCE
        # A second reader is quantized with one scale per batch, so neighbors would sway a report's answer.
        self._batch_tokens = 1 if spec.max_tokens else _BATCH_TOKENS

    def read(self, reports: Sequence[Sequence[str]]) -> list[EncoderOutput]:
        """Reads every word of each report."""
        tokens = [self.tokenize(words) for words in reports]
        return [
            reading if len(each.ids) <= self._max_tokens else self._read_in_parts(words, each)
            for words, each, reading in zip(reports, tokens, self._run(tokens), strict=True)
        ]

    def reread(self, words: Sequence[str], guide: Floats) -> EncoderOutput:
        """Reads as much of a report as this encoder can take at once, around the words that `guide` focuses on."""
        kept = excerpt(self.tokenize, words, guide, self._max_tokens)
        (reading,) = self._run([self.tokenize([words[position] for position in kept])])
        focus = np.zeros((len(reading.focus), len(words)), np.float32)
        focus[:, kept] = reading.focus
        return EncoderOutput(reading.embedding, focus)

    def _read_in_parts(self, words: Sequence[str], tokens: Tokens) -> EncoderOutput:
        """Bounds memory for a huge report: each part shows what matters in it, and those passages are read together."""
        cuts = [0, *(np.flatnonzero(np.diff(tokens.word_ends // (self._max_tokens // 2))) + 1), len(words)]
        parts = self._run([self.tokenize(words[start:end]) for start, end in pairwise(cuts)])
        return self.reread(words, np.concatenate([each.focus for each in parts], axis=1))

    def _run(self, tokens: Sequence[Tokens]) -> list[EncoderOutput]:
        readings: dict[int, EncoderOutput] = {}
        for batch in batches_of_like_length([len(each.ids) for each in tokens], self._batch_tokens):
            ids = padded([tokens[position].ids[: self._max_tokens] for position in batch])
            embeddings, focuses = self._session.run(["embeddings", "focus"], {"ids": ids})
            for position, embedding, focus in zip(batch, embeddings, focuses, strict=True):
                readings[position] = EncoderOutput(embedding, focus_by_word(focus, tokens[position]))
        return [readings[position] for position in range(len(tokens))]


def excerpt(tokenize: WordTokenizer, words: Sequence[str], guide: Floats, most_tokens: int) -> list[int]:
    """Positions of the words nearest the focus, in order."""
    if not words:
        return []
    # The root keeps one sharp peak from crowding out the report's other findings.
    nearness = np.convolve(np.sqrt(guide).sum(axis=0), _REACH)[_BEFORE : _BEFORE + len(words)]
    kept: list[int] = []
    for position in np.argsort(-nearness, kind="stable").tolist():
        most_tokens -= tokenize.length(words[position])
        if most_tokens < 0 and kept:
            break
        kept.append(position)
    return sorted(kept)


def focus_by_word(focus: Floats, tokens: Tokens) -> Floats:
    running = np.zeros((len(focus), focus.shape[1] + 1))
    np.add.accumulate(focus, axis=1, dtype=np.float64, out=running[:, 1:])
    ends = running.take(tokens.word_ends, axis=1, mode="clip")
    by_word = ends.astype(np.float32)
    by_word[:, 1:] = ends[:, 1:] - ends[:, :-1]
    return by_word
