"""Every version of every report, as an import compares them, adds to them and takes them back."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import bindparam, delete, exists, func, insert, literal, select, update

from regdesk.domain.identity.person import PatientRecord
from regdesk.domain.report import Report
from regdesk.domain.versions.history import KnownReport, Version
from regdesk.domain.versions.matching import OTHERS_PER_ACCESSION
from regdesk.storage.repositories.base import Repository, key_batches
from regdesk.storage.repositories.embeddings import EmbeddingRepository
from regdesk.storage.repositories.reports.rows import (
    decode_facts,
    encode_details,
    encode_facts,
    report_from_row,
    searched_ids,
)
from regdesk.storage.schema import completions, is_amended, reports, version_facts, versions

_ID_FIELDS = ("patient_key", "report_id", "patient_id", "lab", "collected")  # Report's, with a column in `reports`.
_VERSION_COLUMNS = ("report", "import_key", "digest", "details", "ids", "text")
_TOKEN_BYTES = 16


class VersionRepository(Repository):
    def digests(self, incoming: Sequence[Report]) -> set[tuple[bytes, bytes]]:
        """`Report.identity` and `Version.digest` of each stored version of the reports that have these identities."""
        query = select(*reports.c["accession_key", "patient_key"], versions.c.digest)
        query = query.join_from(reports, versions, reports.c.key == versions.c.report).where(
            reports.c.accession_key.in_({each.accession_key for each in incoming}),
            self._dialect.unindexed(reports.c.patient_key).in_({each.patient_key for each in incoming}),
        )
        return {(accession + patient, digest) for accession, patient, digest in self._tuples(query)}

    def candidates(self, incoming: Sequence[Report]) -> list[list[KnownReport]]:
        """For each of these, the stored reports that it may be a version of, oldest first."""
        keys = [(each.accession_key, each.patient_key) for each in incoming]
        age = func.row_number().over(partition_by=reports.c.accession_key, order_by=reports.c.key.desc())
        sharing = select(*reports.c["key", "accession_key", "patient_key"], (age <= OTHERS_PER_ACCESSION).label("new"))
        rows = sharing.where(reports.c.accession_key.in_({accession for accession, _ in keys})).subquery()
        query = select(rows).where(rows.c.new | rows.c.patient_key.in_({patient for _, patient in keys}))
        by_accession = defaultdict(list)
        for key, accession, patient, is_recent in sorted(self._tuples(query)):
            by_accession[accession].append((key, patient, is_recent))
        wanted = [
            [key for key, theirs, is_recent in by_accession.get(accession, ()) if is_recent or theirs == patient]
            + [report.stored_key] * bool(report.stored_key)
            for (accession, patient), report in zip(keys, incoming, strict=True)
        ]
        known = self.load({key for each in wanted for key in each})
        return [[known[key] for key in each if key in known] for each in wanted]

    def load(self, keys: Iterable[int]) -> dict[int, KnownReport]:
        """By key, those of these reports that exist."""
        query = (
            select(*reports.c["key", "version", "report_id", "lab"], *versions.c["key", "digest", "details", "text"])
            .add_columns(version_facts.c.facts)
            .join_from(reports, versions, reports.c.key == versions.c.report)
            .join(version_facts)
        )
        found, current = defaultdict(list), {}
        for batch in key_batches(keys):
            rows = self._db.execute(query.where(reports.c.key.in_(batch)).order_by(reports.c.key, versions.c.key))
            for key, current_key, report_id, lab, version_key, digest, details, text, stored in rows:
                facts = decode_facts(stored)
                version = Version(report_from_row(text, report_id, lab, details, facts), digest, facts.own, version_key)
                found[key].append(version)
                if version_key == current_key:
                    current[key] = version
        return {key: KnownReport(key, tuple(each), current[key]) for key, each in found.items()}

    def add_reports(self, new: Sequence[Report], entry: int) -> list[int]:
        """Gives a row to each new report, and returns their keys. Each needs a version and answers next."""
        columns = ("token", "accession_key", *_ID_FIELDS, "shared_accession", "versions", "version", "changed")
        rows = [
            (os.urandom(_TOKEN_BYTES), each.accession_key, *_ids(each).values(), False, 0, 0, entry) for each in new
        ]
        keys = self._dialect.insert_rows(self._db, reports, columns, rows, keys_by="token")
        return [keys[row[0]] for row in rows]

    def add(self, by_report: Mapping[int, Version], import_key: int, superseded: Collection[int] = ()) -> None:
        """Stores one more version of each report. It becomes the current one, unless the report is in `superseded`."""
        rows = [(key, import_key, *_columns(version)) for key, version in by_report.items()]
        keys = self._dialect.insert_rows(self._db, versions, _VERSION_COLUMNS, rows, keys_by="report")
        self._save_facts([replace(version, key=keys[report]) for report, version in by_report.items()])
        self._dialect.search.add(self._db, list(keys.values()))
        theirs = update(reports).where(reports.c.key == versions.c.report)
        current = [key for report, key in keys.items() if report not in superseded]
        made_current = {"version": versions.c.key, "import_key": import_key, "versions": reports.c.versions + 1}
        self._db.execute(theirs.where(versions.c.key.in_(current)).values(made_current))
        if superseded:
            self._db.execute(
                update(reports).where(reports.c.key.in_(superseded)).values(versions=reports.c.versions + 1)
            )

    def set_ids(self, by_report: Mapping[int, Report], entry: int | None = None) -> None:
        """Gives reports the ids and date of their current versions. With a log `entry`, they count as changed."""
        rows = [
            {"report": key, **_ids(report)} | ({"changed": entry} if entry else {}) for key, report in by_report.items()
        ]
        if rows:
            self._db.execute(update(reports).where(reports.c.key == bindparam("report")), rows)

    def restate(self, changed: Sequence[Version]) -> None:
        """Overwrites the dates and the patient's details in stored versions."""
        self._save_facts(changed)

    def complete(self, changed: Sequence[Version], import_key: int) -> None:
        """As `restate`, for details that an import fills in. Undoing that import takes them back."""
        earlier = select(literal(import_key), version_facts).where(
            version_facts.c.version.in_([each.key for each in changed])
        )
        is_noted = exists().where(
            completions.c.import_key == import_key, completions.c.version == version_facts.c.version
        )
        if changed:
            self._db.execute(
                insert(completions).from_select(["import_key", "version", "facts"], earlier.where(~is_noted))
            )
        self._save_facts(changed)

    def completed_by(self, import_key: int) -> list[int]:
        """The keys of the reports whose details an import has filled in."""
        query = select(versions.c.report).join(completions).where(completions.c.import_key == import_key)
        return sorted(set(self._db.scalars(query)))

    def take_back_completions(self, import_key: int, report_keys: Sequence[int]) -> None:
        theirs = completions.c.version.in_(select(versions.c.key).where(versions.c.report.in_(report_keys)))
        earlier = select(*completions.c["version", "facts"]).where(theirs, completions.c.import_key == import_key)
        self._dialect.insert_rows(self._db, version_facts, ("version", "facts"), self._tuples(earlier), replace=True)
        self._db.execute(delete(completions).where(theirs, completions.c.import_key >= import_key))

    def rewrite(self, known: KnownReport) -> None:
        """Leaves a report with just these versions, which it has had under the same keys, and with their texts."""
        imports = dict(self._tuples(select(*versions.c["key", "import_key"]).where(versions.c.report == known.key)))
        self._db.execute(delete(versions).where(versions.c.report == known.key))
        rows = [(each.key, known.key, imports[each.key], *_columns(each)) for each in known.versions]
        self._dialect.insert_rows(self._db, versions, ("key", *_VERSION_COLUMNS), rows)
        self._save_facts(known.versions)
        self._dialect.search.add(self._db, [each.key for each in known.versions])
        # The number of versions may come round again, so a new token keeps an exported queue from passing for current.
        values = {"version": known.current.key, "import_key": imports[known.current.key], "versions": len(rows)}
        values |= {"token": os.urandom(_TOKEN_BYTES), **_ids(known.current.report)}
        self._db.execute(update(reports).where(reports.c.key == known.key).values(values))
        self._use(EmbeddingRepository).delete([known.key])

    def of_import(self, import_key: int) -> dict[int, int]:
        """By the key of each version that an import stored, its report's key."""
        return dict(self._tuples(select(*versions.c["key", "report"]).where(versions.c.import_key == import_key)))

    def identities(self, keys: Iterable[int]) -> dict[int, bytes]:
        """By key, `Report.identity`. A stored report with no ids lacks the file's digest to work that out from."""
        query = select(*reports.c["key", "accession_key", "patient_key"])
        rows = (row for batch in key_batches(keys) for row in self._tuples(query.where(reports.c.key.in_(batch))))
        return {key: accession + patient for key, accession, patient in rows}

    def counts(self, keys: Iterable[int]) -> dict[int, int]:
        """By key, how many versions each of these reports has."""
        query = select(*reports.c["key", "versions"])
        return dict(row for batch in key_batches(keys) for row in self._tuples(query.where(reports.c.key.in_(batch))))

    def with_written_dates(self, import_key: int) -> list[int]:
        """The keys of an import's reports that have a date which the user's word decided how to read."""
        query = select(versions.c.report).join(version_facts).where(versions.c.import_key == import_key)
        query = query.where(self._dialect.contains(version_facts.c.facts, '"written_dates":'))
        return sorted(set(self._db.scalars(query)))

    def forget_patient(self, record: PatientRecord) -> None:
        """Takes an erased patient's details out of the earlier versions of reports that have moved to someone else."""
        query = select(versions.c.key, version_facts.c.facts).join_from(
            reports, versions, reports.c.key == versions.c.report
        )
        query = query.join(version_facts).where(is_amended(reports), versions.c.key != reports.c.version)
        theirs = {(person.ids[0].value if person.ids else "", person.name) for person in record.people}
        named = [
            key
            for key, stored in self._tuples(query)
            if ((facts := decode_facts(stored)).patient_id, facts.name) in theirs
        ]
        owners = set(self._db.scalars(select(versions.c.report).where(versions.c.key.in_(named))))
        for known in self.load(owners).values():
            now = known.current.report
            details = {
                name: getattr(now, name) for name in ("patient_id", "name", "born", "sex", "id_issuer", "other_ids")
            }
            for version in (each for each in known.versions if each.key in named):
                report = replace(version.report, **details, extra={}, written_dates=now.written_dates)
                self._save_facts([replace(version, report=report)])
                self._db.execute(delete(completions).where(completions.c.version == version.key))
                self._db.execute(
                    update(versions)
                    .where(versions.c.key == version.key)
                    .values(details=json.loads(encode_details(report)))
                )

    def _save_facts(self, stored: Sequence[Version]) -> None:
        rows = [(each.key, encode_facts(each)) for each in stored]
        self._dialect.insert_rows(self._db, version_facts, ("version", "facts"), rows, replace=True)


def _ids(report: Report) -> dict[str, Any]:
    return {name: getattr(report, name) for name in _ID_FIELDS}


def _columns(version: Version) -> tuple[bytes, str, str, str]:
    """The columns digest, details, ids and text."""
    report = version.report
    return version.digest, encode_details(report), searched_ids(report.report_id, [report.person]), report.text
