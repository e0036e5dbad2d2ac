"""The versions of reports that 0.3.0 or an earlier release stored, for an import to find them again."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import select, update

from regdesk.domain.report import Report
from regdesk.storage.repositories.base import Repository
from regdesk.storage.repositories.reports import key_batches, report_from_row
from regdesk.storage.schema import reports, versions


class EarlierReading(NamedTuple):
    key: int  # The report's.
    identity: bytes
    version: int  # The version's key.
    is_followed_in_import: bool  # Whether the import that stored it also stored a later version.
    is_current: bool
    report: Report  # With no text.


class EarlierReadingRepository(Repository):
    def find(
        self, identities: Collection[bytes], patients: Collection[str], accessions: Collection[str], last_version: int
    ) -> list[EarlierReading]:
        """The versions, up to the key `last_version`, of the reports that have any of these."""
        wanted = reports.c.identity.in_(identities) | reports.c.patient_id.in_(patients)
        query = (
            select(*reports.c["key", "identity"], *versions.c["key", "import_key", "details"], reports.c.version)
            .add_columns(*reports.c["report_id", "patient_id", "collected", "lab"])
            .join(versions, reports.c.key == versions.c.report)
            .where(wanted | reports.c.report_id.in_(accessions))
        )
        rows = sorted(self._db.execute(query).all(), key=lambda row: row[2])
        last_in_import = {(key, import_key): version for key, _, version, import_key, *_ in rows}
        return [
            EarlierReading(
                key,
                identity,
                version,
                last_in_import[key, import_key] > version,
                version == current,
                report_from_row("", ids, details),
            )
            for key, identity, version, import_key, details, current, *ids in rows
            if version <= last_version
        ]

    def texts(self, version_keys: Sequence[int]) -> dict[int, str]:
        query = select(*versions.c["key", "text"])
        return {
            key: text
            for batch in key_batches(version_keys)
            for key, text in self._db.execute(query.where(versions.c.key.in_(batch)))
        }

    def give_ids(self, key: int, report: Report, entry: int) -> None:
        """Gives the stored report the identity, ids and date of `report`, as changed by log entry `entry`."""
        earlier_accession = self._db.scalar(select(reports.c.report_id).where(reports.c.key == key))
        ids = {name: getattr(report, name) for name in ("identity", "report_id", "patient_id", "collected")}
        self._db.execute(update(reports).where(reports.c.key == key).values(**ids, changed=entry))
        if report.accession != earlier_accession and report.accession not in report.text:
            # Only a new version puts the accession into the search index, so the stored ones must not match it.
            self._db.execute(update(versions).where(versions.c.report == key).values(digest=b""))
