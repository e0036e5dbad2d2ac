"""Splits a report into words, each with the layout that follows it."""

import re
from collections.abc import Sequence

# Ends a word of an excerpt, where the report's next words were left out. It is white space that no report's word has.
OMISSION = "\v"
_WORD_AND_GAP = re.compile(r"\S+(?:\s{2,}|\t)?")


def split_words(text: str) -> list[str]:
    """The words of `text.split()`, each still with the white space after it, unless that is a single space.

    The last word of a line ends in one line feed, or in two before an empty line. Indents are dropped.
    """
    words: list[str] = []
    for line in text.rstrip().splitlines():
        if words and not words[-1].endswith("\n\n"):
            words[-1] += "\n"
        words += _WORD_AND_GAP.findall(line.strip()) if "\t" in line or "  " in line else line.split()
    return words


def join_words(words: Sequence[str]) -> str:
    """A text that `split_words` would split into these words."""
    return "".join(word if word[-1].isspace() else word + " " for word in words).rstrip()


def layout_after(word: str) -> str:
    """The white space that one of `split_words` ends in, or ""."""
    return word[len(word.rstrip()) :]
