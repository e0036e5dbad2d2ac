"""Turns RTF into plain text, with its headers, footnotes and text boxes, and without what is struck out or hidden."""

import re

from regdesk.intake.prose import findings_in

RTF_START = "{\\rtf"
_TOKEN = re.compile(r"(?P<word>\\[a-z]+)(?P<number>-?\d+)? ?|\\'\w\w|\\.|[{}]|[^\\{}]+", re.S)
_NOT_SHOWN = ("\\strike", "\\striked", "\\deleted", "\\v")
_CHARACTERS = ("\\u", "\\tab", "\\endash", "\\emdash")
_REPLACED = {"\\cell": "\\tab ", "\\page": "\\par \f"}
# The library passes over these groups.
_ASIDE = re.compile(r"\\(header[lrf]?|footer[lrf]?|footnote|shptxt|dptxbxtext|annotation)")
_LARGEST_LOGO = 30_000  # In characters. A larger picture may be a scanned page, as may a wide one.
_UNREAD = re.compile(r"\\object\b|FORMCHECKBOX|FORMDROPDOWN|\\picwgoal([5-9]\d{3}|\d{5})")
_WINGDINGS = {"þ": "☑", "ý": "☒", "¨": "☐"}


def rtf_text(written: str) -> tuple[str, bool]:
    """The text, and whether that is all. A lab may put plain text before, between or after whole RTF documents."""
    texts, is_whole, position = [], True, 0
    while (start := written.find(RTF_START, position)) >= 0:
        document = _Document(written, start)
        text = "\n".join(filter(None, (_converted(each).strip(" \t\n") for each in document.pieces)))
        words, source = "".join(document.words).lower(), written[start : document.end]
        is_whole &= not (
            not document.is_closed
            or any(words.count(stem) > text.lower().count(stem) for stem in findings_in(words))
            or _UNREAD.search(source)
            or ("\\pict" in source and len(source) - len(text) > _LARGEST_LOGO)
        )
        if "wingdings" in words:
            text = re.sub(r"(?<!\w)[þý¨](?!\w)", lambda box: _WINGDINGS[box[0]], text)
        texts += [written[position:start].strip(), text]
        position = document.end
    return "\n".join(filter(None, [*texts, written[position:].strip()])), is_whole


class _Document:
    """The RTF document that starts at `start`.

    Attributes:
        pieces: Its page headers, its body and its other asides, each as RTF, less what is not shown.
        words: All its bare text, to check that nothing was passed over.
    """

    def __init__(self, written: str, start: int) -> None:
        self.words: list[str] = []
        self.end, self.is_closed = start, False
        kept: list[str] = []
        above, below = list[str](), list[str]()
        groups: list[tuple[int, bool, str]] = []  # Each open one's start in `kept`, whether it is hidden, and its kind.
        for token in _TOKEN.finditer(written, start):
            piece, word, self.end = token[0], token["word"], token.end()
            first, is_hidden, aside = groups[-1] if groups else (0, False, "")
            if piece == "{":
                groups.append((len(kept), is_hidden, ""))
            elif piece == "}":
                groups.pop()
                if aside:
                    inside = "".join(each for each in kept[first:] if each != "\\*")
                    (above if "header" in aside else below).append(f"{RTF_START}1 {inside}}}}}")
                    kept[first:] = ["{"]
            elif word and _ASIDE.fullmatch(word):
                groups[-1] = (first, is_hidden, word)
                continue
            elif word in _NOT_SHOWN or word == "\\plain":
                groups[-1] = (first, word != "\\plain" and token["number"] != "0", aside)
            elif not word or word in _CHARACTERS:
                if is_hidden and piece != "\\*":
                    continue
                self.words.append(" " if piece[0] == "\\" else piece)
            kept.append(_REPLACED.get(word, f"{piece.rstrip()} ") if word else piece)
            if not groups:
                self.is_closed = True
                break
        self.pieces = [*dict.fromkeys(above), "".join(kept), *dict.fromkeys(below)]


def _converted(rtf: str) -> str:
    from striprtf.striprtf import rtf_to_text

    try:
        text: str = rtf_to_text(rtf, errors="replace")
    except (ValueError, LookupError, TypeError, OverflowError):
        return rtf  # The model then finds it garbled.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
