"""Finds the reports that a `Filter` asks for, and what there is to filter by.

Every filter but a search, a reason and the changes is answered from one index alone, without reading a table.
"""

from collections import Counter
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, func, select

from regdesk.domain.filter import Filter
from regdesk.domain.messages import Reason
from regdesk.domain.result import Status
from regdesk.storage.repositories.answers.summaries import code_in_summary
from regdesk.storage.repositories.base import Repository
from regdesk.storage.repositories.settings import SettingsRepository
from regdesk.storage.schema import ANSWER_WAITS, REPORT_WAITS, answers, is_amended, reports, versions

_amended = reports.alias("amended")
_SUPERSEDED = (
    select(*versions.c["key", "report", "import_key"])
    .where(versions.c.report.in_(select(_amended.c.key).where(is_amended(_amended))))
    .where(versions.c.key.not_in(select(_amended.c.version).where(is_amended(_amended))))
    .subquery()
)


class ReportLists(Repository):
    def count(self, wanted: Filter) -> int:
        if wanted.search.strip() and wanted == Filter(wanted.search):  # The search index can count these by itself.
            search = self._dialect.search
            current = self._dialect.unindexed(search.version).not_in(select(_SUPERSEDED.c.key))
            return self._count(select(search.version).where(search.matches(wanted.search), current))
        return self._count(self._matching(wanted))

    def page(self, wanted: Filter, after: int | None, size: int) -> list[tuple[int, int]]:
        """Up to `size` reports, each as its key and its position. The last position is the next page's `after`.

        The review queue has the most urgent first, and every other list the latest to arrive.
        """
        in_queue = wanted.status is Status.REVIEW
        arrival = self._dialect.search.version if wanted.search.strip() else reports.c.version
        position = reports.c.queue_place if in_queue else arrival
        query = self._matching(wanted).add_columns(position.label("position"))
        if after is not None:
            query = query.where(position > after if in_queue else position < after)
        return self._tuples(query.order_by(position if in_queue else position.desc()).limit(size))

    def keys(self, wanted: Filter) -> list[int]:
        """In the order that the reports were first stored."""
        return sorted(self._dialect.integers(self._db, self._matching(wanted)))

    def queue(self, wanted: Filter) -> list[int]:
        """The keys of those that wait for review, the most urgent first."""
        return list(self._db.scalars(self._matching(wanted).where(REPORT_WAITS).order_by(reports.c.queue_place)))

    def patients(self, wanted: Filter) -> dict[int, int | None]:
        """By each report's key, its patient's."""
        return dict(sorted(self._tuples(self._matching(wanted).add_columns(reports.c.patient))))

    def models(self, wanted: Filter) -> list[str]:
        """The versions of the models that coded these reports."""
        query = select(answers.c.model).where(answers.c.report.in_(self._matching(wanted))).distinct()
        return list(self._db.scalars(query))

    def labs(self) -> list[str]:
        return self._distinct(reports.c.lab)

    def waiting_reasons(self) -> list[Reason]:
        """The reasons that at least one answer waits for."""
        return [Reason[code.upper()] for code in self._distinct(answers.c.waiting_for, ANSWER_WAITS)]

    def waiting_by_import(self) -> Counter[int]:
        """For each import's key: how many reports that it brought or amended wait for review."""
        current = select(reports.c.import_key, func.count()).where(REPORT_WAITS).group_by(reports.c.import_key)
        amended_since = (
            select(_SUPERSEDED.c.import_key, func.count(reports.c.key.distinct()))
            .join_from(_SUPERSEDED, reports, reports.c.key == _SUPERSEDED.c.report)
            .where(self._dialect.unindexed(reports.c.queue_place).is_not(None))
            .where(reports.c.import_key != _SUPERSEDED.c.import_key)
            .group_by(_SUPERSEDED.c.import_key)
        )
        return Counter(dict(self._tuples(current))) + Counter(dict(self._tuples(amended_since)))

    def _matching(self, wanted: Filter) -> Select[Any]:
        """A query for the keys of the reports that pass the filter."""
        settings, unindexed = self._use(SettingsRepository), self._dialect.unindexed
        key, collected = reports.c.key, reports.c.collected
        tasks = [task.name for task in settings.tasks()] if wanted.codes else []
        conditions = [code_in_summary(self._dialect, tasks, task, code) for task, code in wanted.codes.items()]
        if wanted.status is Status.REVIEW or wanted.reason:
            conditions.append(REPORT_WAITS)
        if wanted.status is Status.AUTO:
            conditions += [~REPORT_WAITS, ~reports.c.confirmed, ~reports.c.corrected]
        elif wanted.status in (Status.CONFIRMED, Status.CORRECTED):
            conditions.append(reports.c[wanted.status.value])
        if wanted.reason:
            waiting = select(answers.c.report).where(ANSWER_WAITS, answers.c.waiting_for == wanted.reason.key)
            conditions.append(unindexed(key).in_(waiting))
        if wanted.lab:
            conditions.append(unindexed(reports.c.lab) == wanted.lab)
        if wanted.since:  # A partial date counts when the day could fall in the range.
            conditions.append((collected >= wanted.since) | collected.in_([wanted.since[:4], wanted.since[:7]]))
        if wanted.until:
            conditions.append(collected.between("0", wanted.until))
        if wanted.import_key:
            first = select(func.min(versions.c.key)).where(versions.c.import_key == wanted.import_key)
            amended_since = select(_SUPERSEDED.c.report).where(unindexed(_SUPERSEDED.c.import_key) == wanted.import_key)
            conditions.append((reports.c.import_key == wanted.import_key) | unindexed(key).in_(amended_since))
            conditions.append(reports.c.version >= (self._db.scalar(first) or 0))  # Skips all that came before.
        if wanted.changed_only:
            conditions.append(reports.c.changed > settings.exported_through())
        if wanted.search.strip():
            search = self._dialect.search
            conditions += [reports.c.version == search.version, search.matches(wanted.search)]
        return select(key).where(*conditions)

    def _distinct(self, column: ColumnElement[str], *conditions: ColumnElement[bool]) -> list[str]:
        """The values that are not empty, in order. It hops along the index, where DISTINCT would read it all."""
        following = select(func.min(column)).where(*conditions, column > bindparam("after"))
        values = [""]
        while value := self._db.scalar(following, {"after": values[-1]}):
            values.append(value)
        return values[1:]
