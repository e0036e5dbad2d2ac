"""The history of imports: how many reports each one read, and what it rejected."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import delete, func, select, update

from regdesk.domain.import_record import ImportRecord, ImportState
from regdesk.domain.messages import FileProblem
from regdesk.domain.report import Reject
from regdesk.storage.message_json import decode_all, encode
from regdesk.storage.repositories.base import Repository, key_batches, user_and_time
from regdesk.storage.repositories.reports.lists import ReportLists
from regdesk.storage.schema import imported_files, imports, rejects, repeated_versions, reports, versions

_ERASED = "(erased)"  # Stands for the name of a file, which may be an erased patient's.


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
        rows = [
            (
                key,
                _ERASED if each.reason.code is FileProblem.ERASED_BEFORE else each.file,
                each.place,
                encode(each.reason),
            )
            for each in all_rejects[saved:]
        ]
        self._dialect.insert_rows(self._db, rejects, ("import_key", "file", "place", "reason"), rows)
        values = {"duplicate": duplicates, "rejected": saved + len(rows), "state": state}
        self._db.execute(update(imports).where(imports.c.key == key).values(values))

    def count_erased(self, report_keys: Iterable[int]) -> None:
        """Counts the versions of these reports, which are about to be deleted, as erased in their imports."""
        query = select(versions.c.import_key, func.count()).group_by(versions.c.import_key)
        for batch in key_batches(report_keys):
            for key, count in self._tuples(query.where(versions.c.report.in_(batch))):
                self._db.execute(update(imports).where(imports.c.key == key).values(erased=imports.c.erased + count))

    def add_files(self, key: int, digests: Iterable[str]) -> None:
        """Notes that an import has read the files with these digests."""
        self._dialect.insert_rows(
            self._db, imported_files, ("digest", "import_key"), [(each, key) for each in set(digests)]
        )

    def has_read(self, digest: str) -> bool:
        return bool(self._count(select(imported_files).where(imported_files.c.digest == digest)))

    def add_repeats(self, key: int, version_keys: Iterable[int]) -> None:
        """Notes that an import has brought these stored versions again."""
        runs = (list(run) for _, run in groupby(enumerate(sorted(set(version_keys))), lambda pair: pair[1] - pair[0]))
        ranges = {run[0][1]: run[-1][1] for run in runs}
        known = select(*repeated_versions.c["first", "last"]).where(repeated_versions.c.import_key == key)
        for first, last in self._tuples(known.where(repeated_versions.c.first.in_(ranges))) if ranges else ():
            ranges[first] = max(ranges[first], last)
        rows = [(key, first, last) for first, last in ranges.items()]
        self._dialect.insert_rows(self._db, repeated_versions, ("import_key", "first", "last"), rows, replace=True)

    def repeated_by_others(self, key: int) -> dict[int, int]:
        """By the key of each of an import's versions that others have brought too, the first of those imports."""
        ranges = repeated_versions.c
        query = select(versions.c.key, func.min(ranges.import_key)).group_by(versions.c.key)
        query = query.join_from(repeated_versions, versions, versions.c.key.between(ranges.first, ranges.last))
        return dict(self._tuples(query.where(versions.c.import_key == key, ranges.import_key != key)))

    def mark_undone(self, key: int, handed_over: Mapping[int, int]) -> None:
        """`handed_over` is `repeated_by_others`. Those imports now count as having stored these versions."""
        earliest = versions.alias()
        first_key = select(func.min(earliest.c.key)).where(earliest.c.report == versions.c.report).scalar_subquery()
        for other in set(handed_over.values()):
            for batch in key_batches(version for version, each in handed_over.items() if each == other):
                self._db.execute(update(versions).where(versions.c.key.in_(batch)).values(import_key=other))
                theirs = reports.c.key == versions.c.report, reports.c.version == versions.c.key
                self._db.execute(update(reports).where(*theirs, versions.c.key.in_(batch)).values(import_key=other))
                new = self._count(select(versions.c.key).where(versions.c.key.in_(batch), versions.c.key == first_key))
                self.count_stored(other, new, len(batch) - new)
                fewer = imports.c.duplicate - len(batch)
                self._db.execute(update(imports).where(imports.c.key == other).values(duplicate=fewer))
        undone = {"state": ImportState.UNDONE, "erased": imports.c.new + imports.c.amended}
        self._db.execute(update(imports).where(imports.c.key == key).values(undone))
        for table in (imported_files, repeated_versions):
            self._db.execute(delete(table).where(table.c.import_key == key))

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
            self._db.execute(update(rejects).where(rejects.c.file == name).values(file=_ERASED))
