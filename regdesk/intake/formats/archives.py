"""Compressed files and XML, opened within limits."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Protocol
from zipfile import ZipFile

from regdesk.domain.messages import FileProblem
from regdesk.intake import limits
from regdesk.intake.failures import UnreadableFileError, parser_errors, password_protected, past_limit

Element = Any  # lxml ships no types.
_CONTROLS = bytes(code for code in range(1, 32) if chr(code) not in "\t\n\r")
_CONTROLS_AS_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


@contextmanager
def open_zip(path: Path) -> Iterator[ZipFile]:
    """Opens a ZIP file, unless it has a password or would unpack past the limits.

    ZipFile never unpacks more than a member declares, so the declared sizes can be checked first.
    """
    with parser_errors(path), ZipFile(path) as archive:
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise password_protected(path)
        _check_expansion(path, sum(member.file_size for member in archive.infolist()), path.stat().st_size)
        yield archive


class Gunzipped:
    """Unpacks a gzip stream, checking the limits as it goes, since gzip declares no size that can be trusted."""

    def __init__(self, path: Path, packed: IO[bytes]) -> None:
        self._path, self._packed, self._stream = path, packed, gzip.GzipFile(fileobj=packed)

    def read(self, size: int, /) -> bytes:
        block = self._stream.read(size)
        _check_expansion(self._path, self._stream.tell(), self._packed.tell())
        return block


class _LimitedStream:
    """Limits the bytes that are read between two wanted XML elements, since the parser keeps them all in memory.

    It also blanks control characters, which XML forbids and pasted text brings.
    """

    def __init__(self, path: Path, stream: Readable) -> None:
        self._path, self._stream = path, stream
        self.bytes_pending = 0
        self._is_at_start, self._is_utf_16 = True, False

    def read(self, size: int, /) -> bytes:
        block = self._stream.read(size)
        self._is_utf_16 = self._is_utf_16 or (self._is_at_start and b"\0" in block[:4])
        self._is_at_start = False
        self.bytes_pending += len(block)
        if self.bytes_pending > limits.XML_RECORD_BYTES:
            raise past_limit(self._path, FileProblem.RECORD_TOO_LARGE(limit=limits.XML_RECORD_BYTES))
        return block if self._is_utf_16 else block.translate(_CONTROLS_AS_SPACES)


def xml_events(path: Path, stream: Readable, *tags: str, starts: bool = False) -> Iterator[tuple[str, Element]]:
    """Streams the named elements, in any namespace. Each is dropped from memory after its "end" event."""
    from lxml import etree

    limited = _LimitedStream(path, stream)
    events = etree.iterparse(
        limited,
        events=("start", "end") if starts else ("end",),
        tag=[f"{{*}}{tag}" for tag in tags],
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    with parser_errors(path):
        try:
            for number, (event, element) in enumerate(events):
                if number == 0 and element.getroottree().docinfo.doctype:
                    raise UnreadableFileError(path, FileProblem.XML_DOCTYPE())
                limited.bytes_pending = 0
                yield event, element
                if event == "end":
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            if "Excessive depth" in str(error):
                raise past_limit(path, FileProblem.XML_TOO_DEEP(limit=limits.XML_DEPTH)) from None
            if "XML_PARSE_HUGE" in str(error):
                raise past_limit(path, FileProblem.RECORD_TOO_LARGE(limit=limits.XML_RECORD_BYTES)) from None
            if error.lineno > 2:  # A workbook's XML is all on one line.
                raise UnreadableFileError(path, FileProblem.XML_BROKEN(line=error.lineno)) from None
            raise


def _check_expansion(path: Path, unpacked: int, packed: int) -> None:
    if unpacked > limits.UNPACKED_BYTES:
        raise past_limit(path, FileProblem.UNPACKS_TOO_LARGE(limit=limits.UNPACKED_BYTES))
    if unpacked > max(limits.FREE_EXPANSION_BYTES, limits.EXPANSION * packed):
        raise past_limit(path, FileProblem.EXPANDS_TOO_MUCH(limit=limits.EXPANSION))
