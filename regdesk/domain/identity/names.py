"""Compares people's names. A name is "Surname, Given names" where its parts are known, and else as it was written."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache

_TITLES = frozenset({"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "rev", "mme", "mlle"})
_LETTERS_WITHOUT_ACCENTS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"})
_DROPPED = re.compile(r"[\u0300-\u036f'‘’`´]")
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~“”„–—]+")  # Not \w, which leaves out the vowel signs of many scripts.
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa"})
_GENERATIONS = frozenset({"jr", "jnr", "junior", "sr", "snr", "senior", "ii", "iii", "iv"})
_LONG_WORD = 7  # From this length on, a word may have two typing errors.


class NameMatch(IntEnum):
    """How well two names agree, from the worst to the best."""

    UNKNOWN = 0  # One is missing.
    DIFFERENT = 1
    PARTLY = 2  # They share a word, as the names of twins do.
    TYPO = 3  # In what may be a given name, which is all that tells Anna from her twin Anne.
    SURNAME_TYPO = 4  # Or only one has a "Jr".
    INCOMPLETE = 5  # One has only an initial, or only one word.
    SAME = 6  # In any order, with or without middle names.


def plain_words(text: str) -> list[str]:
    """The words in lower case, without accents or apostrophes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.casefold().translate(_LETTERS_WITHOUT_ACCENTS))
    return _WORD.findall(_DROPPED.sub("", text.lower()))


@lru_cache(maxsize=16_384)
def name_words(name: str) -> tuple[str, ...]:
    return tuple(word for word in plain_words(name) if word not in _TITLES)


def main_words(name: str) -> tuple[str, str] | None:
    """The two words that are least likely to be left out: a surname and the first given name, in either order."""
    surname, _, given = map(name_words, name.partition(","))
    if surname and given:
        return max(surname, key=len), given[0]
    words = tuple(word for word in surname or given if word not in _GENERATIONS)
    return (words[0], next((word for word in words[:0:-1] if len(word) > 1), words[-1])) if words else None


def compare_names(one: str, other: str) -> NameMatch:
    shorter, longer = sorted((name_words(one), name_words(other)), key=len)
    if not shorter:
        return NameMatch.UNKNOWN
    if len(longer) > 1 and _run_together(one) & _run_together(other):
        return NameMatch.SAME
    left, spare = [word for word in shorter if word not in longer], [word for word in longer if word not in shorter]
    match = NameMatch.SAME if _count_whole(shorter) > 1 else NameMatch.INCOMPLETE
    if _GENERATIONS.intersection(spare):
        match = NameMatch.SURNAME_TYPO
    shared = sum(len(word) > 1 and word in longer for word in shorter)
    for word in left:
        if twin := next((each for each in spare if is_typo(word, each)), ""):
            in_surnames = {word, twin} <= {*_surname(one), *_surname(other)} and "," in one and "," in other
            match = min(match, NameMatch.SURNAME_TYPO if in_surnames else NameMatch.TYPO)
        elif (twin := next((each for each in spare if each[0] == word or word[0] == each), "")) and (
            shared > 1 or _count_whole(shorter if len(word) == 1 else longer) < 2  # Else it is a middle initial.
        ):
            match = min(match, NameMatch.INCOMPLETE)
        else:
            return NameMatch.PARTLY if shared else NameMatch.DIFFERENT
        spare.remove(twin)
    return match


def is_typo(one: str, other: str) -> bool:
    """Whether a character was dropped, added, changed, or swapped with its neighbor."""
    from rapidfuzz.distance import OSA  # Slow to load, and most runs compare no names.

    allowed = 2 if one.isalpha() and min(len(one), len(other)) >= _LONG_WORD else 1
    return min(len(one), len(other)) > 1 and OSA.distance(one, other, score_cutoff=allowed) <= allowed


def fullest(names: set[str]) -> set[str]:
    """Without those that have only one whole word, if there are others. "Brown, A" must not link Anna to Alice."""
    return {name for name in names if _count_whole(name_words(name)) > 1} or names


def _count_whole(words: tuple[str, ...]) -> int:
    return sum(len(word) > 1 for word in words)


def _surname(name: str) -> tuple[str, ...]:
    return name_words(name.partition(",")[0])


def _run_together(name: str) -> set[str]:
    """With the surname first and last, and no spaces, so that Van Dyke is Vandyke. Müller is Mueller too."""
    spellings = set()
    for each in {name} if name.isascii() else {name, name.lower().translate(_UMLAUTS)}:
        surname, _, given = ("".join(name_words(part)) for part in each.partition(","))
        spellings |= {surname + given, given + surname}
    return spellings
