"""Lists of patients with their reports, and the registry's dates of diagnosis for them."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from itertools import groupby, islice
from typing import Any

from sqlalchemy import ColumnElement, Text, and_, bindparam, case, cast, false, func, or_, select, tuple_, update

from regdesk.domain.identity.doubts import id_blocks
from regdesk.domain.identity.ids import id_key
from regdesk.domain.identity.names import plain_words
from regdesk.domain.patient import Patient
from regdesk.domain.task import Task
from regdesk.storage.repositories.base import Repository
from regdesk.storage.repositories.patients.records import PatientRecords
from regdesk.storage.repositories.reports.current import ReportRepository
from regdesk.storage.repositories.settings import SettingsRepository
from regdesk.storage.schema import answers, patients, reports

_PATIENTS_PER_QUERY = 100


class PatientLists(Repository):
    def load(self, keys: Iterable[int]) -> Iterator[Patient]:
        """The patients with these keys, in that order, each with all of their reports."""
        tasks, remaining = self._use(SettingsRepository).tasks(), iter(keys)
        while batch := list(islice(remaining, _PATIENTS_PER_QUERY)):
            rows = self._tuples(select(*reports.c["patient", "key", "diagnosed"]).where(reports.c.patient.in_(batch)))
            rows.sort(key=lambda row: (batch.index(row[0]), row[1]))
            dates = {
                patient: diagnosed for patient, _, diagnosed in sorted(rows, key=lambda row: row[2])[::-1] if diagnosed
            }
            results = list(self._use(ReportRepository).stream(key for _, key, _ in rows))
            records = {each.patient.key: each.patient for each in results if each.patient}
            blocks = {key: id_blocks(record.people) for key, record in records.items()}
            members = self._use(PatientRecords).in_blocks(set[int]().union(*blocks.values()))
            for key, theirs in groupby(results, lambda each: each.patient.key if each.patient else 0):
                shares_an_id = any(len(members[block]) > 1 for block in blocks[key])
                yield Patient.of(list(theirs), tasks, dates.get(key, ""), shares_an_id)

    def in_order(
        self,
        after: int = 0,
        search: str = "",
        several_findings: Task | None = None,
        late_finding: tuple[Task, int] | None = None,
    ) -> Generator[int, None, None]:
        """The keys of the patients who follow the one with the key `after`, in order of id, and then of name.

        Each word of `search` must begin one of their ids or names, or their birth date. The other arguments narrow
        them to those who may have different findings of a task, or a finding more than so many days after diagnosis.
        Those let too many through, so the caller must ask each `Patient`.
        """
        query = select(patients.c.key)
        if after and (last := self._db.scalar(select(patients.c.sort_key).where(patients.c.key == after))):
            query = query.where(tuple_(*patients.c["sort_key", "key"]) > (last, after))
        theirs = select(reports.c.key).where(reports.c.patient == patients.c.key)
        if late_finding:
            task, days = late_finding
            late = theirs.where(self._most_days_since_diagnosis() > days, _possible_finding(task).is_not(None))
            query = query.where(late.exists())
        if several_findings:
            findings = theirs.with_only_columns(func.count(_possible_finding(several_findings).distinct()))
            query = query.where(findings.scalar_subquery() > 1)
        if search.strip():
            query = query.where(self._has_word(id_key(search)) | and_(*map(self._matches, search.split())))
        with self._db.execute(query.order_by(*patients.c["sort_key", "key"])) as found:
            yield from found.scalars()

    def report_keys(self, patient: int, limit: int | None = None) -> list[int]:
        """The keys of a patient's reports, the latest collected first."""
        query = select(reports.c.key).where(reports.c.patient == patient)
        return list(self._db.scalars(query.order_by(reports.c.collected.desc()).limit(limit)))

    def set_diagnosed(self, dates: Mapping[int, str]) -> None:
        """Stores ISO dates by patient. They are kept with the reports, and so follow a merge or a split."""
        if rows := [{"of": patient, "diagnosed": date} for patient, date in dates.items()]:
            self._db.execute(update(reports).where(reports.c.patient == bindparam("of")), rows)

    def _matches(self, typed: str) -> ColumnElement[bool]:
        as_name = and_(*map(self._has_word, plain_words(typed) or [""]))
        return or_(self._has_word(typed.lower()), self._has_word(id_key(typed)), as_name)

    def _has_word(self, start: str) -> ColumnElement[bool]:
        return self._dialect.contains(patients.c.words, f" {start}") if start else false()

    def _most_days_since_diagnosis(self) -> ColumnElement[Any]:
        """For a report: days since the registry's date of diagnosis or, without one, the patient's first report."""
        other = reports.alias()
        earliest = (func.min(func.nullif(other.c[name], "")) for name in ("diagnosed", "collected"))
        start = select(func.coalesce(*earliest, type_=Text)).where(other.c.patient == reports.c.patient)
        return self._dialect.most_days_between(start.scalar_subquery(), reports.c.collected)


def _possible_finding(task: Task) -> ColumnElement[Any]:
    """For a report: the code that it found, or null. Where that is in doubt, a value unlike any other report's."""
    nothing = task.nothing_found or ""
    in_doubt = (answers.c.hold != "") | answers.c.coded_as.not_in(["", nothing, answers.c.likely])
    code = case((in_doubt, cast(answers.c.report, Text)), (answers.c.likely != nothing, answers.c.likely))
    return select(code).where(answers.c.report == reports.c.key, answers.c.task == task.name).scalar_subquery()
