"""Takes a batch of reports through a model's cascades, and runs no encoder twice on a report."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regdesk.inference.cascade import Routing, blended_logits, both_rule_out, is_unsure, says_nothing, with_dispute
from regdesk.inference.encoder import EncoderOutput
from regdesk.inference.manifest import Cascade, CheckSpec, HeadSpec
from regdesk.inference.networks import Networks
from regdesk.inference.runtime import Flags, Floats
from regdesk.inference.tokens import Tokens
from regdesk.inference.words import split_words

_DETECTED = 0.0  # A detector's channel guides an excerpt if its score is above this, which is even odds.


@dataclass(frozen=True)
class CascadeOutput:
    """One cascade's output for a batch of reports."""

    logits: Floats  # Shape (reports, classes), calibrated.
    attention: Floats  # Shape (reports,).
    # For each report, the outputs whose focus shows its evidence, each with its channel.
    sources: Sequence[Sequence[tuple[EncoderOutput, int]]] = ()

    def focus(self, index: int) -> Floats:
        """A weight for each word of one report."""
        first, *others = (output.focus(channel) for output, channel in self.sources[index])
        return sum(others, first)


class ReportBatch:
    """Some reports, and what the encoders have made of them so far. A report is named by its index in `texts`."""

    def __init__(self, networks: Networks, texts: Sequence[str]) -> None:
        self._networks = networks
        self._words = list(map(split_words, texts))
        self._tokens: defaultdict[int, dict[int, Tokens]] = defaultdict(dict)  # By the tokenizer's identity.
        self._outputs: defaultdict[str, dict[int, EncoderOutput]] = defaultdict(dict)  # By the encoder's name.
        self._excerpts: dict[tuple[object, ...], EncoderOutput] = {}

    def read(self, encoder: str, indices: Sequence[int] | None = None) -> list[EncoderOutput]:
        """An encoder's outputs for these whole reports, or for all."""
        indices = range(len(self._words)) if indices is None else indices
        outputs = self._outputs[encoder]
        if missing := [index for index in indices if index not in outputs]:
            reports = [self._words[index] for index in missing]
            read = self._networks.encoder(encoder).read(reports, self._tokenized(encoder, missing))
            outputs.update(zip(missing, read, strict=True))
        return [outputs[index] for index in indices]

    def reread(self, cascade: Cascade, index: int) -> EncoderOutput:
        """The second stage's output for one report: of all of it, or of the lines that the earlier passes point at."""
        assert cascade.second
        name, detector = cascade.second.encoder, cascade.check.encoder if cascade.check else None
        encoder = self._networks.encoder(name)
        if encoder.reads_whole(*self._tokenized(name, [index])):
            return self.read(name, [index])[0]
        key = (cascade.first.encoder, detector, name, index)
        if key not in self._excerpts:
            guide = self.read(cascade.first.encoder, [index])[0].focus()
            if detector:
                (detected,) = self.read(detector, [index])
                guide = np.concatenate([guide, detected.focus()[detected.embedding > _DETECTED]])
            self._excerpts[key] = encoder.read_excerpt(self._words[index], guide)
        return self._excerpts[key]

    def apply_head(self, head: HeadSpec, outputs: Sequence[EncoderOutput] = ()) -> tuple[Floats, Floats]:
        """`Networks.apply_head` on these outputs of the head's encoder, or on those of all the reports."""
        return self._networks.apply_head(
            head, np.array([each.embedding for each in outputs or self.read(head.encoder)])
        )

    def second_logits(self, cascade: Cascade, among: Flags, classes: int) -> Floats:
        """The second stage's logits for the reports that `among` flags, and zeros for the others."""
        logits = np.zeros((len(among), classes), np.float32)
        if cascade.second:
            for index in np.flatnonzero(among).tolist():
                logits[index] = self.apply_head(cascade.second, [self.reread(cascade, index)])[0][0]
        return logits

    def run(self, cascade: Cascade) -> CascadeOutput:
        """Runs the first stage on every report, and the detector and the second stage where they are needed."""
        first, attention = self.apply_head(cascade.first)
        sources = [[(output, cascade.first.focus)] for output in self.read(cascade.first.encoder)]
        routing = Routing.of(cascade, self.apply_head(cascade.router.head)[0] if cascade.router else first[:, :1])
        to_reread = is_unsure(cascade, routing, first)

        if check := cascade.check:
            overlooked = self._detects(check, says_nothing(check, first))
            for index in np.flatnonzero(overlooked).tolist():
                sources[index] = [(self.read(check.encoder, [index])[0], check.channel)]
            to_reread |= overlooked & bool(cascade.second)

        second = self.second_logits(cascade, to_reread, first.shape[1])
        if cascade.second:
            for index in np.flatnonzero(to_reread).tolist():
                sources[index].append((self.reread(cascade, index), cascade.second.focus))
        logits = blended_logits(cascade, routing, first, second, to_reread)

        if check:
            unconfirmed = says_nothing(check, logits) & ~both_rule_out(check, first, second, to_reread)
            logits = with_dispute(check, logits, self._detects(check, unconfirmed))
        return CascadeOutput(logits, attention, sources)

    def _detects(self, check: CheckSpec, among: Flags) -> Flags:
        """In which of the reports that `among` flags the detector sees a finding."""
        indices, detects = np.flatnonzero(among).tolist(), np.zeros_like(among)
        detects[indices] = [
            each.embedding[check.channel] > check.found_above for each in self.read(check.encoder, indices)
        ]
        return detects

    def _tokenized(self, encoder: str, indices: Sequence[int]) -> list[Tokens]:
        tokenize = self._networks.encoder(encoder).tokenize
        tokens = self._tokens[id(tokenize)]
        if missing := [index for index in indices if index not in tokens]:
            tokens.update(zip(missing, tokenize.many([self._words[index] for index in missing]), strict=True))
        return [tokens[index] for index in indices]
