"""Knows erased reports and patients again when they come back, by keyed hashes alone."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import product

from regdesk.domain.identity.ids import id_key, lab_key
from regdesk.domain.identity.names import main_words, name_words
from regdesk.domain.identity.person import Person
from regdesk.domain.report import Report
from regdesk.storage.erasure_file import read_marks, write_marks
from regdesk.storage.repositories import Repositories
from regdesk.storage.repositories.erasures import ErasureMark
from regdesk.storage.workspace import Workspace

_Sign = tuple[str, ...]  # What is hashed.
_ANY = "*"


def marks_for(
    workspace: Workspace, reports: Iterable[tuple[bytes, Report]], people: Iterable[Person]
) -> set[ErasureMark]:
    """The marks of one erasure.

    Each report comes after its identity. `people` describe the patient, and are empty if only a report is erased.
    """
    signs: set[_Sign] = {
        ("report", each.hex(), period) for each, report in reports for period in (_period(report), _ANY)
    }
    signs |= {sign for person in people for sign in (*_of_description(person), *_to_store(person))}
    erasure = os.urandom(8)
    return {(workspace.secret.keyed_hash(*sign), erasure) for sign in signs}


def share_marks(workspace: Workspace, store: Repositories, forgotten: Collection[bytes] = ()) -> None:
    """Gives the workspace and this PC's copy of the marks what the other has, but for the `forgotten` erasures."""
    store.erasures.forget(forgotten)
    if not workspace.is_throwaway:
        on_this_pc = read_marks(workspace.secret)
        store.erasures.add(each for each in on_this_pc if each[1] not in forgotten)
        if (marks := store.erasures.marks()) != on_this_pc:
            write_marks(workspace.secret, marks)


class ErasedBefore:
    """With `readmit`, nothing is kept out, and each erasure that is met is forgotten."""

    def __init__(self, workspace: Workspace, readmit: bool = False) -> None:
        self._workspace, self._readmit = workspace, readmit
        self._erasures: dict[bytes, set[bytes]] = {}  # By mark.

    def load(self, store: Repositories) -> bool:
        """Reads the marks, and returns whether there are any."""
        self._erasures = defaultdict(set)
        for mark, erasure in store.erasures.marks():
            self._erasures[mark].add(erasure)
        return bool(self._erasures)

    def keeps_out(self, store: Repositories, report: Report) -> bool:
        """Whether a report that is about to be stored was erased, or is of an erased patient."""
        if not self._erasures:
            return False
        found, person = self.of_report(report.identity, report), report.person
        if (by_patient := self._find(_to_search(person))) and not _is_still_here(store, person):
            found |= by_patient
        if found and self._readmit:
            share_marks(self._workspace, store, found)
            self.load(store)
        return bool(found) and not self._readmit

    def of_report(self, identity: bytes, report: Report) -> set[bytes]:
        """The erasures that took this very report, or a patient who was described in just this way."""
        periods = [_period(report), ""] if report.collected else [_ANY]
        return self._find([*(("report", identity.hex(), each) for each in periods), *_of_description(report.person)])

    def _find(self, signs: Iterable[_Sign]) -> set[bytes]:
        return {each for sign in signs for each in self._erasures.get(self._workspace.secret.keyed_hash(*sign), ())}


def _period(report: Report) -> str:
    """An accession may come round again in another year. Without one, only the day tells reports apart."""
    return report.collected[:4] if report.accession else report.collected


def _of_description(person: Person) -> list[_Sign]:
    ids = sorted(f"{id_key(each.value)} {lab_key(each.issuer)}" for each in person.ids)
    is_telling = person.ids and (person.name or person.born)
    return [("person", *ids, _name(person), person.born, person.sex, lab_key(person.lab))] if is_telling else []


def _is_still_here(store: Repositories, person: Person) -> bool:
    """One who is still here may have the same id as one who was erased. The id alone shows that only within a lab."""
    record = store.patient_links.index_for([person]).find(person)
    is_same_lab = record and lab_key(person.lab) in {lab_key(each.lab) for each in record.people}
    return bool(record and (person.name or person.born or is_same_lab))


def _to_store(person: Person) -> Iterator[_Sign]:
    yield from _by_name(person, [person.born if len(person.born) == 10 else "", _ANY])
    for each in person.ids:
        for issuer in (lab_key(each.issuer), _ANY):
            for name, born in product(("named" * bool(person.name), _ANY), (person.born[:4], _ANY)):
                yield "id", id_key(each.value), issuer, name, born


def _to_search(person: Person) -> Iterator[_Sign]:
    """As in linking, a detail that one side lacks tells no two people apart."""
    yield from _by_name(person, [person.born, ""] if len(person.born) == 10 else [_ANY])
    for each in person.ids:
        for issuer in (lab_key(each.issuer), "") if each.issuer else (_ANY,):
            for born in (person.born[:4], "") if person.born else (_ANY,):
                yield "id", id_key(each.value), issuer, "" if person.name else _ANY, born


def _by_name(person: Person, births: Iterable[str]) -> Iterator[_Sign]:
    """With an id, one word may have a typing error past its start. Without an id, the birth date is needed."""
    if words := main_words(person.name):
        if len(person.born) == 10:
            yield "name and birth", *sorted(words), person.born
        for each, born in product(person.id_keys, births):
            yield from (("id and name", each, word, other[:3], born) for word, other in (words, words[::-1]))


def _name(person: Person) -> str:
    return " ".join(sorted(name_words(person.name)))
