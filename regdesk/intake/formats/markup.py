"""Turns a report's text into plain text, whatever markup or escapes a lab system has left in it."""

import re
from html import unescape

from regdesk.domain.messages import Message, Reason
from regdesk.intake.formats.html import html_text, is_html, is_read_whole, parse_html
from regdesk.intake.formats.rtf import RTF_START, rtf_text
from regdesk.intake.formats.text import tidy

# A backslash and "n" may also be part of a path, or of "benign\normal".
_ESCAPED_LINE_END = re.compile(r"\\\.br\\|\\X0D\\\\X0A\\|\\r\\n|(?<=[.:;])(\\n)+|(\\n)+(?=[A-Z-])")
_ENTITY = re.compile(r"&(nbsp|lt|gt|amp|quot|#\d{1,5}|#x[0-9A-Fa-f]{1,4});")
_STANDS_FOR_TEXT = re.compile(r"(?i)\W?(N?[BC]LOB|long text|memo|binary data|System\.Byte\[\])\W?")


def is_markup(text: str) -> bool:
    return RTF_START in text or is_html(text)


def without_markup(written: str) -> tuple[str, Message | None]:
    """The text, and the reason for review if its markup holds something that could not be read."""
    if RTF_START in written:
        text, is_whole = rtf_text(written)
    elif is_html(written):
        root = parse_html(written)
        text, is_whole = html_text(root), is_read_whole(root)
    else:
        text = _ESCAPED_LINE_END.sub("\n", written) if "\\" in written else written
        text = _ENTITY.sub(lambda entity: unescape(entity[0]), text) if "&" in text else text
        is_whole = len(text) > 20 or not _STANDS_FOR_TEXT.fullmatch(text.strip())
    return text, None if is_whole else Reason.PART_NOT_READ()


def plain_text(written: str) -> tuple[str, Message | None]:
    """As `without_markup`, and tidied."""
    text, problem = without_markup(written)
    return tidy(text), problem
