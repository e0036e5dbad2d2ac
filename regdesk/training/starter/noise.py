"""Damages text as typists, scanners and lab systems do."""

import random
import string
from dataclasses import replace

from regdesk.training.example import Example

_LOOK_ALIKES = {
    "o": "0ce", "0": "oO", "l": "1I|t", "1": "lI", "i": "l1!", "e": "co", "c": "eo", "a": "oe", "s": "5", "t": "fl",
    "n": "mrh", "u": "vn", "h": "bn", "b": "h6", "g": "q9", "r": "nt", "v": "uy", "f": "t", "m": "n",
}  # fmt: skip
_DIGITS = str.maketrans("01", "Ol")
_SEPARATORS = ("|", "||", "=", "^", "~", "_", "--", "**", ">", "\\", ";", "/")
_SPECKS = string.ascii_letters + string.digits + ".,;:'~-_|/\\#%*()"


def roughened(example: Example, rng: random.Random) -> Example:
    """Still readable, so the labels hold."""
    words = list(example.words)
    if rng.random() < 0.4:
        for position in _some(rng, len(words), rng.choice((0.02, 0.05, 0.05, 0.1, 0.2, 0.3))):
            word = words[position]
            # A changed count would change the answer, so a digit only ever becomes the letter that it looks like.
            words[position] = word.translate(_DIGITS) if any(map(str.isdigit, word)) else _mistyped(word, rng)
    layout = rng.random()
    if layout < 0.12:  # Scanned reports have a full stop at the end of every printed line.
        for position in _some(rng, len(words), 0.12):
            words[position] += "."
    elif layout < 0.24:  # Lines that end with no punctuation run together.
        words = [word.rstrip(".,:;") or word for word in words]
    elif layout < 0.29:  # A lab system's field separators.
        separators = str.maketrans({mark: rng.choice(_SEPARATORS) for mark in ".:,;"})
        words = [word[:-1] + word[-1].translate(separators) for word in words]
    return replace(example, words=words)


def garbled_text(example: Example, rng: random.Random) -> str:
    """Damaged past reading."""
    text = example[: rng.randint(4, 150)].text.lower()
    kind = rng.random()
    if kind < 0.15:  # A PDF font with a private encoding.
        return text.translate(str.maketrans(string.ascii_lowercase, "".join(rng.sample(_SPECKS, 26))))
    if kind < 0.25:  # Text read in the wrong encoding.
        return text.encode().decode(rng.choice(("utf-16", "cp037")), errors="replace")
    damage = rng.uniform(0.4, 0.9)
    return "".join(
        rng.choice(_LOOK_ALIKES.get(letter, " ") if rng.random() < 0.5 else _SPECKS + " " * 12)
        if rng.random() < damage
        else letter
        for letter in text
    )


def _some(rng: random.Random, count: int, share: float) -> list[int]:
    return rng.sample(range(count), min(int(count * share + rng.random()), count))


def _mistyped(word: str, rng: random.Random) -> str:
    at = rng.randrange(len(word))
    before, letter, after = word[:at], word[at], word[at + 1 :]
    kind = rng.random()
    if kind < 0.45:
        return before + rng.choice(_LOOK_ALIKES.get(letter.lower(), letter)) + after
    if len(word) < 4:
        return word
    if kind < 0.65:
        return before + after
    if kind < 0.78:
        return before + after[:1] + letter + after[1:]
    return before + letter + rng.choice((letter, " ", rng.choice(_SPECKS))) + after
