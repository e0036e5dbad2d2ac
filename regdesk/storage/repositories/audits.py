"""Audit samples, and the counts from which accuracy and the effect of a threshold are estimated."""

from typing import NamedTuple

from sqlalchemy import and_, func, select

from regdesk.domain.messages import Reason
from regdesk.domain.result import Result
from regdesk.domain.task import Task
from regdesk.storage.repositories.answers.rows import lowest_confidence
from regdesk.storage.repositories.base import Repository
from regdesk.storage.repositories.settings import SettingsRepository
from regdesk.storage.schema import ANSWER_WAITS, answers, audits, decisions, reports

_MAX_DECISIONS = 5000  # How many of the latest decisions speak for the deferred answers.


class AuditedAnswer(NamedTuple):
    suggested: str
    confidence: float
    decided: str
    collected: str
    lab: str


class AnswerGroup(NamedTuple):
    """Answers to one task that every threshold on offer treats alike."""

    suggested: str
    confidence: float  # The least that any of them has, to the nearest threshold. 0 if no threshold lets them through.
    deferred: bool  # Whether the model sends them to review, under the threshold in force.
    follows_threshold: bool  # Whether another threshold would move them, since no hold or decision outranks it.
    size: int


class ReviewedGroup(NamedTuple):
    """As `AnswerGroup`, for deferred answers that a person has decided."""

    suggested: str
    confidence: float
    size: int
    right: int


class AuditRepository(Repository):
    """All of it is about the latest model, and those that answer a task exactly as it does."""

    def auto_coded_reports(self) -> list[int]:
        """The keys of the reports that have at least one auto-coded answer."""
        settings = self._use(SettingsRepository)
        tasks, model = [task.name for task in settings.tasks()], settings.latest_model()
        query = select(answers.c.report).where(answers.c.task.in_(tasks), answers.c.model == model)
        return list(
            set(self._dialect.integers(self._db, query.where(~answers.c.deferred, answers.c.follows_threshold)))
        )

    def add(self, result: Result, task: str, entry: int) -> None:
        """Records what the model had said of an answer when log entry `entry` drew it."""
        prediction = result.answers[task].prediction
        version = self._db.scalar(select(reports.c.version).where(reports.c.key == result.key))
        row = {"report": result.key, "task": task, "version": version, "drawn": entry, "model": result.model}
        row |= {"suggested": prediction.suggested, "confidence": prediction.confidence}
        self._db.execute(self._dialect.upsert(audits), row)

    def checked(self, task: Task) -> list[AuditedAnswer]:
        """The drawn answers that were checked, each with the first decision on the very version that was drawn.

        Only that one was blind: counting second thoughts would favor the model, whose answer shows by then.
        """
        settings, unindexed = self._use(SettingsRepository), self._dialect.unindexed
        same_version = and_(*(decisions.c[name] == unindexed(audits.c[name]) for name in ("report", "task", "version")))
        query = (
            select(decisions.c.key, *audits.c["report", "suggested", "confidence"], decisions.c.code)
            .add_columns(*reports.c["collected", "lab"])
            .join_from(audits, decisions, same_version & ~decisions.c.undone)
            .join(reports, reports.c.key == audits.c.report)
            .where(audits.c.task == task.name, audits.c.model.in_(settings.equivalent_models(task)))
            .where(audits.c.drawn > settings.audits_valid_after(task))
        )
        latest_first = sorted(self._tuples(query), reverse=True)
        return list({report: AuditedAnswer(*columns) for _, report, *columns in latest_first}.values())

    def count_unchecked(self, task: Task) -> int:
        """How many drawn answers still wait for an auditor."""
        drawn_by = select(audits.c.model).where(audits.c.report == answers.c.report, audits.c.task == answers.c.task)
        query = select(answers.c.report).where(ANSWER_WAITS, answers.c.waiting_for == Reason.AUDIT_SAMPLE.key)
        query = query.where(drawn_by.scalar_subquery().in_(self._use(SettingsRepository).equivalent_models(task)))
        return self._count(query.where(self._dialect.unindexed(answers.c.task) == task.name))

    def answer_groups(self, task: Task) -> list[AnswerGroup]:
        model = self._use(SettingsRepository).latest_model()
        columns = answers.c["confidence_band", "deferred", "follows_threshold", "suggested"]  # In the index's order.
        query = select(*columns, func.count()).where(answers.c.task == task.name, answers.c.model == model)
        return [
            AnswerGroup(suggested, lowest_confidence(band), bool(deferred), bool(follows), size)
            for band, deferred, follows, suggested, size in self._tuples(query.group_by(*columns))
        ]

    def reviewed_groups(self, task: Task) -> list[ReviewedGroup]:
        settings = self._use(SettingsRepository)
        # Decisions from before this model are no test of it: it may have learned from them.
        fair = decisions.c.task == task.name, decisions.c.model.in_(settings.equivalent_models(task))
        latest = select(decisions).where(*fair).order_by(decisions.c.key.desc()).limit(_MAX_DECISIONS).subquery()
        columns = answers.c["confidence_band", "suggested"]
        query = (
            select(*columns, func.count(), func.count().filter(latest.c.code == answers.c.suggested))
            .join_from(latest, answers, (answers.c.report == latest.c.report) & (answers.c.decision == latest.c.key))
            .where(self._dialect.unindexed(answers.c.task) == task.name, answers.c.model == settings.latest_model())
            .where(answers.c.deferred, answers.c.hold == "")
            .group_by(*columns)
        )
        return [
            ReviewedGroup(suggested, lowest_confidence(band), size, right)
            for band, suggested, size, right in self._tuples(query)
        ]
