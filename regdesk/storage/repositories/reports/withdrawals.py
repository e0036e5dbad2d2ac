"""Exported reports that no longer stand, until an export of changes has listed them."""

from collections.abc import Mapping, Sequence

from sqlalchemy import delete, select, update

from regdesk.domain.report import Report
from regdesk.domain.withdrawal import Withdrawal, WithdrawalCause
from regdesk.storage.repositories.base import Repository, key_batches, user_and_time
from regdesk.storage.repositories.settings import SettingsRepository
from regdesk.storage.schema import withdrawals

_IDS = ("report_id", "patient_id", "lab")


class WithdrawalRepository(Repository):
    def add(self, by_key: Mapping[int, Report], cause: WithdrawalCause, entry: int) -> None:
        """Notes those of these reports that an export has held. Each is as it was before log entry `entry`."""
        exported, at = self._use(SettingsRepository).last_exported_report() if by_key else 0, user_and_time()["at"]
        rows = [
            {"report": key, "cause": cause.value, "entry": entry, "at": at}
            | {name: getattr(report, name) for name in _IDS}
            for key, report in by_key.items()
            if key <= exported
        ]
        if rows:
            self._db.execute(withdrawals.insert(), rows)

    def pending(self) -> list[Withdrawal]:
        """Oldest first."""
        query = select(*withdrawals.c["report", "cause", "at", *_IDS]).order_by(withdrawals.c.key)
        return [Withdrawal(key, WithdrawalCause(cause), *rest) for key, cause, *rest in self._db.execute(query)]

    def clear(self, through_entry: int) -> None:
        self._db.execute(delete(withdrawals).where(withdrawals.c.entry <= through_entry))

    def erase_ids(self, report_keys: Sequence[int], patient_ids: Sequence[str]) -> None:
        """Leaves only the entry's number, for these reports and for any that these patient ids had."""
        blank = update(withdrawals).values(dict.fromkeys(_IDS, ""))
        self._db.execute(blank.where(withdrawals.c.patient_id.in_(patient_ids)))
        for batch in key_batches(report_keys):
            self._db.execute(blank.where(withdrawals.c.report.in_(batch)))
