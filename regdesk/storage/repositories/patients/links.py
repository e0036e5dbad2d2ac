"""Links each report to its patient, by the rules in `domain.identity.linking`."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import bindparam, select, update

from regdesk.domain.identity.doubts import id_blocks
from regdesk.domain.identity.linking import PatientIndex, contradicts
from regdesk.domain.identity.person import Person
from regdesk.storage.repositories.base import Repository, key_batches
from regdesk.storage.repositories.patients.records import PatientRecords
from regdesk.storage.schema import reports


class Redescribed(NamedTuple):
    """A stored report whose current version says something else of its patient than it did."""

    before: Person
    now: Person
    is_moved: bool = False  # To another person. Else it has mended or filled in a detail.


class PatientLinks(Repository):
    """Call these once the reports' current versions are stored."""

    def index_for(self, people: Iterable[Person]) -> PatientIndex:
        """The stored patients who have any of these people's ids."""
        records = self._use(PatientRecords)
        keys = {key for each in records.in_blocks(id_blocks(people)).values() for key in each}
        return PatientIndex(record for _, record in sorted(records.load(keys).items()))

    def link(self, by_report: Mapping[int, Person], index_now: bool = True) -> None:
        """Links reports that have no patient. `index_now` is as in `PatientRecords.refresh`."""
        records, index = self._use(PatientRecords), self.index_for(by_report.values())
        chosen = {report: index.link(person) for report, person in by_report.items() if person.is_anybody}
        new = [key for key in index.records if key < 0]
        keys = dict(zip(new, records.create(len(new)), strict=True))
        self.set_patients({report: keys.get(patient, patient) for report, patient in chosen.items()})
        # Most reports describe a known patient just as all their others do, which changes nothing else.
        changed = {keys.get(each, each) for each in chosen.values() if each < 0 or len(index.records[each].people) > 1}
        records.refresh(changed, index_now)

    def relink(self, by_report: Mapping[int, Redescribed]) -> None:
        """A report stays with its patient unless it has moved, or now contradicts the patient's other reports."""
        records, patients = self._use(PatientRecords), self.patients_of(by_report)
        theirs, leaving = records.people_by_report(set(patients.values())), {}
        for report, (before, now, is_moved) in by_report.items():
            own = theirs[patients[report]] if report in patients else {}
            others = [person for key, person in own.items() if key != report]
            # If it contradicted them before, a registrar has seen that, and merged them.
            is_at_odds = contradicts(now, others) and not contradicts(before, others)
            if not own or is_moved or is_at_odds or not now.is_anybody:
                leaving[report] = now
                own.pop(report, None)
        for batch in key_batches(leaving):
            self._db.execute(update(reports).where(reports.c.key.in_(batch)).values(patient=None, diagnosed=""))
        records.refresh(set(patients.values()))
        self.link(leaving)
        records.refresh(set(self.patients_of(leaving).values()))  # For the search words of their earlier versions.

    def patients_of(self, report_keys: Collection[int]) -> dict[int, int]:
        """By report, the key of its patient, for those that have one."""
        query = select(*reports.c["key", "patient"]).where(reports.c.patient.is_not(None))
        batches = (self._tuples(query.where(reports.c.key.in_(batch))) for batch in key_batches(report_keys))
        return dict(row for rows in batches for row in rows)

    def set_patients(self, by_report: Mapping[int, int], entry: int | None = None) -> None:
        """With a log `entry`, the next export of changes has these reports. The caller refreshes the records."""
        changed = {"changed": entry} if entry else {}
        if rows := [{"report": report, "patient": patient, **changed} for report, patient in by_report.items()]:
            self._db.execute(update(reports).where(reports.c.key == bindparam("report")), rows)
