"""Loads a model's encoders and heads, each when it is first needed."""

from threading import Lock
from typing import Any

from regdesk.inference.encoder import Encoder, load_tokenizer
from regdesk.inference.manifest import Files, HeadSpec, Manifest, path_or_bytes
from regdesk.inference.runtime import Floats, open_session
from regdesk.inference.tokens import WordTokenizer


class Networks:
    """A model's networks. It is safe to share between threads."""

    def __init__(self, files: Files, manifest: Manifest) -> None:
        self._files, self._manifest = files, manifest
        self._encoders: dict[str, Encoder] = {}
        self._tokenizers: dict[str, WordTokenizer] = {}  # By hash, so that encoders share one and its cache.
        self._head_sessions: dict[str, Any] = {}
        self._loading = Lock()

    def encoder(self, name: str) -> Encoder:
        """One of `manifest.encoders`. A batch of easy reports never needs the second stage's, so it is never loaded."""
        with self._loading:
            if name not in self._encoders:
                spec = self._manifest.encoders[name]
                tokenizer = self._manifest.hashes[spec.tokenizer]
                if tokenizer not in self._tokenizers:
                    self._tokenizers[tokenizer] = load_tokenizer(self._files, spec)
                self._encoders[name] = Encoder(self._files, spec, self._tokenizers[tokenizer])
            return self._encoders[name]

    def apply_head(self, head: HeadSpec, embeddings: Floats) -> tuple[Floats, Floats]:
        """Runs a head on embeddings of shape (reports, width), each report by itself.

        Returns the uncalibrated logits, with shape (reports, classes), and attention scores, with shape (reports,).
        """
        with self._loading:
            if head.file not in self._head_sessions:
                self._head_sessions[head.file] = open_session(path_or_bytes(self._files, head.file))
        logits, attention = self._head_sessions[head.file].run(["logits", "attention"], {"embeddings": embeddings})
        return logits, attention
