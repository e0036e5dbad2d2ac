"""The words on a PDF page, each with its place."""

import math
import re
from collections import Counter
from ctypes import create_string_buffer
from dataclasses import dataclass
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

# PDFium marks a hyphen at the end of a line with one of these codes, and joins the two lines.
LINE_END_HYPHENS = "\ufffe\x02"
_WORD = re.compile(rf"[^\s{LINE_END_HYPHENS}]+[{LINE_END_HYPHENS}]?")
_MOST_SLANT = 0.25  # Of a quarter turn. Italics lean less, and a watermark more.
# Symbol fonts keep their ticks under the codes of plain characters.
_SYMBOLS = {
    b"dingbats": dict(zip("345678nopqrlm", "✓✓✗✗✗✗■☐☐☐☐●○", strict=True)),
    b"wingdings": dict(zip("üûþýx¨oq", "✓✗☑☒☒☐☐☐", strict=True)),
}
_MAY_BE_SYMBOLS = {character for symbols in _SYMBOLS.values() for character in symbols}


class Box(NamedTuple):
    """In points, from the page's lower left corner."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def center(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    def holds(self, other: "Box") -> bool:
        """Whether the middle of `other` is in this box."""
        x, y = other.center
        return self.left <= x <= self.right and self.bottom <= y <= self.top

    def turned(self, turns: int) -> "Box":
        """The box after the page is turned by so many quarters, against the clock."""
        box = self
        for _ in range(turns % 4):
            box = Box(-box.top, box.left, -box.bottom, box.right)
        return box


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    box: Box
    turns: int | None = 0  # The quarter turns that make it upright, or None if it is at a slant.


def page_words(page: pdfium.PdfPage) -> list[Word]:
    """The words of the page itself, in the order that they are drawn. Form fields and notes are not among them."""
    text_page = page.get_textpage()
    count = text_page.count_chars()
    text = text_page.get_text_range()
    if len(text) != count:  # A character's index must lead to its box.
        text = "".join(chr(min(raw.FPDFText_GetUnicode(text_page, at), 0x10FFFF) or 0xFFFD) for at in range(count))
        text = re.sub("[\ud800-\udfff]", "\ufffd", text)

    def box_of(at: int) -> Box:
        return Box(*text_page.get_charbox(at, loose=True))

    words = []
    for match in _WORD.finditer(text):
        start, stop = match.span()
        quarters = raw.FPDFText_GetCharAngle(text_page, start) / (math.pi / 2)
        turns = round(quarters) % 4 if abs(quarters - round(quarters)) < _MOST_SLANT else None
        first, last = box_of(start), box_of(stop - 1)
        if turns is None or _adjoin(first.turned(turns), last.turned(turns), stop - start - 2):
            words.append(Word(_spelled(text_page, start, match[0]), _around(first, last), turns))
            continue
        # Separate pieces of text that PDFium took for one word.
        words.append(Word(text[start], first, turns))
        for at in range(start + 1, stop):
            box, above = box_of(at), words[-1]
            if _adjoin(box_of(at - 1).turned(turns), box.turned(turns), 0):
                words[-1] = Word(above.text + text[at], _around(above.box, box), turns)
            else:
                words.append(Word(text[at], box, turns))
    return words


def usual_turns(words: list[Word]) -> int:
    """How most of a page's words are turned."""
    counts = Counter(word.turns for word in words if word.turns is not None)
    return max(counts, key=counts.__getitem__, default=0)


def _adjoin(first: Box, last: Box, characters_between: int) -> bool:
    size = max(first.height, last.height)
    on_one_line = abs(first.center[1] - last.center[1]) <= size * 0.6
    return on_one_line and -size <= last.left - first.left <= size * (max(characters_between, 0) + 1.5)


def _around(one: Box, other: Box) -> Box:
    return Box(min(one[0], other[0]), min(one[1], other[1]), max(one[2], other[2]), max(one[3], other[3]))


def _spelled(text_page: pdfium.PdfTextPage, at: int, word: str) -> str:
    if word not in _MAY_BE_SYMBOLS:
        return word
    font = create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text_page, at, font, len(font), None)
    return next((symbols.get(word, word) for name, symbols in _SYMBOLS.items() if name in font.value.lower()), word)
