"""The append-only log of what was done in the workspace, by whom and when."""

from collections.abc import Iterator, Sequence

from sqlalchemy import func, select

from regdesk.domain.log import LogEntry
from regdesk.domain.messages import Message
from regdesk.storage.message_json import decode_all, encode_all
from regdesk.storage.repositories.base import Repository, user_and_time
from regdesk.storage.schema import log, reports


class EventLog(Repository):
    def record(
        self,
        event: str,
        summary: str = "",
        report: int | None = None,
        model: str = "",
        messages: Sequence[Message] = (),
    ) -> int:
        """Adds an entry and returns its key. It outlives erasure, so it must hold no ids, file names or text."""
        entry = {"event": event, "detail": summary, "report": report, "model": model, "messages": encode_all(messages)}
        return self._insert(log, entry | user_and_time())

    def last_key(self) -> int:
        return int(self._db.scalar(select(func.max(log.c.key))) or 0)

    def count(self) -> int:
        return self._count(select(log.c.key))

    def entries(self, report: int | None = None, limit: int | None = None) -> Iterator[LogEntry]:
        """All entries, or those about one report, newest first."""
        columns = (*log.c["key", "at", "user", "event", "detail", "messages", "model", "report"],)
        query = select(*columns, *reports.c["report_id", "patient_id"])
        query = query.outerjoin_from(log, reports, reports.c.key == log.c.report)
        if report:
            query = query.where(log.c.report == report)
        for key, at, user, event, summary, messages, *rest in self._db.execute(
            query.order_by(log.c.key.desc()).limit(limit)
        ):
            yield LogEntry(key, at, user, event, summary, decode_all(messages), *rest)
