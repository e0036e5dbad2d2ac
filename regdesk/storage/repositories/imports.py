"""The history of imports: how many reports each one read, and what it rejected."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import select, update

from regdesk.domain.import_record import ImportRecord, ImportState
from regdesk.domain.report import Reject
from regdesk.storage.message_json import decode_all, encode
from regdesk.storage.repositories.base import Repository, user_and_time
from regdesk.storage.repositories.report_lists import ReportLists
from regdesk.storage.schema import imports, rejects, versions


class ImportRepository(Repository):
    def begin(self, files: int) -> int:
        """Adds a running import of so many files, and returns its key."""
        counts = dict.fromkeys(("new", "duplicate", "amended", "rejected", "erased"), 0)
        return self._insert(imports, {**user_and_time(), **counts, "files": files, "state": ImportState.RUNNING})

    def count_stored(self, key: int, new: int, amended: int) -> None:
        """Adds to the numbers of reports that an import has stored."""
        counts = {"new": imports.c.new + new, "amended": imports.c.amended + amended}
        self._db.execute(update(imports).where(imports.c.key == key).values(counts))

    def update(self, key: int, state: ImportState, duplicates: int, all_rejects: Sequence[Reject]) -> None:
        """Brings an import's record up to date. `duplicates` and `all_rejects` cover all that it has read so far."""
        saved = self._db.execute(select(imports.c.rejected).where(imports.c.key == key)).scalar_one()
        rows = [(key, each.file, each.place, encode(each.reason)) for each in all_rejects[saved:]]
        self._dialect.insert_rows(self._db, rejects, ("import_key", "file", "place", "reason"), rows)
        values = {"duplicate": duplicates, "rejected": saved + len(rows), "state": state}
        self._db.execute(update(imports).where(imports.c.key == key).values(values))

    def mark_running_as_stopped(self) -> None:
        """For a caller who knows that no import is running, so that any which says so was killed."""
        running = imports.c.state == ImportState.RUNNING
        self._db.execute(update(imports).where(running).values(state=ImportState.STOPPED))

    def history(self, limit: int, through: int | None = None) -> list[ImportRecord]:
        """The latest imports, newest first. With `through`, it starts at the import that has this key."""
        query = select(imports).where(imports.c.key <= through) if through else select(imports)
        history, waiting = [], self._use(ReportLists).waiting_by_import()
        for row in self._db.execute(query.order_by(imports.c.key.desc()).limit(limit)).all():
            first = select(versions.c.details).where(versions.c.import_key == row.key).order_by(versions.c.key)
            first_file = (self._db.scalar(first.limit(1)) or {}).get("file", "")
            fields: dict[str, Any] = row._asdict() | {"state": ImportState(row.state)}
            history.append(ImportRecord(**fields, first_file=first_file, waiting=waiting[row.key]))
        return history

    def rejects(self, key: int) -> list[Reject]:
        query = select(*rejects.c["file", "place", "reason"]).where(rejects.c.import_key == key).order_by(rejects.c.key)
        return [Reject(file, place, decode_all(reason)[0]) for file, place, reason in self._db.execute(query)]

    def erase_file_names(self, should_erase: Callable[[str], object]) -> None:
        """Blanks the file's name in each reject for which `should_erase` is true of that name."""
        for name in filter(should_erase, self._db.scalars(select(rejects.c.file).distinct()).all()):
            self._db.execute(update(rejects).where(rejects.c.file == name).values(file="(erased)"))
