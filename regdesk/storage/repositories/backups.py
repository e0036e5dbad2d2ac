"""The list of backups that were made, so that erasing a patient can name the ones that still hold them."""

from datetime import datetime
from pathlib import Path

from sqlalchemy import false, select

from regdesk.storage.repositories.base import Repository, user_and_time
from regdesk.storage.repositories.reports.current import ReportRepository
from regdesk.storage.schema import backups


class BackupRepository(Repository):
    def add(self, path: Path) -> None:
        """Notes that the file at `path` holds all that the workspace holds now."""
        last_report = self._use(ReportRepository).last_key()
        self._insert(backups, {"at": user_and_time()["at"], "path": str(path.resolve()), "last_report": last_report})

    def made_since(self, report: int | None, at: datetime | None) -> list[tuple[datetime, Path]]:
        """The time and path of each backup that was made after that report was stored, or after that time."""
        after_report = backups.c.last_report >= report if report else false()
        after_time = backups.c.at >= at if at else false()
        query = select(*backups.c["at", "path"]).where(after_report | after_time).order_by(backups.c.key)
        return [(made, Path(path)) for made, path in self._db.execute(query)]
