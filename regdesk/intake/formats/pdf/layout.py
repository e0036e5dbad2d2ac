"""Puts a page's words in the order that a person reads them, whatever order they were drawn in.

pdfplumber finds the lines and the phrases on them. A value stays beside its label, and prose that is set in
columns is read one column after the other.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter
from statistics import median
from typing import Any

from pdfplumber.utils.clustering import cluster_objects
from pdfplumber.utils.text import extract_words

from regdesk.intake.formats.pdf.words import LINE_END_HYPHENS, Word, usual_turns
from regdesk.intake.prose import findings_in

_Phrase = dict[str, Any]  # As pdfplumber gives it, with "text", "x0" and "x1".
_Line = list[_Phrase]
_HYPHEN_AT_LINE_END = re.compile(rf"(\w{{0,30}})[{LINE_END_HYPHENS}]\n?(\w*)")
_MARKS = frozenset(["x", "X", "✓", "✔", "✗", "*"])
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
            paragraphs = list(_paragraphs(by_turns[turns], turns))
            _name_marked_columns([line for paragraph in paragraphs for line in paragraph])
            for paragraph in paragraphs:
                lines += ("\t".join(each["text"].strip() for each in line) for line in _by_column(paragraph))
    return _HYPHEN_AT_LINE_END.sub(_rejoined, "\n".join(lines))


def _rejoined(word: re.Match[str]) -> str:
    """The hyphen stays, as in "well-differentiated", unless it would hide the name of a tumor."""
    joined, hyphenated = word[1] + word[2], f"{word[1]}-{word[2]}"
    return joined if findings_in(joined) - findings_in(hyphenated) else hyphenated


def _paragraphs(words: list[Word], turns: int) -> Iterator[list[_Line]]:
    boxes = [word.box.turned(turns) for word in words]
    size = median(box.height for box in boxes) or 1.0
    smallest = min(box.height for box in boxes)
    placed = [(-box.center[1], box.left, box.right, word.text) for word, box in zip(words, boxes, strict=True)]
    paragraph: list[_Line] = []
    above = 0.0
    for line in cluster_objects(placed, itemgetter(0), min(size, max(smallest, size / 3)) * 0.4):
        if paragraph and line[0][0] - above > size * _PARAGRAPH_GAP:
            yield paragraph
            paragraph = []
        above = line[0][0]
        in_line = {"top": 0, "doctop": 0, "bottom": size, "upright": True}
        pieces = [{"text": f"{text} ", "x0": left, "x1": right, **in_line} for _, left, right, text in line]
        paragraph.append(extract_words(pieces, x_tolerance=size * 0.8, keep_blank_chars=True, expand_ligatures=False))
    yield paragraph


def _by_column(lines: list[_Line], most_tries: int = 12) -> list[_Line]:
    """The `lines`, but where some of them hold two columns of wrapped text, the left one's first."""
    starts = [(at, phrase["x0"]) for at, line in enumerate(lines) for phrase in line[1:]]
    for at, gutter in starts[:most_tries]:

        def is_parted(line: _Line, edge: float = gutter - 2) -> bool:
            return not any(phrase["x0"] < edge < phrase["x1"] for phrase in line)

        stop = next((index for index in range(at, len(lines)) if not is_parted(lines[index])), len(lines))
        left = [[each for each in line if each["x0"] < gutter - 2] for line in lines[at:stop]]
        right = [[each for each in line if each["x0"] >= gutter - 2] for line in lines[at:stop]]
        if _runs_on(list(filter(None, left))):
            ordered = lines[:at]
            for first, last in pairwise([*_row_starts(left, right), len(left)]):
                cell, rest = (list(filter(None, side[first:last])) for side in (left, right))
                rest = _by_column(rest, most_tries // 2)
                is_label = cell and rest and len(cell) < 4 and not cell[-1][-1]["text"].endswith(". ")
                ordered += [*cell[:-1], cell[-1] + rest[0], *rest[1:]] if is_label else [*cell, *rest]
            return [*ordered, *_by_column(lines[stop:], most_tries // 2)]
    return lines


def _row_starts(left: list[_Line], right: list[_Line]) -> list[int]:
    """In a table whose cells wrap, the lines on which both sides start anew. Two columns of prose seldom have any."""
    if all(phrase["text"].isupper() for line in left for phrase in line):
        return [0]
    both = enumerate(zip(left, right, strict=True))
    return [at for at, sides in both if not at or all(side and not side[0]["text"][0].islower() for side in sides)]


def _name_marked_columns(lines: list[_Line]) -> None:
    """In a grid of options, puts the name of its column in place of each cross."""
    names: _Line = []
    for line in lines:
        marks = [phrase for phrase in line[1:] if phrase["text"].strip() in _MARKS]
        if not marks and len(line) > 1:
            names = line
        for mark in marks if len(marks) == len(line) - 1 and names else ():
            nearest = min(names, key=lambda name: max(name["x0"] - mark["x1"], mark["x0"] - name["x1"]))
            if max(nearest["x0"] - mark["x1"], mark["x0"] - nearest["x1"]) < 30:
                mark["text"] = nearest["text"]


def _runs_on(column: list[_Line]) -> bool:
    """Whether sentences are wrapped over a column's lines, as opposed to one label or cell to a line."""
    texts = [line[-1]["text"].strip() for line in column]
    if len(texts) < 2 or sum(text.endswith(":") for text in texts) >= len(texts) / 2:
        return False
    if not all(map(str.isupper, texts)):
        continued = sum(text[0].islower() for text in texts[1:])
        return not texts[0][0].islower() and continued >= max(len(texts) / 6, 1)
    widths = [line[-1]["x1"] - line[0]["x0"] for line in column]
    is_full = median(widths) > 0.85 * max(widths) and median(len(text.split()) for text in texts) > _PROSE_WORDS
    return is_full and len(texts) > 2 and any(text.endswith(".") for text in texts)
