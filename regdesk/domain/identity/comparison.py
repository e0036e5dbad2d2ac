"""Compares what two sets of reports say of their patients."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import product
from typing import NamedTuple

from regdesk.domain.dates import are_day_and_month_swapped
from regdesk.domain.identity.ids import id_key, lab_key
from regdesk.domain.identity.names import NameMatch, compare_names, fullest, is_typo
from regdesk.domain.identity.person import Person


class BirthMatch(IntEnum):
    """How well two birth dates agree, from the worst to the best."""

    UNKNOWN = 0
    DIFFERENT = 1
    TYPO = 2
    INCOMPLETE = 3  # As far as a partial date goes.
    SAME = 4


class IdMatch(IntEnum):
    NONE = 0
    OTHER_ISSUER = 1  # The same number, given out by two hospitals.
    SAME = 2


class Comparison(NamedTuple):
    """For each detail, the best agreement between any description on one side and any on the other."""

    id: IdMatch
    name: NameMatch
    birth: BirthMatch
    sex_differs: bool


def compare(one: Sequence[Person], other: Sequence[Person]) -> Comparison:
    names = product(*(fullest(_given(side, "name")) for side in (one, other)))
    births, sexes = (list(product(_given(one, field), _given(other, field))) for field in ("born", "sex"))
    return Comparison(
        _compare_ids(one, other),
        max((compare_names(*pair) for pair in names), default=NameMatch.UNKNOWN),
        _best_birth([_compare_births(*pair) for pair in births], births),
        bool(sexes) and all(first != second for first, second in sexes),
    )


def _given(people: Sequence[Person], field: str) -> set[str]:
    return {getattr(person, field) for person in people} - {""}


def _compare_ids(one: Sequence[Person], other: Sequence[Person]) -> IdMatch:
    ours, theirs = _issuers_by_id(one), _issuers_by_id(other)
    if not (shared := ours.keys() & theirs.keys()):
        return IdMatch.NONE
    agree = any(not ours[each] or not theirs[each] or ours[each] & theirs[each] for each in shared)
    return IdMatch.SAME if agree else IdMatch.OTHER_ISSUER


def _issuers_by_id(people: Sequence[Person]) -> dict[str, set[str]]:
    issuers: dict[str, set[str]] = {}
    for each in (each for person in people for each in person.ids):
        issuers.setdefault(id_key(each.value), set()).update([lab_key(each.issuer)] if each.issuer else ())
    return issuers


def _best_birth(matches: Sequence[BirthMatch], pairs: Sequence[tuple[str, str]]) -> BirthMatch:
    """A bare year that fits does not outweigh two whole dates that differ."""
    whole = [match for match, pair in zip(matches, pairs, strict=True) if len("".join(pair)) == 20]
    return max(whole or matches, default=BirthMatch.UNKNOWN)


def _compare_births(one: str, other: str) -> BirthMatch:
    if one.startswith(other) or other.startswith(one):
        return BirthMatch.SAME if len(one) == len(other) == 10 else BirthMatch.INCOMPLETE
    if len(one) == len(other) == 10 and (are_day_and_month_swapped(one, other) or _differ_in_one_part(one, other)):
        return BirthMatch.TYPO
    return BirthMatch.DIFFERENT


def _differ_in_one_part(one: str, other: str) -> bool:
    """By one digit, or by one day, month or year, as 1959 and 1960 do."""
    apart = sum(abs(int(first) - int(second)) for first, second in zip(one.split("-"), other.split("-"), strict=True))
    return apart == 1 or is_typo(one.replace("-", ""), other.replace("-", ""))
