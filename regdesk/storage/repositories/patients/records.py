"""Patients' records. They, their blocking keys and their doubts all follow from the reports that are linked to them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import ColumnElement, Table, bindparam, delete, func, select

from regdesk.domain.identity.doubts import (
    PLAINLY_TWO_PEOPLE,
    Doubt,
    DoubtKind,
    blocks_to_search,
    blocks_to_store,
    doubt_between,
)
from regdesk.domain.identity.linking import MOST_PATIENTS_PER_ID
from regdesk.domain.identity.person import PatientRecord, Person, search_words
from regdesk.storage.repositories.base import Repository, key_batches
from regdesk.storage.repositories.reports.rows import (
    decode_facts,
    decode_people,
    encode_people,
    report_from_row,
    searched_ids,
)
from regdesk.storage.schema import (
    kept_apart,
    patient_blocks,
    patient_doubts,
    patients,
    reports,
    version_facts,
    versions,
)

_DOUBTS_PER_PATIENT = 5  # The likeliest. Deciding one brings up the next.
_COLUMNS = ("sort_key", "words", "people")


class PatientRecords(Repository):
    def load(self, keys: Iterable[int]) -> dict[int, PatientRecord]:
        """By key, those that exist."""
        query = select(*patients.c["key", "people"])
        rows = (row for batch in key_batches(keys) for row in self._tuples(query.where(patients.c.key.in_(batch))))
        return {key: PatientRecord(key, decode_people(people)) for key, people in rows}

    def in_blocks(self, blocks: Iterable[int]) -> dict[int, list[int]]:
        """By blocking key, the keys of the latest patients who are stored under it."""
        block, patient = patient_blocks.c["block", "patient"]
        age = func.row_number().over(partition_by=block, order_by=patient.desc())
        ranked = (
            select(block, patient, age.label("age")).where(block.in_(bindparam("blocks", expanding=True))).subquery()
        )
        query = select(*ranked.c["block", "patient"]).where(ranked.c.age <= MOST_PATIENTS_PER_ID)
        found = defaultdict(list)
        for batch in key_batches(sorted(blocks)):
            for each, key in self._tuples(query.params(blocks=batch)):
                found[each].append(key)
        return found

    def people_by_report(self, keys: Iterable[int]) -> dict[int, dict[int, Person]]:
        """By patient and then by report, oldest first, what each of these patients' reports says of them."""
        query = select(*reports.c["key", "patient", "lab"], version_facts.c.facts)
        query = query.join_from(reports, version_facts, version_facts.c.version == reports.c.version)
        found: dict[int, dict[int, Person]] = {}
        for batch in key_batches(keys):
            for key, patient, lab, facts in sorted(self._tuples(query.where(reports.c.patient.in_(batch)))):
                found.setdefault(patient, {})[key] = report_from_row("", "", lab, {}, decode_facts(facts)).person
        return found

    def create(self, count: int) -> list[int]:
        """The keys of so many new, empty records. `refresh` fills them, once they have reports."""
        rows = [(str(number), "", "[]") for number in range(count)]
        return sorted(self._dialect.insert_rows(self._db, patients, _COLUMNS, rows, keys_by="sort_key").values())

    def revive(self, key: int) -> None:
        """Brings back, empty, a record that was deleted when it lost its last report."""
        if not self.load([key]):
            self._dialect.insert_rows(self._db, patients, ("key", *_COLUMNS), [(key, "", "", "[]")])

    def refresh(self, keys: Collection[int], index_now: bool = True) -> None:
        """Call it after these patients have gained or lost reports, or those have changed. One with none is deleted.

        Without `index_now`, the caller must rebuild the search index.
        """
        before, theirs = self.load(keys), self.people_by_report(keys)
        now = {key: PatientRecord(key, tuple(dict.fromkeys(theirs.get(key, {}).values()))) for key in before}
        changed = [record for key, record in now.items() if record != before[key] or not record.people]
        self._save(changed, before)
        self.find_doubts(changed)
        self._update_searched_ids({key: record for key, record in now.items() if record.people}, index_now)

    def find_doubts(self, records: Collection[PatientRecord]) -> None:
        """Replaces the doubts about these patients."""
        apart = set()
        for batch in key_batches(each.key for each in records):
            self._db.execute(delete(patient_doubts).where(_involves(patient_doubts, batch)))
            apart.update(self._tuples(select(*kept_apart.c["first", "second"]).where(_involves(kept_apart, batch))))
        searched = [(record, blocks_to_search(record.people)) for record in records]
        members = self.in_blocks(set[int]().union(*(blocks for _, blocks in searched)))
        candidates = [
            (record, {key for block in blocks for key in members.get(block, ())} - {record.key})
            for record, blocks in searched
        ]
        others, rows = self.load(set[int]().union(*(keys for _, keys in candidates))), {}
        for record, keys in candidates:
            found = filter(None, (doubt_between(record, others[key]) for key in sorted(keys & others.keys())))
            doubts = [each for each in found if (each.first.key, each.second.key) not in apart]
            for each in sorted(doubts, key=lambda doubt: -doubt.likeness)[:_DOUBTS_PER_PATIENT]:
                rows[each.first.key, each.second.key] = each.kind.value, each.likeness
        columns = ("first", "second", "kind", "likeness")
        self._dialect.insert_rows(
            self._db, patient_doubts, columns, [(*pair, *rest) for pair, rest in rows.items()], True
        )

    def count_doubts(self) -> int:
        """How many wait for a person."""
        return self._count(select(patient_doubts.c.first).where(patient_doubts.c.likeness > PLAINLY_TWO_PEOPLE))

    def doubts(self, skip: int = 0, limit: int | None = None) -> list[Doubt]:
        """The likeliest to be one person first."""
        query = select(patient_doubts).order_by(
            *(each.desc() for each in patient_doubts.c["likeness", "first", "second"])
        )
        rows = self._db.execute(query.offset(skip).limit(limit)).all()
        records = self.load({key for row in rows for key in (row.first, row.second)})
        return [Doubt(records[row.first], records[row.second], DoubtKind(row.kind), row.likeness) for row in rows]

    def _save(self, records: Collection[PatientRecord], before: Mapping[int, PatientRecord]) -> None:
        added, removed = [], []
        for record in records:
            old, new = blocks_to_store(before[record.key].people), blocks_to_store(record.people)
            added += [(block, record.key) for block in new - old]
            removed += [{"old_block": block, "of": record.key} for block in old - new]
        if removed:
            block, patient = patient_blocks.c["block", "patient"]
            self._db.execute(
                delete(patient_blocks).where(block == bindparam("old_block"), patient == bindparam("of")), removed
            )
        self._dialect.insert_rows(self._db, patient_blocks, ("block", "patient"), sorted(added))
        rows = [
            (
                each.key,
                each.patient_id or f"~{each.name.casefold()}",
                f" {search_words(each.people)}",
                encode_people(each.people),
            )
            for each in records
            if each.people
        ]
        self._dialect.insert_rows(self._db, patients, ("key", *_COLUMNS), rows, replace=True)
        for batch in key_batches(each.key for each in records if not each.people):
            self._db.execute(delete(patients).where(patients.c.key.in_(batch)))

    def _update_searched_ids(self, records: Mapping[int, PatientRecord], index_now: bool) -> None:
        """Lets a search for any of a patient's ids and names find all of their reports."""
        query = select(*reports.c["patient", "report_id"], *versions.c["key", "ids"])
        query = query.join_from(reports, versions, versions.c.report == reports.c.key)
        for batch in key_batches(records):
            outdated = {
                version: wanted
                for patient, report_id, version, ids in self._tuples(query.where(reports.c.patient.in_(batch)))
                if (wanted := searched_ids(report_id, records[patient].people)).lower() != ids.lower()
            }
            self._dialect.search.replace_ids(self._db, outdated, index_now)


def _involves(pairs: Table, keys: Collection[int]) -> ColumnElement[bool]:
    return pairs.c.first.in_(keys) | pairs.c.second.in_(keys)
