"""Puts a page's words in the order that a person reads them, whatever order they were drawn in.

pdfplumber finds the lines and the phrases on them. A value stays beside its label, and prose that is set in
columns is read one column after the other.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from statistics import median
from typing import Any

from pdfplumber.utils.clustering import cluster_objects
from pdfplumber.utils.text import extract_words

from regdesk.intake.formats.pdf.words import LINE_END_HYPHENS, Word, usual_turns

_Phrase = dict[str, Any]  # As pdfplumber gives it, with "text", "x0" and "x1".
_Line = list[_Phrase]
_HYPHEN_AT_LINE_END = re.compile(f"[{LINE_END_HYPHENS}]\n?")
_PARAGRAPH_GAP = 1.7  # From the middle of one line to the next, in heights of a line.
_PROSE_WORDS = 4  # To a line of a column.


def reading_order(words: list[Word]) -> str:
    """The text, with a tab for each wide gap in a line. Words that are turned unlike the rest come last."""
    by_turns = defaultdict(list)
    for word in words:
        by_turns[word.turns].append(word)
    usual, lines = usual_turns(words), []
    for turns in sorted(by_turns, key=lambda each: each != usual):
        if turns is None:
            lines.append(" ".join(word.text for word in by_turns[turns]))
        else:
            for paragraph in _paragraphs(by_turns[turns], turns):
                lines += ("\t".join(each["text"].strip() for each in line) for line in _by_column(paragraph))
    return _HYPHEN_AT_LINE_END.sub("-", "\n".join(lines))


def _paragraphs(words: list[Word], turns: int) -> Iterator[list[_Line]]:
    boxes = [word.box.turned(turns) for word in words]
    size = median(box.height for box in boxes) or 1.0
    placed = [(-box.center[1], box.left, box.right, word.text) for word, box in zip(words, boxes, strict=True)]
    paragraph: list[_Line] = []
    above = 0.0
    for line in cluster_objects(placed, itemgetter(0), size * 0.4):
        if paragraph and line[0][0] - above > size * _PARAGRAPH_GAP:
            yield paragraph
            paragraph = []
        above = line[0][0]
        in_line = {"top": 0, "doctop": 0, "bottom": size, "upright": True}
        pieces = [{"text": f"{text} ", "x0": left, "x1": right, **in_line} for _, left, right, text in line]
        paragraph.append(extract_words(pieces, x_tolerance=size * 1.2, keep_blank_chars=True, expand_ligatures=False))
    yield paragraph


def _by_column(lines: list[_Line], most_tries: int = 12) -> list[_Line]:
    """The `lines`, but where some of them hold two columns of prose, the left one's first."""
    starts = [(at, phrase["x0"]) for at, line in enumerate(lines) for phrase in line[1:] if _is_long(phrase)]
    for at, gutter in starts[:most_tries]:

        def is_parted(line: _Line, edge: float = gutter - 2) -> bool:
            return not any(phrase["x0"] < edge < phrase["x1"] for phrase in line)

        stop = next((index for index in range(at, len(lines)) if not is_parted(lines[index])), len(lines))
        left = [part for line in lines[at:stop] if (part := [each for each in line if each["x0"] < gutter - 2])]
        right = [part for line in lines[at:stop] if (part := [each for each in line if each["x0"] >= gutter - 2])]
        if len(right) > 1 and _runs_on(left):
            return [*lines[:at], *left, *_by_column(right, most_tries // 2), *_by_column(lines[stop:], most_tries // 2)]
    return lines


def _is_long(phrase: _Phrase) -> bool:
    return len(phrase["text"].split()) >= 2


def _runs_on(column: list[_Line]) -> bool:
    """Whether sentences are wrapped over a column's lines, as opposed to one label or cell to a line."""
    texts = [line[-1]["text"].strip() for line in column]
    if len(texts) < 2 or sum(text.endswith(":") for text in texts) >= len(texts) / 2:
        return False
    if not all(map(str.isupper, texts)):
        continued = sum(text[0].islower() for text in texts[1:])
        return not texts[0][0].islower() and continued >= max(len(texts) / 4, 1)
    widths = [line[-1]["x1"] - line[0]["x0"] for line in column]
    is_full = median(widths) > 0.85 * max(widths) and median(len(text.split()) for text in texts) > _PROSE_WORDS
    return is_full and len(texts) > 2 and any(text.endswith(".") for text in texts)
