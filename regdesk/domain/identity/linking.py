"""Decides which patient a report belongs to. It never guesses: in doubt, the report starts a record of its own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from regdesk.domain.identity.comparison import BirthMatch, Comparison, IdMatch, compare
from regdesk.domain.identity.ids import id_key, lab_key
from regdesk.domain.identity.names import NameMatch
from regdesk.domain.identity.person import PatientRecord, Person

MOST_PATIENTS_PER_ID = 50  # Only the latest so many are compared, in case a lab gives everyone one id.


def is_same_patient(comparison: Comparison) -> bool:
    """One id is one patient, unless its issuer, the name, the birth date or the sex says otherwise."""
    if comparison.id is not IdMatch.SAME or comparison.sex_differs:
        return False
    if comparison.name is NameMatch.SURNAME_TYPO:
        return comparison.birth is BirthMatch.SAME
    name_fits = comparison.name is NameMatch.UNKNOWN or comparison.name >= NameMatch.INCOMPLETE
    return name_fits and (comparison.birth is BirthMatch.UNKNOWN or comparison.birth >= BirthMatch.INCOMPLETE)


def contradicts(person: Person, others: Sequence[Person]) -> bool:
    """Whether they have an id in common, and yet `person` would not be linked to the `others`."""
    comparison = compare([person], others)
    return comparison.id is not IdMatch.NONE and not is_same_patient(comparison)


def best_patient(person: Person, candidates: Iterable[PatientRecord]) -> PatientRecord | None:
    """The one record that `person` fits best. None if there is none, or if several fit equally well."""
    ranked = sorted(((rank, each) for each in candidates if (rank := _rank(person, each))), key=lambda pair: pair[0])
    return ranked[-1][1] if ranked and (len(ranked) == 1 or ranked[-2][0] < ranked[-1][0]) else None


def _rank(person: Person, record: PatientRecord) -> tuple[int, ...]:
    """Higher for a better fit, and empty for none."""
    if person.ids and person in record.people:  # This keeps to a registrar's merge or split.
        return (1,)
    if not is_same_patient(comparison := compare([person], record.people)):
        return ()
    main_id, lab = id_key(person.ids[0].value), lab_key(person.lab)
    with_main_id = [each for each in record.people if main_id in each.id_keys]
    same_lab = any(lab_key(each.lab) == lab for each in with_main_id)
    return 0, bool(with_main_id), comparison.name + comparison.birth, same_lab


class PatientIndex:
    """Patients' records in memory, to which reports are linked one after another.

    A new record gets a key below zero, which its caller may replace.
    """

    def __init__(self, records: Iterable[PatientRecord] = ()) -> None:
        self.records: dict[int, PatientRecord] = {}
        self._by_id: defaultdict[str, list[int]] = defaultdict(list)
        for record in records:
            self._put(record)

    def find(self, person: Person) -> PatientRecord | None:
        keys = {key for each in person.id_keys for key in self._by_id.get(each, ())[-MOST_PATIENTS_PER_ID:]}
        return best_patient(person, map(self.records.__getitem__, keys)) if keys else None

    def link(self, person: Person) -> int:
        """Gives the key of the person's record, which is made if there is none."""
        record = self.find(person) or PatientRecord(-len(self.records) - 1, ())
        if person not in record.people:
            self._put(PatientRecord(record.key, (*record.people, person)))
        return record.key

    def shares_an_id(self, record: PatientRecord) -> bool:
        """Whether another record has one of its ids."""
        return any(len(self._by_id[each]) > 1 for person in record.people for each in person.id_keys)

    def _put(self, record: PatientRecord) -> None:
        earlier = self.records[record.key].people if record.key in self.records else ()
        now, before = (set[str]().union(*(each.id_keys for each in people)) for people in (record.people, earlier))
        self.records[record.key] = record
        for each in now - before:
            self._by_id[each].append(record.key)
