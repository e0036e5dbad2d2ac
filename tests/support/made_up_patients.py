"""Made-up people as three labs would write them down: with typos, swapped names, twins, and ids that collide."""

import random
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import accumulate, product
from string import ascii_lowercase

LABS = ("North", "South", "West")
_STARTS = [
    "b",
    "br",
    "ch",
    "d",
    "f",
    "g",
    "gr",
    "h",
    "j",
    "k",
    "l",
    "m",
    "n",
    "p",
    "r",
    "s",
    "sh",
    "st",
    "t",
    "v",
    "w",
    "z",
]
_VOWELS = ["a", "e", "i", "o", "u", "ai", "ou"]


@dataclass(frozen=True)
class Sighting:
    """One person, as one lab has them."""

    person: int
    lab: str
    patient_id: str
    surname: str
    given: str
    born: str
    sex: str

    @property
    def name(self):
        return f"{self.surname}, {self.given}"


def sightings(people, seed=0):
    """A third of the people are at a second lab too. Each lab counts its ids from 1, so most are used thrice."""
    rng = random.Random(seed)
    surnames, given_names = _names(rng, 30_000, "n r s t l k son ez ski"), _names(rng, 1_500, "a e o n l")
    found, counts, twin = [], dict.fromkeys(LABS, 0), None
    for person in range(people):
        born = (date(1930, 1, 1) + timedelta(rng.randrange(27_000))).isoformat()
        truth = Sighting(person, "", "", surnames(), given_names(), born, rng.choice("FM"))
        if twin:  # Half of all twins have nearly the same given name.
            given = _typo(twin.given, rng) if rng.random() < 0.5 else f"{given_names()}a{twin.given[-1]}"
            truth, twin = replace(twin, person=person, given=given, sex=truth.sex), None
        elif rng.random() < 0.03:
            twin = truth
        for number, lab in enumerate(rng.sample(LABS, rng.choice((1, 1, 2)))):
            counts[lab] += 1
            seen = replace(truth, lab=lab, patient_id=f"{counts[lab]:07}")
            found.append(_miswritten(seen, rng) if number else seen)
    rng.shuffle(found)
    return found


def _names(rng, count, endings):
    """Gives a function that draws a name. The commonest is drawn about as often as Smith."""
    syllables = ["".join(each) for each in product(_STARTS, _VOWELS)]
    made = (
        "".join([*rng.choices(syllables, k=rng.choice((1, 2, 2))), rng.choice(endings.split())]) for _ in range(count)
    )
    names = [each.capitalize() for each in dict.fromkeys(made)]
    weights = list(accumulate(1 / (rank + 12) for rank in range(len(names))))
    return lambda: rng.choices(names, cum_weights=weights)[0]


def _miswritten(seen, rng):
    """Each kind of error is drawn by itself, so some records have several."""
    if rng.random() < 0.35:
        field = rng.choice(("surname", "given"))
        seen = replace(seen, **{field: _typo(getattr(seen, field), rng)})
    if rng.random() < 0.1:
        seen = replace(seen, given=f"{seen.given} {rng.choice(ascii_lowercase).upper()}")
    if rng.random() < 0.15:
        seen = replace(seen, surname=seen.given, given=seen.surname)
    if rng.random() < 0.12:
        year, month, day = map(int, seen.born.split("-"))
        slips = [(year + 1, month, min(day, 28)), (year - 10, month, min(day, 28)), (year, month, day - 1 or 2)]
        seen = replace(seen, born=date(*rng.choice([*slips, *[(year, day, month)] * (day < 13)])).isoformat())
    return replace(seen, born="") if rng.random() < 0.03 else seen


def _typo(word, rng):
    at, letter = rng.randrange(len(word) - 1), rng.choice(ascii_lowercase)
    start, rest = word[:at].lower(), word[at:].lower()
    typed = rng.choice((rest[1:], letter + rest, letter + rest[1:], rest[1] + rest[0] + rest[2:]))
    return (start + (typed if typed != rest else f"{rest}e")).capitalize()
