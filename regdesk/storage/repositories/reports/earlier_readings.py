"""The versions of reports that 0.3.0 or an earlier release stored, for an import to find them again."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import select, update

from regdesk.domain.report import Report
from regdesk.domain.versions.history import Version
from regdesk.storage.repositories.base import Repository, key_batches
from regdesk.storage.repositories.reports.rows import decode_facts, report_from_row, searched_ids
from regdesk.storage.schema import reports, version_facts, versions


class EarlierReading(NamedTuple):
    key: int  # The report's.
    identity: bytes
    version: int  # The version's key.
    is_followed_in_import: bool  # Whether the import that stored it also stored a later version.
    is_current: bool
    report: Report  # With no text.


class EarlierReadingRepository(Repository):
    def find(
        self, accession_keys: Collection[bytes], patients: Collection[int], last_version: int
    ) -> list[EarlierReading]:
        """The versions, up to the key `last_version`, of the reports that have any of these keys or patients."""
        query = (
            select(*reports.c["key", "accession_key", "patient_key"], *versions.c["key", "import_key", "details"])
            .add_columns(*reports.c["version", "report_id", "lab"], version_facts.c.facts)
            .join_from(reports, versions, reports.c.key == versions.c.report)
            .join(version_facts)
            .where(reports.c.accession_key.in_(accession_keys) | reports.c.patient.in_(patients))
        )
        rows = sorted(self._db.execute(query).all(), key=lambda row: row[3])
        last_in_import = {(key, import_key): version for key, _, _, version, import_key, *_ in rows}
        return [
            EarlierReading(
                key,
                accession + patient,
                version,
                last_in_import[key, import_key] > version,
                version == current,
                report_from_row("", report_id, lab, details, decode_facts(facts)),
            )
            for key, accession, patient, version, import_key, details, current, report_id, lab, facts in rows
            if version <= last_version
        ]

    def texts(self, version_keys: Sequence[int]) -> dict[int, str]:
        query = select(*versions.c["key", "text"])
        return {
            key: text
            for batch in key_batches(version_keys)
            for key, text in self._db.execute(query.where(versions.c.key.in_(batch)))
        }

    def set_accession(self, key: int, accession_key: bytes, restated: Sequence[Version]) -> None:
        """Lets an import and a search find a report by the ids that its versions have now."""
        self._db.execute(update(reports).where(reports.c.key == key).values(accession_key=accession_key))
        ids = {each.key: searched_ids(each.report.report_id, [each.report.person]) for each in restated}
        self._dialect.search.replace_ids(self._db, ids)
