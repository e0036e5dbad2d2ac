"""Patients, who are the ids that reports bring, and the registry's dates of diagnosis for them."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from itertools import groupby, islice
from typing import Any

from sqlalchemy import ColumnElement, Text, case, cast, delete, func, select

from regdesk.domain.patient import Patient
from regdesk.domain.task import Task
from regdesk.storage.repositories.base import Repository
from regdesk.storage.repositories.reports import ReportRepository
from regdesk.storage.repositories.settings import SettingsRepository
from regdesk.storage.schema import answers, diagnoses, reports

_PATIENTS_PER_QUERY = 100


class PatientRepository(Repository):
    def load(self, ids: Iterable[str]) -> Iterator[Patient]:
        """The patients with these ids, which must be in order, each with all of their reports."""
        tasks, remaining = self._use(SettingsRepository).tasks(), iter(ids)
        while batch := list(islice(remaining, _PATIENTS_PER_QUERY)):
            theirs = select(reports.c.key).where(reports.c.patient_id.in_(batch))
            keys = self._db.scalars(theirs.order_by(reports.c.patient_id, reports.c.key)).all()
            dates = dict(self._tuples(select(diagnoses).where(diagnoses.c.patient_id.in_(batch))))
            for patient_id, results in groupby(self._use(ReportRepository).stream(keys), lambda r: r.report.patient_id):
                yield Patient.of(list(results), tasks, dates.get(patient_id, ""))

    def ids(
        self,
        after: str = "",
        prefix: str = "",
        several_findings: Task | None = None,
        late_finding: tuple[Task, int] | None = None,
    ) -> Generator[str, None, None]:
        """The ids that follow `after` and begin with `prefix`, in order.

        The other arguments narrow the ids to those who may have different findings of a task, or a finding more than
        so many days after diagnosis. They let too many through, so the caller must ask each `Patient`.
        """
        query = select(reports.c.patient_id).where(reports.c.patient_id > after).group_by(reports.c.patient_id)
        if late_finding:
            task, days = late_finding
            query = query.where(self._most_days_since_diagnosis() > days, _possible_finding(task).is_not(None))
        if several_findings:
            query = query.having(func.count(_possible_finding(several_findings).distinct()) > 1)
        if prefix:
            query = query.where(reports.c.patient_id.istartswith(prefix, autoescape=True))
        with self._db.execute(query.order_by(reports.c.patient_id)) as found:
            yield from found.scalars()

    def report_keys(self, patient_id: str, limit: int | None = None) -> list[int]:
        """The keys of a patient's reports, the latest collected first."""
        query = select(reports.c.key).where(reports.c.patient_id == patient_id, reports.c.patient_id != "")
        return list(self._db.scalars(query.order_by(reports.c.collected.desc()).limit(limit)))

    def set_diagnosed(self, dates: Mapping[str, str]) -> int:
        """Stores ISO dates by patient id, for the patients who have reports. Returns how many those are."""
        known = set(self._db.scalars(select(reports.c.patient_id).distinct()))
        rows = [row for row in dates.items() if row[0] in known]
        self._dialect.insert_rows(self._db, diagnoses, ("patient_id", "diagnosed"), rows, replace=True)
        return len(rows)

    def erase_diagnosed(self, patient_id: str) -> None:
        self._db.execute(delete(diagnoses).where(diagnoses.c.patient_id == patient_id))

    def _most_days_since_diagnosis(self) -> ColumnElement[Any]:
        """For a report: days since the registry's date of diagnosis or, without one, the patient's first report."""
        other, patient = reports.alias(), reports.c.patient_id
        registry = select(diagnoses.c.diagnosed).where(diagnoses.c.patient_id == patient)
        first_report = select(func.min(other.c.collected)).where(other.c.patient_id == patient, other.c.collected > "")
        start = func.coalesce(registry.scalar_subquery(), first_report.scalar_subquery(), type_=Text)
        return self._dialect.most_days_between(start, reports.c.collected)


def _possible_finding(task: Task) -> ColumnElement[Any]:
    """For a report: the code that it found, or null. Where that is in doubt, a value unlike any other report's."""
    nothing = task.nothing_found or ""
    in_doubt = (answers.c.hold != "") | answers.c.coded_as.not_in(["", nothing, answers.c.likely])
    code = case((in_doubt, cast(answers.c.report, Text)), (answers.c.likely != nothing, answers.c.likely))
    return select(code).where(answers.c.report == reports.c.key, answers.c.task == task.name).scalar_subquery()
