"""Reports with all their versions. They are loaded as results: with their answers, decisions and notes."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any

from sqlalchemy import BindParameter, bindparam, delete, func, literal, select, update

from regdesk.domain.report import Report
from regdesk.domain.result import Answer, Result
from regdesk.storage.message_json import as_dict, from_dict
from regdesk.storage.repositories.answers.current import AnswerRepository
from regdesk.storage.repositories.answers.rows import answer_from_row, select_answers
from regdesk.storage.repositories.base import KeyRange, Repository
from regdesk.storage.repositories.embeddings import EmbeddingRepository
from regdesk.storage.schema import answers, imports, notes, reports, versions

_KEYS_PER_QUERY, _KEYS_PER_RANGE = 500, 10_000
_ID_FIELDS = ("identity", "report_id", "patient_id", "lab", "collected")  # Report's fields with a column in `reports`,
_DETAIL_FIELDS = ("extra", "file", "place", "problem", "note", "named_by_file")  # and those in `versions.details`.

_KEYS: BindParameter[list[int]] = bindparam("keys", expanding=True)
_ANSWERS: Any = select_answers(answers).where(answers.c.report.in_(_KEYS))
_NOTES = select(*notes.c["report", "text"]).where(notes.c.report.in_(_KEYS)).order_by(notes.c.key)
_REPORTS = (
    select(*reports.c["key", "report_id", "patient_id", "collected", "lab", "versions", "shared_accession"])
    .add_columns(versions.c.details)
    .join(versions, versions.c.key == reports.c.version)
    .where(reports.c.key.in_(_KEYS))
)
_WITH_TEXT, _WITHOUT_TEXT = _REPORTS.add_columns(versions.c.text), _REPORTS.add_columns(literal(""))
_EARLIER_TEXTS = (
    select(*versions.c["report", "text"])
    .join(reports, reports.c.key == versions.c.report)
    .where(reports.c.key.in_(_KEYS), versions.c.key != reports.c.version, versions.c.text != "")
    .order_by(versions.c.key)
)


def key_batches(keys: Iterable[int]) -> Iterator[list[int]]:
    """The keys, in lists that are short enough for one query."""
    remaining = iter(keys)
    while batch := list(islice(remaining, _KEYS_PER_QUERY)):
        yield batch


def report_from_row(text: str, ids: Sequence[str], details: dict[str, Any]) -> Report:
    """`ids` are the columns report_id, patient_id, collected and lab."""
    messages: dict[str, Any] = {name: from_dict(details[name]) for name in ("problem", "note") if name in details}
    report_id, patient_id, collected, lab = ids
    return Report(text, report_id, patient_id, collected, lab, **(details | messages))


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
        for key, *ids, version_count, shared, details, current_text in rows:
            report, all_notes = report_from_row(current_text, ids, details), "\n".join(noted[key])
            found[key] = Result(
                report, answered[key], models[key], version_count, shared, all_notes, key, tuple(earlier[key])
            )
        return [found[key] for key in keys if key in found]

    def stream(self, keys: Iterable[int], text: bool = False) -> Iterator[Result]:
        """As `load`, for any number of keys."""
        for batch in key_batches(keys):
            yield from self.load(batch, text)

    def known_versions(self, identities: Sequence[bytes]) -> list[tuple[bytes, int, bytes]]:
        """For each stored version of these reports: `Report.identity`, the report's key, and `Report.version`."""
        query = select(*reports.c["identity", "key"], versions.c.digest).where(reports.c.identity.in_(identities))
        return self._tuples(query.join(versions, reports.c.key == versions.c.report))

    def latest_text(self, identity: bytes) -> str:
        """The text of the report's last version that has any, or ""."""
        query = select(versions.c.text).join(reports, reports.c.key == versions.c.report)
        query = query.where(reports.c.identity == identity, versions.c.text != "")
        return str(self._db.scalar(query.order_by(versions.c.key.desc()).limit(1)) or "")

    def first_patients(self, accessions: Sequence[str]) -> dict[tuple[str, str], str]:
        """By lab and accession: one of the patient ids that are stored under it, if there are any."""
        query = select(reports.c.lab, reports.c.report_id, func.min(reports.c.patient_id))
        query = query.where(reports.c.report_id.in_(accessions), reports.c.patient_id != "")
        return {
            (lab, each): patient for lab, each, patient in self._tuples(query.group_by(*reports.c["report_id", "lab"]))
        }

    def earlier_versions(self, key: int) -> list[tuple[datetime, str]]:
        """When each superseded version of a report was imported, and its text, newest first."""
        query = select(imports.c.at, versions.c.text).join(imports).where(versions.c.report == key)
        return [(at, text) for at, text in self._db.execute(query.order_by(versions.c.key.desc()).offset(1))]

    def all_ids(self) -> list[Report]:
        """Every report with only its ids, date and lab."""
        query = select(*reports.c["report_id", "patient_id", "collected", "lab"])
        return [Report("", *row) for row in self._db.execute(query)]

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

    def add_versions(self, results: Sequence[Result], import_key: int, entry: int) -> list[Result]:
        """Stores new reports, and new versions of stored ones, as changed by log entry `entry`.

        A result with a key is a new version of that report. No report may come twice. Returns all, with their keys.
        """
        amended = [each for each in results if each.key]
        stored = self._add_reports(results, entry)
        columns = ("report", "import_key", "digest", "details", "ids", "text")
        rows = [(each.key, import_key, *_version_columns(each.report)) for each in stored]
        version_keys = list(self._dialect.insert_rows(self._db, versions, columns, rows, keys_by="report").values())
        self._dialect.search.add(self._db, version_keys)
        make_current = update(reports).where(reports.c.key == versions.c.report, versions.c.key.in_(version_keys))
        self._db.execute(make_current.values(version=versions.c.key, import_key=import_key))
        if amended:
            changes = [
                {"report": each.key, "collected": each.report.collected, "versions": each.versions} for each in amended
            ]
            self._db.execute(update(reports).where(reports.c.key == bindparam("report")), changes)
            self._use(EmbeddingRepository).delete([each.key for each in amended])
        self._use(AnswerRepository).save(stored, entry)
        return stored

    def _add_reports(self, results: Sequence[Result], entry: int) -> list[Result]:
        """Gives a row and a key to each result that has none."""
        ids = {
            at: [getattr(each.report, name) for name in _ID_FIELDS] for at, each in enumerate(results) if not each.key
        }
        columns = (*_ID_FIELDS, "shared_accession", "versions", "version", "changed")
        rows = [(*each, False, 1, 0, entry) for each in ids.values()]
        keys = self._dialect.insert_rows(self._db, reports, columns, rows, keys_by="identity")
        return [each if each.key else replace(each, key=keys[ids[at][0]]) for at, each in enumerate(results)]

    def update_shared_accessions(self, changed: Iterable[Report], entry: int) -> None:
        """Sets or clears `Result.shared_accession` on all reports that have the lab and accession of one of these."""
        affected = {(each.lab, each.report_id) for each in changed if each.accession}
        shared = func.count(func.nullif(reports.c.patient_id, "").distinct()) > 1
        query = (
            select(reports.c.lab, reports.c.report_id, shared)
            .where(reports.c.report_id.in_({accession for _, accession in affected}))
            .group_by(*reports.c["report_id", "lab"])
            .having(shared | (func.count().filter(reports.c.shared_accession) > 0))
        )
        for lab, accession, is_shared in self._db.execute(query).all():
            if (lab, accession) in affected:
                outdated = (
                    reports.c.report_id == accession,
                    reports.c.lab == lab,
                    reports.c.shared_accession != is_shared,
                )
                self._db.execute(update(reports).where(*outdated).values(shared_accession=is_shared, changed=entry))

    def erase(self, keys: Sequence[int], check_cancelled: Callable[[], object]) -> None:
        """Deletes reports with every version, answer, decision and note, and counts them as erased in their imports."""
        words = []
        for batch in key_batches(keys):
            theirs = select(*versions.c["import_key", "ids", "text"]).where(versions.c.report.in_(batch))
            for import_key, ids, text in self._db.execute(theirs).all():
                self._db.execute(update(imports).where(imports.c.key == import_key).values(erased=imports.c.erased + 1))
                words += [ids, text]
            self._db.execute(delete(reports).where(reports.c.key.in_(batch)))
        self._dialect.search.forget_words(self._db, " ".join(words), check_cancelled)


def _version_columns(report: Report) -> tuple[bytes, str, str, str]:
    """The columns digest, details, ids and text."""
    details = {name: value for name in _DETAIL_FIELDS if (value := getattr(report, name))}
    return report.version, json.dumps(details, default=as_dict), f"{report.report_id} {report.patient_id}", report.text
