"""Turns RTF and HTML into plain text, without what is struck out."""

import re
from typing import Any

from regdesk.domain.messages import Message, Reason
from regdesk.intake.formats.text import tidy
from regdesk.intake.prose import findings_in

Element = Any  # lxml ships no types.

RTF_START = "{\\rtf"
_LINE_TAGS = "p|div|br|hr|tr|li|ul|ol|dl|dt|dd|table|caption|pre|blockquote|h[1-6]|section|article|header|footer|title"
_STRUCK_TAGS = "s|strike|del"
_OTHER_TAGS = (
    "html|head|body|meta|link|style|script|td|th|thead|tbody|tfoot|col|colgroup|span|font|a|b|i|u|em|strong|sub|sup|ins"
    "|small|big|center|code|tt|mark|nobr|label|form|input|select|option|textarea|img|object|embed|iframe|svg|xml|\\w+:\\w+"
)
_TAG_END = r"(?:\s+[\w:-]+(?:\s*=[^<>]*)?)?\s*/?>"
# A stray <b> is left as written. These tags show that the lines or the sense are in the markup.
_HTML = re.compile(rf"<(?:br|html|body){_TAG_END}|</(?:{_LINE_TAGS}|{_STRUCK_TAGS}|span|font)>", re.I)
_NOT_A_TAG = re.compile(rf"<(?![!?]|/?(?:{_LINE_TAGS}|{_STRUCK_TAGS}|{_OTHER_TAGS})(?:\s*/?>|\s[^<>]*=|\s+\w+>))", re.I)
_ENDS_LINE, _IS_STRUCK = (
    frozenset(_LINE_TAGS.replace("h[1-6]", "h1|h2|h3|h4|h5|h6").split("|")),
    _STRUCK_TAGS.split("|"),
)
_RTF_TOKEN = re.compile(r"(?P<word>\\[a-z]+)(?P<number>-?\d+)? ?|\\'\w\w|\\.|[{}]|[^\\{}]+", re.S)
_RTF_STRIKES = ("\\strike", "\\striked", "\\deleted")
_RTF_CHARACTERS = ("\\u", "\\tab", "\\endash", "\\emdash")
_LOGO_CHARACTERS = 30_000  # An RTF picture that takes more may be a scanned page.


def is_markup(text: str) -> bool:
    return RTF_START in text or ("<" in text and bool(_HTML.search(text)))


def plain_text(written: str) -> tuple[str, Message | None]:
    """A report's text, tidied, and the reason for review if its markup holds something that could not be read."""
    if RTF_START in written:
        text, is_whole = _from_rtf(written)
    elif is_markup(written):
        root = parse_html(written)
        text, is_whole = html_text(root), is_read_whole(root)
    else:
        return tidy(written), None
    return tidy(text), None if is_whole else Reason.PART_NOT_READ()


def parse_html(written: str) -> Element:
    """The root element. A "<" that starts no known tag is text, as in "<1 mm" or "<see note>"."""
    from lxml import html

    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    escaped = _NOT_A_TAG.sub("&lt;", written.replace("\0", " "))
    # Browsers show what follows the closing tag, but the parser would drop it.
    escaped = re.sub(r"(?i)</(body|html)\s*>", "", escaped)
    return html.document_fromstring(f"{escaped}<br>".encode(errors="replace"), parser)


def html_text(root: Element) -> str:
    """An element's text as a browser shows it, with a tab between the cells of a table."""
    from lxml import etree

    pieces, walk = [], etree.iterwalk(root, ("start", "end", "comment", "pi"))
    preformatted = 0

    def add(text: str | None) -> None:
        pieces.append((text or "") if preformatted else re.sub(r"\s+", " ", text or ""))

    for event, element in walk:
        tag = element.tag
        if event in ("start", "end"):
            preformatted += (tag in ("pre", "textarea")) * (1 if event == "start" else -1)
            if tag in _ENDS_LINE and not (tag == "br" and event == "end"):
                pieces.append("\n" if tag == "br" else "\r")
        if event != "start":
            pieces.append("\t" if tag in ("td", "th") else "")
            add(None if element is root else element.tail)
        elif _is_left_out(element):
            walk.skip_subtree()
        else:
            add(_entry(element) if tag == "input" else element.text)
    return re.sub(r"[ \t]*(?:\r[ \t\r]*\n?|\n) *", "\n", "".join(pieces)).strip()


def is_read_whole(root: Element) -> bool:
    """False if an element has a picture or an embedded file, or names a tumor where `html_text` does not look."""
    hidden = " ".join(root.xpath(".//@title | .//@alt | .//script/text()"))
    comments = " ".join(comment.text or "" for comment in root.xpath(".//comment()"))
    return not (root.xpath(".//img | .//object | .//embed | .//iframe | .//svg") or findings_in(f"{hidden} {comments}"))


def _is_left_out(element: Element) -> bool:
    if element.tag == "option":
        return "selected" not in element.attrib
    return element.tag in ("style", "script", "xml", *_IS_STRUCK) or "line-through" in element.get("style", "").lower()


def _entry(field: Element) -> str:
    if field.get("type", "").lower() in ("checkbox", "radio"):
        return " [x] " if "checked" in field.attrib else " [ ] "
    return f" {field.get('value', '')} "


def _from_rtf(written: str) -> tuple[str, bool]:
    """The text, and whether that is all. A lab may put plain text before, between or after whole RTF documents."""
    from striprtf.striprtf import rtf_to_text

    texts, is_whole = [], True
    for is_rtf, part, words in _rtf_parts(written):
        try:
            text = rtf_to_text(part, errors="replace") if is_rtf else part
        except (ValueError, LookupError, TypeError, OverflowError):
            text, is_whole = words, False
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        # The library passes over headers, footnotes, text boxes and comments.
        skipped = _has_more_findings(words, text)
        has_scan = "\\object" in part or ("\\pict" in part and len(part) - len(text) > _LOGO_CHARACTERS)
        is_whole = is_whole and not (skipped or has_scan)
        texts.append(text.strip())
    return "\n".join(filter(None, texts)), is_whole


def _has_more_findings(words: str, text: str) -> bool:
    return any(words.lower().count(stem.lower()) > text.lower().count(stem.lower()) for stem in findings_in(words))


def _rtf_parts(written: str) -> list[tuple[bool, str, str]]:
    """For each RTF document or stretch of plain text: which it is, itself less struck-out text, and its bare words."""
    parts, position = [], 0
    while (start := written.find(RTF_START, position)) >= 0:
        parts.append((False, written[position:start], ""))
        kept, words, struck = [], [], [False]  # `struck` has an entry for each open group.
        for token in _RTF_TOKEN.finditer(written, start):
            piece, word, position = token[0], token["word"], token.end()
            if piece == "{":
                struck.append(struck[-1])
            elif piece == "}":
                struck.pop()
            elif word in _RTF_STRIKES or word == "\\plain":
                struck[-1] = word != "\\plain" and token["number"] != "0"
            elif not word or word in _RTF_CHARACTERS:
                if struck[-1]:
                    continue
                words.append(" " if piece[0] == "\\" else piece)
            kept.append(f"{piece.rstrip()} " if word else piece)
            if len(struck) == 1:
                break
        parts.append((True, "".join(kept), "".join(words)))
    return [*parts, (False, written[position:], "")]
