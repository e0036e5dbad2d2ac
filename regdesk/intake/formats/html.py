"""Turns HTML into plain text, without what is struck out."""

import re

from regdesk.intake.formats.archives import Element
from regdesk.intake.prose import findings_in

_LINE_TAGS = (
    "p|div|br|hr|tr|li|ul|ol|dl|dt|table|caption|pre|blockquote|h1|h2|h3|h4|h5|h6|section|article|header|footer|title"
    "|main|nav|aside|figure|figcaption|address|details|summary|fieldset|legend"
)
_STRUCK_TAGS = "s|strike|del"
_OTHER_TAGS = (
    "html|head|body|meta|link|style|script|td|th|thead|tbody|tfoot|col|colgroup|span|font|a|b|i|u|em|strong|sub|sup|ins"
    "|small|big|center|code|tt|mark|nobr|label|form|input|select|option|textarea|img|object|embed|iframe|svg|xml|dd"
    "|abbr|time|\\w+:\\w+"
)
_ENDS_LINE, _IS_STRUCK = frozenset(_LINE_TAGS.split("|")), _STRUCK_TAGS.split("|")
# A stray <b> is left as written. These tags show that the lines or the sense are in the markup.
_HTML = re.compile(rf"<(?:br|html|body)(?:\s[^<>]*=[^<>]*)?\s*/?>|</(?:{_LINE_TAGS}|{_STRUCK_TAGS}|span|font)>", re.I)
_NOT_A_TAG = re.compile(
    rf"<(?![!?]|/?(?:{_LINE_TAGS}|{_STRUCK_TAGS}|{_OTHER_TAGS})(?:\s*/?>|\s[^<>]*=|\s+\w+>))", re.IGNORECASE
)
_BEFORE = {"br": "\n", "sup": "^"}  # A footnote's mark must not join a number.
_LARGEST_LOGO = 250  # In pixels.


def is_html(text: str) -> bool:
    return "<" in text and bool(_HTML.search(text))


def parse_html(written: str) -> Element:
    """The root, with every struck-out element marked. A "<" that starts no known tag is text, as in "<see note>"."""
    from lxml import html

    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    escaped = _NOT_A_TAG.sub("&lt;", written.replace("\0", " "))
    # Browsers show what follows the closing tag, but the parser would drop it.
    escaped = re.sub(r"(?i)</(body|html)\s*>", "", escaped)
    root = html.document_fromstring(f"{escaped}<br>".encode(errors="replace"), parser)
    rules = (rule.rpartition("{") for rule in "".join(root.xpath("//style/text()")).split("}"))
    if struck := {
        name for start, _, rule in rules if "line-through" in rule for name in re.findall(r"\.([\w-]+)", start)
    }:
        for element in root.xpath("//*[@class]"):
            if struck.intersection(element.get("class").split()):
                element.set("style", "line-through")
    return root


def html_text(root: Element, keep_struck: bool = False) -> str:
    """An element's text as a browser shows it, with a tab between the cells of a table."""
    from lxml import etree

    pieces, walk = [], etree.iterwalk(root, ("start", "end", "comment", "pi"))
    preformatted = 0

    def add(text: str | None) -> None:
        pieces.append((text or "") if preformatted else re.sub(r"\s+", " ", text or ""))

    # A carriage return stands for the edge of a block, of which several in a row make one line end.
    for event, element in walk:
        tag = element.tag
        if event in ("start", "end"):
            preformatted += (tag in ("pre", "textarea")) * (1 if event == "start" else -1)
        if event != "start":
            pieces.append("\t" if tag in ("td", "th", "dt") else "\r" * (tag in _ENDS_LINE and tag != "br"))
            add(None if element is root else element.tail)
        elif _is_not_shown(element) or (_is_struck(element) and not keep_struck):
            walk.skip_subtree()
        else:
            pieces.append(_BEFORE.get(tag) or "\r" * (tag in _ENDS_LINE))
            add(_entry(element) if tag == "input" else element.text)
    text = re.sub(r"\r *\t *\r(?! *\r)", "\t", "".join(pieces))  # Cells whose text is in paragraphs.
    return re.sub(r"[ \t]*(?:\r[ \t\r]*\n?|\n) *", "\n", text).strip()


def is_read_whole(root: Element) -> bool:
    """False if an element has a picture or an embedded file, or names a tumor where `html_text` does not look."""
    hidden = [*root.xpath(".//@title | .//script/text()"), *(each.text or "" for each in root.xpath(".//comment()"))]
    embedded = root.xpath(f".//img[not(@width <= {_LARGEST_LOGO})] | .//object | .//embed | .//iframe | .//svg")
    return not (embedded or findings_in(" ".join([*hidden, *root.xpath(".//@alt")]), is_personal=True))


def _is_not_shown(element: Element) -> bool:
    return element.tag in ("style", "script", "xml") or (element.tag == "option" and "selected" not in element.attrib)


def _is_struck(element: Element) -> bool:
    return element.tag in _IS_STRUCK or "line-through" in element.get("style", "").lower()


def _entry(field: Element) -> str:
    if field.get("type", "").lower() in ("checkbox", "radio"):
        return " [x] " if "checked" in field.attrib else " [ ] "
    return f" {field.get('value', '')} "
