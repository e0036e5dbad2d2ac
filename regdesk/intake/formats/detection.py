"""Finds a file's format from its first bytes, since names often mislead."""

import mmap
import re
from enum import StrEnum
from pathlib import Path

from regdesk.domain.messages import FileProblem
from regdesk.intake.failures import UnreadableFileError, damaged, password_protected
from regdesk.intake.formats.archives import open_zip
from regdesk.intake.formats.rtf import RTF_START
from regdesk.intake.formats.text import count_controls, find_encoding, open_text


class FileFormat(StrEnum):
    """The formats that regdesk reads. Each value is the name that a user sees."""

    XLSX = "Excel workbook"
    XLS = "Excel 97-2003 workbook"
    ODS = "OpenDocument spreadsheet"
    PDF = "PDF document"
    HL7 = "HL7 messages"
    HTML = "Web page"
    RTF = "RTF document"
    NAACCR = "NAACCR XML"
    ARCHIVE = "Compressed file"
    TEXT = "Text"


_HEAD = 8192
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|BM....\x00\x00\x00\x00|RIFF....WEBP", re.S)
_WORKBOOK_PART = re.compile(r"^xl/|(^|/)workbook\d*\.xml$", re.I)
_HL7 = re.compile(r"(?:^|[\r\n\v])\s*(?:MSH|FHS|BHS)[^\w\s][^\w\s]{3}")
_HTML = re.compile(
    r"\s*(<(\?xml|!--)[^<]*)*<(!doctype html|(html|table|meta|head|body|style|div|title|link|p|h[1-6]|main|section)\b)",
    re.I,
)
_XML = re.compile(r"\s*<(\?xml|!doctype)", re.I)


def detect_format(path: Path) -> tuple[FileFormat, str]:
    """Gives the format and the encoding, which is "" for a binary format.

    Raises UnreadableFileError, saying what the file is, if regdesk cannot read it.
    """
    if path.exists() and not path.is_file():
        raise UnreadableFileError(path, FileProblem.NOT_A_FILE())
    with path.open("rb") as stream:
        head = stream.read(_HEAD)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_format(path), ""
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return _compound_format(path), ""
    if head.startswith(b"\x1f\x8b"):
        return FileFormat.ARCHIVE, ""
    if head.lstrip().startswith(b"%PDF-") or (path.suffix.lower() == ".pdf" and b"%PDF-" in head):
        return FileFormat.PDF, ""
    if _IMAGE.match(head):
        raise UnreadableFileError(path, FileProblem.PICTURE())
    encoding = find_encoding(path)
    return _text_format(path, head, encoding), encoding


def _text_format(path: Path, head: bytes, encoding: str) -> FileFormat:
    with open_text(path, encoding) as stream:
        start = stream.read(_HEAD)
    if len(start) < _HEAD and not start.strip():
        raise UnreadableFileError(path, FileProblem.EMPTY_FILE())
    if _HL7.search(start[:200]):
        return FileFormat.HL7
    if re.match(r"\s*<", start) and re.search(r"<(\w+:)?NaaccrData\b", start):
        return FileFormat.NAACCR
    if start.lstrip().startswith(RTF_START):
        return FileFormat.RTF
    if _HTML.match(start):
        return FileFormat.HTML
    if _XML.match(start):
        raise UnreadableFileError(path, FileProblem.MARKUP())
    if path.suffix.lower() == ".pdf":
        raise damaged(path)
    noise = encoding in ("cp1252", "latin_1") and count_controls(re.sub(rb"[\r\f\0]", b"", head)) > len(head) / 25
    if noise or start[:40].count("\0") > 10:
        raise UnreadableFileError(path, FileProblem.NOT_TEXT())
    return FileFormat.TEXT


def _zip_format(path: Path) -> FileFormat:
    with open_zip(path) as archive:
        names = set(archive.namelist())
        if "xl/workbook.bin" in names:
            raise UnreadableFileError(path, FileProblem.BINARY_WORKBOOK())
        if "[Content_Types].xml" in names and any(_WORKBOOK_PART.search(name) for name in names):
            return FileFormat.XLSX
        if "mimetype" in names and b"spreadsheet" in archive.read("mimetype"):
            return FileFormat.ODS
        if names & {"[Content_Types].xml", "mimetype"}:
            raise UnreadableFileError(path, FileProblem.OFFICE_DOCUMENT())
    return FileFormat.ARCHIVE


def _compound_format(path: Path) -> FileFormat:
    """Old Office files, and new ones with a password, share one container; the names of its parts tell them apart."""
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find("EncryptedPackage".encode("utf-16-le")) >= 0:
            raise password_protected(path)
        if content.find("WordDocument\0".encode("utf-16-le")) >= 0:
            raise UnreadableFileError(path, FileProblem.OFFICE_DOCUMENT())
    return FileFormat.XLS
