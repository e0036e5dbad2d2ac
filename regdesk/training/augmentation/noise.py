"""Damages text as typists, scanners and lab systems do."""

import random
import re
import string
from dataclasses import replace

from regdesk.inference.words import layout_after
from regdesk.training.data.example import Example

# For each character, those that OCR mistakes it for.
_LOOK_ALIKES = {
    "o": "0ce", "0": "oO", "l": "1I|t", "1": "lI", "i": "l1!", "e": "co", "c": "eo", "a": "oe", "s": "5", "t": "fl",
    "n": "mrh", "u": "vn", "h": "bn", "b": "h6", "g": "q9", "r": "nt", "v": "uy", "f": "t", "m": "n",
}  # fmt: skip
_PASSAGE_WORDS = 24
_CANCER = re.compile(r"(?i)(carcin|melan|sarc|lymph|gli|blast|cyt|semin|thym|theli)oma")
_DIGITS_AS_LETTERS = str.maketrans("01", "Ol")
_SEPARATORS = ("|", "||", "=", "^", "~", "_", "--", "**", ">", "\\", ";", "/")
_STRAY_CHARACTERS = string.ascii_letters + string.digits + ".,;:'~-_|/\\#%*()"


def add_noise(example: Example, rng: random.Random) -> Example:
    """May add typos, and change the punctuation. The text stays readable, so its labels and marks still hold."""
    words = list(example.words)
    if rng.random() < 0.4:
        for index in _sample_indices(rng, len(words), rng.choice((0.02, 0.02, 0.05, 0.05, 0.1, 0.2))):
            word = words[index].rstrip()
            # A changed count would change the answer, so a digit only ever becomes the letter that it looks like.
            damaged = word.translate(_DIGITS_AS_LETTERS) if any(map(str.isdigit, word)) else _add_typo(word, rng)
            words[index] = damaged.strip() + layout_after(words[index])
    layout = rng.random()
    if layout < 0.08:  # Scanned reports have a full stop at the end of every printed line.
        for index in _sample_indices(rng, len(words), 0.12):
            words[index] = words[index].rstrip() + "." + layout_after(words[index])
    elif layout < 0.16:  # Lines that end with no punctuation run together.
        words = [word.rstrip(".,:;") or word for word in words]
    elif layout < 0.2:  # A lab system's field separators.
        separators = str.maketrans({punctuation: rng.choice(_SEPARATORS) for punctuation in ".:,;"})
        words = [word[:-1] + word[-1].translate(separators) for word in words]
    return replace(example, words=words)


def drop_passages(report: Example, rng: random.Random) -> Example:
    """Drops up to half of a long real report's unmarked passages, but none that first names a cancer."""
    share, kept, named = rng.uniform(0.1, 0.5), [], 0
    for start in range(0, len(report.words), _PASSAGE_WORDS):
        # The words beside a marked statement may be its specimen's name.
        is_near_marks = any(report.marks[max(start - 4, 0) : start + _PASSAGE_WORDS + 4])
        passage = report[start : start + _PASSAGE_WORDS]
        names_cancer = named < 3 and bool(_CANCER.search(" ".join(passage.words)))
        named += names_cancer
        if is_near_marks or names_cancer or not start or rng.random() > share:
            kept.append(passage)
    return Example.concatenate(kept, report.labels)


def garble(example: Example, rng: random.Random) -> str:
    """The start of the example's text, damaged past reading, for the screen's "garbled" class."""
    text = example[: rng.randint(4, 150)].text.lower()
    kind = rng.random()
    if kind < 0.15:  # A PDF font with a private encoding.
        return text.translate(str.maketrans(string.ascii_lowercase, "".join(rng.sample(_STRAY_CHARACTERS, 26))))
    if kind < 0.25:  # Text read in the wrong encoding.
        return text.encode().decode(rng.choice(("utf-16", "cp037")), errors="replace")

    def misread(letter: str) -> str:
        return rng.choice(_LOOK_ALIKES.get(letter, " ") if rng.random() < 0.5 else _STRAY_CHARACTERS + " " * 12)

    error_rate = rng.uniform(0.4, 0.9)
    return "".join(misread(letter) if rng.random() < error_rate else letter for letter in text)


def _sample_indices(rng: random.Random, count: int, share: float) -> list[int]:
    """A `share` of `range(count)`. The size is rounded at random, so that short texts get their share too."""
    return rng.sample(range(count), min(int(count * share + rng.random()), count))


def _add_typo(word: str, rng: random.Random) -> str:
    """Replaces, drops, swaps or inserts one character. In a word of under four letters it only replaces."""
    index = rng.randrange(len(word))
    before, letter, after = word[:index], word[index], word[index + 1 :]
    kind = rng.random()
    if kind < 0.45:
        return before + rng.choice(_LOOK_ALIKES.get(letter.lower(), letter)) + after
    if len(word) < 4:
        return word
    if kind < 0.65:
        return before + after
    if kind < 0.78:
        return before + after[:1] + letter + after[1:]
    return before + letter + rng.choice((letter, " ", rng.choice(_STRAY_CHARACTERS))) + after
