"""The record of people's decisions and notes. Nothing in it is overwritten: an undone decision is marked as such."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ScalarSelect, delete, func, select, true, update

from regdesk.domain.messages import Message
from regdesk.domain.report import Report
from regdesk.domain.result import Decision, Result
from regdesk.storage.message_json import decode, encode
from regdesk.storage.repositories.answers.rows import DECISION_COLUMNS
from regdesk.storage.repositories.answers.staged import Stage
from regdesk.storage.repositories.base import Repository, key_batches, user_and_time
from regdesk.storage.repositories.embeddings import embedding_of_report
from regdesk.storage.repositories.reports.rows import decode_facts, report_from_row
from regdesk.storage.schema import (
    answers,
    audits,
    decisions,
    embeddings,
    imports,
    notes,
    reports,
    staged_predictions,
    version_facts,
    versions,
)


@dataclass(frozen=True)
class RecordedDecision:
    """A decision, with what undoing it needs."""

    key: int
    report: int
    task: str
    code: str
    amended_since: bool
    earlier_hold: Message | None
    earlier_decision: Decision | None


@dataclass(frozen=True)
class StandingDecision:
    report: int
    version: int  # The key of the version that the person read.
    task: str
    decision: Decision


class DecisionRepository(Repository):
    def add(self, result: Result, task: str, code: str, shown: str, action: int, decider: str = "") -> Decision:
        """Records a decision on a report's current version. The caller puts it into the answer, and saves that.

        `shown` is the suggestion that the person saw. `action` is the log entry, which decisions made together share.
        `decider` names the person, if it is not this process's user.
        """
        before, row = result.answers[task], user_and_time()
        row |= {"user": decider or row["user"], "report": result.key, "task": task, "code": code, "action": action}
        row |= {"suggested": shown, "model": result.model, "undone": False, "earlier_hold": encode(before.hold)}
        row |= {"earlier_decision": before.decision.key if before.decision else None}
        row |= {"version": self._db.scalar(select(reports.c.version).where(reports.c.key == result.key))}
        return Decision(code, row["user"], row["at"], self._insert(decisions, row), shown)

    def of_action(self, action: int) -> list[RecordedDecision]:
        """The decisions that were made together under this log entry. There are none if their report was erased."""
        query = select(decisions, (decisions.c.version != reports.c.version).label("amended")).join(reports)
        found = []
        for row in self._db.execute(query.where(decisions.c.action == action).order_by(decisions.c.key)).all():
            earlier = self._db.execute(select(*DECISION_COLUMNS).where(decisions.c.key == row.earlier_decision)).first()
            before = decode(row.earlier_hold), Decision(*earlier) if earlier else None
            found.append(RecordedDecision(row.key, row.report, row.task, row.code, row.amended, *before))
        return found

    def standing(self, report_keys: Iterable[int]) -> list[StandingDecision]:
        """Every decision on these reports that was not undone, the oldest first."""
        query = select(*decisions.c["report", "version", "task"], *DECISION_COLUMNS).where(~decisions.c.undone)
        found = [
            StandingDecision(report, version, task, Decision(*rest))
            for batch in key_batches(report_keys)
            for report, version, task, *rest in self._db.execute(query.where(decisions.c.report.in_(batch)))
        ]
        return sorted(found, key=lambda each: each.decision.key)

    def delete_on_versions(self, report: int, version_keys: Collection[int]) -> None:
        """Deletes the decisions and audits of versions that are taken out of a report."""
        for table in (decisions, audits):
            self._db.execute(delete(table).where(table.c.report == report, table.c.version.in_(version_keys)))

    def notes(self, report_keys: Iterable[int]) -> list[tuple[int, str, datetime, str]]:
        """For each note on these reports: the report's key, who wrote it, when, and its text."""
        query = select(*notes.c["report", "user", "at", "text"]).order_by(notes.c.key)
        batches = (self._db.execute(query.where(notes.c.report.in_(batch))) for batch in key_batches(report_keys))
        return [row._tuple() for rows in batches for row in rows]

    def mark_undone(self, action: int) -> None:
        self._db.execute(update(decisions).where(decisions.c.action == action).values(undone=True))

    def add_note(self, report: int, text: str, entry: int) -> None:
        """Adds a note to a report, which then counts as changed by log entry `entry`."""
        self._insert(notes, {**user_and_time(), "report": report, "text": text})
        self._db.execute(update(reports).where(reports.c.key == report).values(changed=entry))

    def with_reports(
        self, task: str, encoder_hash: str, decided_since: datetime | None, as_of: datetime | None
    ) -> Iterator[tuple[Report, str, bytes]]:
        """Every report, oldest first, with the code decided for `task` and its embedding. Either may be empty.

        `decided_since` keeps only the reports that were decided from then on. `as_of` leaves out the reports and
        decisions that came after it.
        """
        in_time = decisions.c.at <= as_of if as_of else true()
        query = (
            select(versions.c.text, *reports.c["report_id", "lab"], versions.c.details, version_facts.c.facts)
            .add_columns(decisions.c.code, embeddings.c.vector)
            .join_from(reports, versions, versions.c.key == reports.c.version)
            .join(version_facts, version_facts.c.version == reports.c.version)
            .outerjoin(decisions, (decisions.c.key == func.coalesce(*_valid_decisions(task))) & in_time)
            .outerjoin(embeddings, embedding_of_report(encoder_hash))
            .order_by(reports.c.key)
        )
        if as_of:
            query = query.where(versions.c.import_key.in_(select(imports.c.key).where(imports.c.at <= as_of)))
        if decided_since:
            query = query.where(decisions.c.at >= decided_since)
        with self._db.execute(query) as rows:
            for text, report_id, lab, details, facts, code, vector in rows:
                yield report_from_row(text, report_id, lab, details, decode_facts(facts)), code or "", vector or b""


def _valid_decisions(task: str) -> tuple[ScalarSelect[int], ScalarSelect[int]]:
    """A report's decision, if no amendment has put it in doubt: in its answers, and in those of retired tasks."""
    staged = staged_predictions.c
    current = select(answers.c.decision).where(answers.c.report == reports.c.key, answers.c.task == task)
    retired = select(staged.decision).where(staged.report == reports.c.key, staged.task == task)
    retired = retired.where(staged.stage == Stage.RETIRED, staged.hold == "", staged.versions == reports.c.versions)
    return current.where(answers.c.hold == "").scalar_subquery(), retired.scalar_subquery()
