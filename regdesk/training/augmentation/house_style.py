"""Lays a report out as another lab would: other line breaks, tick boxes, separators and abbreviations."""

import random
import re
from dataclasses import replace

from regdesk.inference.words import layout_after
from regdesk.training.augmentation.phrases import PHRASES, draw_phrase
from regdesk.training.data.example import Example

_TICKED = {"[x]", "[X]", "(x)", "(X)", "☒", "☑", "_X_", "_x_", "__X__", "[✓]"}
_UNTICKED = {"☐", "[]", "[_]", "___", "_____"}
_SYNONYMS = {group.split("|")[0]: group.split("|") for group in PHRASES["synonyms"]}
_TRAILING = ".,:; \n\t"
_LIST_ITEM = re.compile(r"[-*•]+")


def restyle(example: Example, rng: random.Random) -> Example:
    """Changes how the text looks, and never what it says, so its labels and marks still hold."""
    if rng.random() < 0.6:
        example = _other_ticks(example, rng)
    words = list(example.words)
    if rng.random() < 0.2:
        words = [_synonym(word, rng) for word in words]
    if rng.random() < 0.2:
        separator = rng.choice(PHRASES["separator"]).rstrip(" ") or "\t"
        words = [word[:-1] + separator if word[-1] == ":" else word for word in words]
    if rng.random() < 0.3:
        bullet = draw_phrase(rng, "bullet")
        words = [
            bullet if _LIST_ITEM.fullmatch(word) and before[-1] == "\n" else word
            for before, word in zip(["\n", *words], words, strict=False)
        ]
    return replace(example, words=_other_line_breaks(words, rng))


def _other_ticks(example: Example, rng: random.Random) -> Example:
    if _TICKED.isdisjoint(example.words):
        return example
    ticked, unticked = draw_phrase(rng, "tick_pair").split("|")
    words: list[str] = []
    marks = bytearray()
    for word, mark in zip(example.words, example.marks, strict=True):
        core = word.rstrip()
        if core in ("]", ")") and words and words[-1] in ("[", "("):  # An empty box is two words.
            words[-1] = unticked + layout_after(word)
        else:
            words.append((ticked if core in _TICKED else unticked if core in _UNTICKED else core) + layout_after(word))
            marks.append(mark)
    return replace(example, words=words, marks=bytes(marks))


def _synonym(word: str, rng: random.Random) -> str:
    core = word.rstrip(_TRAILING)
    synonyms = _SYNONYMS.get(core.lower())
    return rng.choice(synonyms) + word[len(core) :] if synonyms else word


def _other_line_breaks(words: list[str], rng: random.Random) -> list[str]:
    kind = rng.random()
    if kind < 0.1:  # All on one line, as in a spreadsheet's cell or the text of a scan.
        end = rng.choice(("", "", ".", ".", ";", " |", " ~", "\t"))
        return [word.rstrip() + end if word[-1] == "\n" else word.rstrip() for word in words]
    if kind < 0.2:  # A line for each sentence. In the text of a scan, that brings the printed lines back.
        end = rng.choice((".\n", "\n"))
        return [word[:-1] + end if word[-1] == "." and len(word) > 3 else word for word in words]
    if kind < 0.25:  # A typist's two spaces.
        return [word + "  " if word[-1] in ".:" else word for word in words]
    if kind < 0.3:  # Empty lines added or dropped.
        end = rng.choice(("\n", "\n\n"))
        return [word.rstrip() + end if word[-1] == "\n" else word for word in words]
    if kind < 0.5:
        return _wrapped(words, rng.choice((rng.randint(20, 60), rng.randint(60, 100))))
    return words


def _wrapped(words: list[str], width: int) -> list[str]:
    """Breaks the lines that are longer than `width` characters."""
    column = 0
    for index, word in enumerate(words):
        if column and column + len(word) > width:
            words[index - 1], column = words[index - 1].rstrip() + "\n", 0
        column = 0 if word[-1] == "\n" else column + len(word) + 1
    return words
