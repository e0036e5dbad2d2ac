"""Finds the pairs of patients that a person should look at: possible duplicates, and ids that two people have."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from hashlib import blake2b

from regdesk.domain.identity.comparison import BirthMatch, Comparison, IdMatch, compare
from regdesk.domain.identity.ids import lab_key
from regdesk.domain.identity.names import NameMatch, main_words
from regdesk.domain.identity.person import PatientRecord, Person

_NAME_POINTS = {
    NameMatch.SAME: 4,
    **dict.fromkeys((NameMatch.INCOMPLETE, NameMatch.SURNAME_TYPO, NameMatch.TYPO), 3),
    NameMatch.PARTLY: 1,
    NameMatch.UNKNOWN: 0,
    NameMatch.DIFFERENT: -4,
}
_BIRTH_POINTS = {
    BirthMatch.SAME: 4,
    **dict.fromkeys((BirthMatch.TYPO, BirthMatch.INCOMPLETE), 2),
    BirthMatch.UNKNOWN: 0,
    BirthMatch.DIFFERENT: -4,
}
_SHARED_ID_POINTS, _SHARED_LAB_POINTS, _OTHER_SEX_POINTS, _ENOUGH_POINTS = 3, 2, -1, 5
# Up to this likeness, two labs have merely given one number to people of other names and birth dates. They are listed
# last, and wait for nobody.
PLAINLY_TWO_PEOPLE = -5


class DoubtKind(StrEnum):
    DUPLICATE = "duplicate"  # Two records that may be one person.
    CONFLICT = "conflict"  # One id in two records.


@dataclass(frozen=True, slots=True)
class Doubt:
    first: PatientRecord
    second: PatientRecord
    kind: DoubtKind
    likeness: int  # Higher where the two are more likely to be one person.

    @property
    def waits(self) -> bool:
        return self.likeness > PLAINLY_TWO_PEOPLE


def doubt_between(one: PatientRecord, other: PatientRecord) -> Doubt | None:
    """None if they have no id in common, and are not alike."""
    found = compare(one.people, other.people)
    points = _NAME_POINTS[found.name] + _BIRTH_POINTS[found.birth] + _OTHER_SEX_POINTS * found.sex_differs
    if found.id is IdMatch.NONE and points < _ENOUGH_POINTS and not _only_the_name_tells(found):
        return None
    is_duplicate = found.id is IdMatch.NONE or (found.id is IdMatch.OTHER_ISSUER and points > 0)
    first, second = (one, other) if one.key < other.key else (other, one)
    kind = DoubtKind.DUPLICATE if is_duplicate else DoubtKind.CONFLICT
    if found.id is not IdMatch.NONE:
        points += _SHARED_ID_POINTS + _SHARED_LAB_POINTS * bool(_labs(one) & _labs(other))
    return Doubt(first, second, kind, points)


def _labs(record: PatientRecord) -> set[str]:
    return {lab_key(person.lab) for person in record.people}


def _only_the_name_tells(found: Comparison) -> bool:
    is_alike = found.name in (NameMatch.SAME, NameMatch.SURNAME_TYPO, NameMatch.TYPO)
    return is_alike and found.birth is BirthMatch.UNKNOWN and not found.sex_differs


def id_blocks(people: Iterable[Person]) -> set[int]:
    """The blocking keys of their ids alone."""
    return {_hashed(f"id {each}") for person in people for each in person.id_keys}


def blocks_to_store(people: Iterable[Person]) -> set[int]:
    """A patient's blocking keys. Only patients who share a key are compared, so that time grows with their number."""
    return {_hashed(key) for person in people for key in _blocks(person, bool(person.born))}


def blocks_to_search(people: Iterable[Person]) -> set[int]:
    """The keys under which their duplicates would be stored."""
    return {_hashed(key) for person in people for key in _blocks(person, not person.born)}


def _blocks(person: Person, among_dated: bool) -> list[str]:
    """An error in one word of the name and one part of the birth date still leaves a key in common.

    A name alone is shared by many, so by that key, those without a birth date meet only those with one.
    """
    keys, born = [f"id {each}" for each in person.id_keys], person.born
    if not (words := main_words(person.name)):
        return keys
    for word, other in (words, words[::-1]):
        keys.append(f"name {word} {other[0]} {among_dated}")
        if born:
            keys.append(f"year {born[:4]} {word} {other[0]}")
        if len(born) == 10:
            day = sorted((born[5:7], born[8:]))
            keys += [f"born {born} {word[:2]}", f"month {born[:7]} {word}"]
            keys += [f"day {day} {word} {other[0]}", f"day {day} {word} -{other[-1]}"]
    return keys if born else [*keys, f"undated {sorted(words)}"]


def _hashed(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(errors="replace"), digest_size=6).digest(), signed=True)
