"""Decodes text files, and normalizes text."""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from regdesk.domain.messages import FileProblem
from regdesk.intake import limits
from regdesk.intake.failures import UnreadableFileError, past_limit

_ENCODINGS = ["utf_16", "utf_8", "cp1252", "latin_1"]  # In order of trust. UTF-16 counts only with its mark.
_BLOCK = 1 << 16
_CONTROL_BYTES = bytes([*range(9), *range(11, 32), 127])
_LINE_BREAK = re.compile("\r\n?|[\v\f]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f]")


def find_encoding(path: Path) -> str:
    """Gives the name of a text file's encoding, as `open` takes it."""
    from charset_normalizer import from_bytes

    with path.open("rb") as stream:  # Only a block with more than ASCII in it tells encodings apart.
        blocks = iter(lambda: stream.read(_BLOCK) + stream.readline(limits.LINE_CHARACTERS), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
    sample += b"\n" * (len(sample) % 2)  # A line of UTF-16 ends one byte after its b"\n".
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    return min((match.encoding for match in matches), key=_ENCODINGS.index).replace("utf_8", "utf_8_sig")


def open_text(path: Path, encoding: str, errors: str = "replace") -> TextIO:
    return path.open(encoding=encoding, errors=errors, newline="")


def read_whole(path: Path, encoding: str) -> str:
    """All of a text file. Raises UnreadableFileError if it is past the limit for a document."""
    with open_text(path, encoding) as stream:
        text = stream.read(limits.DOCUMENT_CHARACTERS + 1)
    if len(text) > limits.DOCUMENT_CHARACTERS:
        raise UnreadableFileError(path, FileProblem.DOCUMENT_TOO_LONG(limit=limits.DOCUMENT_CHARACTERS))
    return text


def bounded_lines(path: Path, stream: TextIO) -> Iterator[str]:
    """Gives the lines of `stream`. Raises UnreadableFileError at one that is past the limit."""
    for line in iter(partial(stream.readline, limits.LINE_CHARACTERS), ""):
        if len(line) == limits.LINE_CHARACTERS:
            raise past_limit(path, FileProblem.LINE_TOO_LONG(limit=limits.LINE_CHARACTERS))
        yield line


def count_controls(raw: bytes) -> int:
    """Counts control characters other than tabs and line feeds."""
    return len(raw) - len(raw.translate(None, _CONTROL_BYTES))


def tidy(text: str) -> str:
    """Normalizes text, so that a report reads the same from every format.

    The result is stripped, with plain spaces and line breaks, no control characters, and composed accents.
    """
    if count_controls(text.encode(errors="replace")):  # Several times quicker than a search by pattern.
        text = _CONTROL.sub(" ", _LINE_BREAK.sub("\n", text))
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()
