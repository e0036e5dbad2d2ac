"""Merges, splits and decisions to keep two patients apart, with what undoing each of them needs."""

from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import Row, delete, insert, select, update

from regdesk.domain.identity.changes import ChangeKind, PatientChange
from regdesk.domain.identity.linking import best_patient
from regdesk.domain.identity.person import PatientRecord, Person
from regdesk.storage.repositories.base import Repository
from regdesk.storage.repositories.patients.links import PatientLinks
from regdesk.storage.repositories.patients.records import PatientRecords
from regdesk.storage.repositories.reports.current import ReportRepository
from regdesk.storage.schema import kept_apart, log, moved_reports, patient_changes

_STANDS = ~patient_changes.c.undone


class PatientChanges(Repository):
    """Each change is named by its log entry. It takes reports from a `source` patient to a `target`."""

    def record(self, entry: int, kind: ChangeKind, source: int, target: int, report_keys: Collection[int]) -> None:
        """Makes the change. Patients who were kept apart from the source are kept apart from the target too."""
        row = {"entry": entry, "kind": kind.value, "source": source, "target": target, "undone": False}
        self._db.execute(insert(patient_changes), row | {"last_report": self._use(ReportRepository).last_key()})
        self._dialect.insert_rows(self._db, moved_reports, ("entry", "report"), [(entry, key) for key in report_keys])
        others = set() if kind is ChangeKind.MERGED else {source}
        if report_keys:
            pairs = select(*kept_apart.c["first", "second"]).where(
                (kept_apart.c.first == source) | (kept_apart.c.second == source)
            )
            others |= {key for pair in self._tuples(pairs) for key in pair} - {source, target}
        rows = [(*sorted((target, other)), entry) for other in others]
        self._dialect.insert_rows(self._db, kept_apart, ("first", "second", "entry"), rows)
        self._move(report_keys, target, (source, target), entry)

    def undo(self, entry: int, undoing_entry: int) -> ChangeKind | None:
        """Gives None, and changes nothing, if it is undone already, or a later merge or split has built on it."""
        change = self._db.execute(select(patient_changes).where(patient_changes.c.entry == entry, _STANDS)).first()
        if not change or self._is_built_on(change):
            return None
        records, kind = self._use(PatientRecords), ChangeKind(change.kind)
        self._db.execute(update(patient_changes).where(patient_changes.c.entry == entry).values(undone=True))
        self._db.execute(delete(kept_apart).where(kept_apart.c.entry == entry))
        returning = {} if kind is ChangeKind.KEPT_APART else self._sides(change)[1]
        records.revive(change.source)
        self._move(returning, change.source, (change.source, change.target), undoing_entry)
        return kind

    def standing(self, skip: int = 0, limit: int | None = None) -> list[PatientChange]:
        """Those that are not undone, the latest first."""
        query = select(patient_changes, *log.c["at", "user"]).join(log, log.c.key == patient_changes.c.entry)
        found = []
        for row in self._db.execute(query.where(_STANDS).order_by(log.c.key.desc()).offset(skip).limit(limit)).all():
            keys = (row.target, row.source) if row.kind == ChangeKind.MERGED else (row.source, row.target)
            first, second = (_record(key, side.values()) for key, side in zip(keys, self._sides(row), strict=True))
            found.append(PatientChange(row.entry, ChangeKind(row.kind), row.at, row.user, first, second))
        return found

    def _sides(self, change: Row[Any]) -> tuple[dict[int, Person], dict[int, Person]]:
        """The reports that stayed where they were, and those on the other side, each with what it says of its patient.

        A report that came after a merge is on the side that it fits best.
        """
        theirs = self._use(PatientRecords).people_by_report([change.source, change.target])
        of_target = theirs.get(change.target, {})
        if change.kind != ChangeKind.MERGED:
            return theirs.get(change.source, {}), of_target
        moved = set(self._db.scalars(select(moved_reports.c.report).where(moved_reports.c.entry == change.entry)))
        earlier = {key: person for key, person in of_target.items() if key <= change.last_report}
        own = _record(change.target, (person for key, person in earlier.items() if key not in moved))
        other = _record(change.source, (person for key, person in earlier.items() if key in moved))
        moved |= {
            key for key in of_target.keys() - earlier.keys() if best_patient(of_target[key], (own, other)) == other
        }
        stayed = {key: person for key, person in of_target.items() if key not in moved}
        return stayed, {key: person for key, person in of_target.items() if key in moved}

    def _is_built_on(self, change: Row[Any]) -> bool:
        both, later = (change.source, change.target), patient_changes.c
        query = select(later.entry).where(
            later.entry > change.entry, _STANDS, later.kind != ChangeKind.KEPT_APART.value
        )
        return bool(self._count(query.where(later.source.in_(both) | later.target.in_(both))))

    def _move(self, report_keys: Collection[int], to: int, affected: Collection[int], entry: int) -> None:
        records = self._use(PatientRecords)
        self._use(PatientLinks).set_patients(dict.fromkeys(report_keys, to), entry)
        records.refresh(affected)
        records.find_doubts(records.load(affected).values())


def _record(key: int, people: Iterable[Person]) -> PatientRecord:
    return PatientRecord(key, tuple(dict.fromkeys(people)))
