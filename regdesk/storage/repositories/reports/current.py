"""Reports as they stand now. They are loaded as results: with their answers, decisions, notes and patient."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import BindParameter, bindparam, delete, func, literal, select, update

from regdesk.domain.identity.person import PatientRecord
from regdesk.domain.report import Report
from regdesk.domain.result import Answer, Result
from regdesk.storage.repositories.answers.rows import answer_from_row, select_answers
from regdesk.storage.repositories.base import KeyRange, Repository, key_batches
from regdesk.storage.repositories.reports.rows import decode_facts, decode_people, report_from_row
from regdesk.storage.schema import answers, imports, notes, patients, reports, version_facts, versions

_KEYS_PER_RANGE = 10_000
_KEYS: BindParameter[list[int]] = bindparam("keys", expanding=True)
_ANSWERS: Any = select_answers(answers).where(answers.c.report.in_(_KEYS))
_NOTES = select(*notes.c["report", "text"]).where(notes.c.report.in_(_KEYS)).order_by(notes.c.key)
_REPORTS = (
    select(*reports.c["key", "report_id", "lab", "versions", "shared_accession", "patient"], patients.c.people)
    .add_columns(versions.c.details, version_facts.c.facts)
    .join_from(reports, versions, versions.c.key == reports.c.version)
    .join(version_facts, version_facts.c.version == reports.c.version)
    .outerjoin(patients, patients.c.key == reports.c.patient)
    .where(reports.c.key.in_(_KEYS))
)
_WITH_TEXT, _WITHOUT_TEXT = _REPORTS.add_columns(versions.c.text), _REPORTS.add_columns(literal(""))
_EARLIER_TEXTS = (
    select(*versions.c["report", "text"])
    .join(reports, reports.c.key == versions.c.report)
    .where(reports.c.key.in_(_KEYS), versions.c.key != reports.c.version, versions.c.text != "")
    .order_by(versions.c.key)
)


class ReportRepository(Repository):
    def load(self, keys: Sequence[int], text: bool = False) -> list[Result]:
        """The results in the order of `keys`, without any that were erased. Texts are empty unless asked for."""
        wanted = {"keys": list(keys)}
        answered: defaultdict[int, dict[str, Answer]] = defaultdict(dict)
        models = {}
        for key, task, model, *columns in self._db.execute(_ANSWERS, wanted).all():
            answered[key][task] = answer_from_row(*columns)
            models[key] = model
        noted, earlier = defaultdict(list), defaultdict(list)
        for key, note in self._db.execute(_NOTES, wanted):
            noted[key].append(note)
        for key, earlier_text in self._db.execute(_EARLIER_TEXTS, wanted) if text else ():
            earlier[key].append(earlier_text)
        found = {}
        rows = self._db.execute(_WITH_TEXT if text else _WITHOUT_TEXT, wanted).all()
        for key, report_id, lab, version_count, shared, patient, people, details, facts, current_text in rows:
            report = report_from_row(current_text, report_id, lab, details, decode_facts(facts))
            record, all_notes = people and PatientRecord(patient, decode_people(people)), "\n".join(noted[key])
            found[key] = Result(
                report, answered[key], models[key], version_count, shared, all_notes, key, tuple(earlier[key]), record
            )
        return [found[key] for key in keys if key in found]

    def stream(self, keys: Iterable[int], text: bool = False) -> Iterator[Result]:
        """As `load`, for any number of keys."""
        for batch in key_batches(keys):
            yield from self.load(batch, text)

    def tokens(self, keys: Sequence[int]) -> dict[int, bytes]:
        """By key, random bytes that no report under that key in another workspace has."""
        query = select(*reports.c["key", "token"])
        return dict(row for batch in key_batches(keys) for row in self._tuples(query.where(reports.c.key.in_(batch))))

    def earlier_versions(self, key: int) -> list[tuple[datetime, str]]:
        """When each superseded version of a report was imported, and its text, the last to arrive first."""
        current = select(reports.c.version).where(reports.c.key == key).scalar_subquery()
        query = (
            select(imports.c.at, versions.c.text)
            .join(imports)
            .where(versions.c.report == key, versions.c.key != current)
        )
        return [(at, text) for at, text in self._db.execute(query.order_by(versions.c.key.desc()))]

    def all_ids(self) -> dict[int, Report]:
        """By key, every report with only its ids, date and lab."""
        query = select(*reports.c["key", "report_id", "patient_id", "collected", "lab"])
        return {key: Report("", *ids) for key, *ids in self._db.execute(query)}

    def last_key(self) -> int:
        """The highest key of any report, or 0 if there is none."""
        return int(self._db.scalar(select(func.max(reports.c.key))) or 0)

    def key_ranges(self) -> Iterator[tuple[KeyRange, float]]:
        """Ranges that together hold every report, each with roughly the share of reports that come before it."""
        following = select(func.min(reports.c.key)).where(reports.c.key > bindparam("after"))
        last, highest = 0, self.last_key()
        while first := self._db.scalar(following, {"after": last}):
            last = first + _KEYS_PER_RANGE - 1
            yield (first, last), first / highest

    def accession_keys(self, keys: Iterable[int]) -> set[bytes]:
        query = select(reports.c.accession_key)
        return {each for batch in key_batches(keys) for each in self._db.scalars(query.where(reports.c.key.in_(batch)))}

    def update_shared_accessions(self, accession_keys: Collection[bytes], entry: int) -> set[bytes]:
        """Sets or clears `Result.shared_accession` on all reports with these keys. Gives the keys that it set."""
        now_shared = set()
        shared = func.count(reports.c.patient_key.distinct()).filter(reports.c.patient_id != "") > 1
        flagged = func.count().filter(reports.c.shared_accession)
        query = select(reports.c.accession_key, shared).group_by(reports.c.accession_key)
        query = query.having((shared & (flagged < func.count())) | (~shared & (flagged > 0)))
        for batch in key_batches(accession_keys):
            for key, is_shared in self._db.execute(query.where(reports.c.accession_key.in_(batch))).all():
                outdated = reports.c.accession_key == key, reports.c.shared_accession != is_shared
                self._db.execute(update(reports).where(*outdated).values(shared_accession=is_shared, changed=entry))
                now_shared |= {key} if is_shared else set()
        return now_shared

    def delete(self, keys: Iterable[int]) -> None:
        """Deletes reports with every version, answer, decision and note. The caller refreshes their patients."""
        for batch in key_batches(keys):
            self._db.execute(delete(reports).where(reports.c.key.in_(batch)))

    def searched_words(self, keys: Iterable[int]) -> str:
        """All that the search index holds of these reports."""
        query = select(*versions.c["ids", "text"])
        rows = (row for batch in key_batches(keys) for row in self._tuples(query.where(versions.c.report.in_(batch))))
        return " ".join(words for row in rows for words in row)

    def forget_words(self, words: str, check_cancelled: Callable[[], object]) -> None:
        """Removes any trace of deleted reports' `searched_words`."""
        self._dialect.search.forget_words(self._db, words, check_cancelled)
