"""What one report says of its patient, and the record that gathers this from all of a patient's reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from regdesk.domain.identity.ids import PatientId, id_key
from regdesk.domain.identity.names import plain_words


class Person(NamedTuple):
    """The patient, as one report describes them. Whatever it does not give is empty."""

    ids: tuple[PatientId, ...] = ()  # The main one first.
    name: str = ""
    born: str = ""  # YYYY-MM-DD, YYYY-MM or YYYY.
    sex: str = ""  # F or M.
    lab: str = ""

    @property
    def is_anybody(self) -> bool:
        """Whether it is enough for a patient's record."""
        return bool(self.ids or self.name)

    @property
    def id_keys(self) -> set[str]:
        return {id_key(each.value) for each in self.ids}


@dataclass(frozen=True, slots=True)
class PatientRecord:
    """One patient. All that is known of them comes from their reports, so erasing or moving a report leaves nothing."""

    key: int  # The patient's number in a workspace.
    people: tuple[Person, ...]  # Each distinct description, in the order that the reports were first stored.

    @property
    def ids(self) -> list[str]:
        """Each id once, in its first spelling."""
        spellings: dict[str, str] = {}
        for each in (each.value for person in self.people for each in person.ids):
            spellings.setdefault(id_key(each), each)
        return list(spellings.values())

    @property
    def patient_id(self) -> str:
        return next((person.ids[0].value for person in self.people if person.ids), "")

    @property
    def name(self) -> str:
        """The latest."""
        return next((person.name for person in reversed(self.people) if person.name), "")

    @property
    def born(self) -> str:
        """The latest of the most exact."""
        return max((person.born for person in reversed(self.people)), key=len, default="")

    @property
    def sex(self) -> str:
        return next((person.sex for person in reversed(self.people) if person.sex), "")

    @property
    def labs(self) -> list[str]:
        return list(dict.fromkeys(person.lab for person in self.people if person.lab))


def search_words(people: Iterable[Person]) -> str:
    """The words by which a search finds a patient: every id, name and birth date."""
    words: list[str] = []
    for person in people:
        words += (spelling for each in person.ids for spelling in (*each.value.lower().split(), id_key(each.value)))
        words += (*plain_words(person.name), *plain_words(person.name.replace("'", " ")), person.born)
    return " ".join(dict.fromkeys(filter(None, words)))
