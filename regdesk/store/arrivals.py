"""Stores new reports and new versions of known ones."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from regdesk.domain.report import Report
from regdesk.domain.result import Result
from regdesk.domain.tally import MemoryLedger
from regdesk.store import results, sqlite
from regdesk.store.schema import embeddings, reports, versions
from regdesk.store.workspace import Workspace

_DETAILS = ("extra", "file", "place", "problem", "note", "named_by_file")
_VERSIONS = (
    select(versions.c.digest)
    .join(reports, reports.c.key == versions.c.report)
    .where(reports.c.identity == bindparam("identity"))
)
_UNDER_ACCESSION = (reports.c.report_id == bindparam("accession"), reports.c.lab == bindparam("at"))
_PATIENTS = select(reports.c.patient_id).where(*_UNDER_ACCESSION, reports.c.patient_id > "").limit(2)


class StoredLedger(MemoryLedger):
    """The workspace's reports, and those of this import that are still on their way into it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        with workspace.reading() as db:
            self._anything_stored = db.scalar(select(reports.c.key).limit(1)) is not None

    def versions(self, identity: bytes) -> Collection[bytes]:
        return [*self._stored(_VERSIONS, identity=identity), *super().versions(identity)]

    def first_patient(self, lab: str, accession: str) -> str:
        stored = self._stored(_PATIENTS, accession=accession, at=lab)
        return str(stored[0]) if stored else super().first_patient(lab, accession)

    def _stored(self, query: Any, **values: object) -> Sequence[Any]:
        if not self._anything_stored:
            return ()
        with self._workspace.reading() as db:
            return db.scalars(query, values).all()


def find(db: Connection, report: Report) -> Result | None:
    key = db.scalar(select(reports.c.key).where(reports.c.identity == report.identity))
    return results.load(db, [key])[0] if key else None


def store(db: Connection, arrived: Sequence[Result], import_key: int, entry: int) -> list[Result]:
    """A result with a key is a new version of that report; none may come twice. Gives them all back with keys."""
    if new := [_report_row(each) | {"version": 0, "changed": entry} for each in arrived if not each.key]:
        keys = iter(db.scalars(insert(reports).returning(reports.c.key, sort_by_parameter_order=True), new))
        arrived = [each if each.key else replace(each, key=next(keys)) for each in arrived]
    before = db.scalar(select(func.max(versions.c.key))) or 0
    db.execute(insert(versions), [_version_row(each) | {"import_key": import_key} for each in arrived])
    added = select(*versions.c["key", "ids", "text"]).where(versions.c.key > before)
    db.execute(insert(sqlite.search).from_select(["rowid", "ids", "text"], added))
    latest = select(func.max(versions.c.key)).where(versions.c.report == reports.c.key).scalar_subquery()
    db.execute(
        update(reports).where(reports.c.key == bindparam("report")).values(version=latest),
        [{"report": each.key, "collected": each.report.collected, "versions": each.versions} for each in arrived],
    )
    db.execute(delete(embeddings).where(embeddings.c.report.in_([each.key for each in arrived if each.versions > 1])))
    results.save(db, arrived, entry)
    return list(arrived)


def cache_embeddings(db: Connection, vectors: Sequence[tuple[int, Mapping[str, Any]]]) -> None:
    """Takes each report's key with its embeddings, by the encoder's hash."""
    rows = [
        {"report": key, "encoder": encoder_name(encoder), "vector": vector.astype("<f2").tobytes()}
        for key, by_encoder in vectors
        for encoder, vector in by_encoder.items()
    ]
    if rows:
        db.execute(sqlite.upsert(embeddings), rows)


def encoder_name(encoder_hash: str) -> str:
    return encoder_hash[:16]


def flag_shared_accession(db: Connection, report: Report, entry: int) -> None:
    """Sets or clears the flag on every report under this one's accession, at its lab."""
    where = {"accession": report.report_id, "at": report.lab}
    shared = bool(report.accession) and len(db.scalars(_PATIENTS, where).all()) > 1
    outdated = update(reports).where(*_UNDER_ACCESSION, reports.c.shared_accession != shared)
    db.execute(outdated.values(shared_accession=shared, changed=entry), where)


def _report_row(result: Result) -> dict[str, Any]:
    row = {name: getattr(result.report, name) for name in ("identity", "report_id", "patient_id", "lab", "collected")}
    return row | {"versions": 1, "shared_accession": False}


def _version_row(result: Result) -> dict[str, Any]:
    report = result.report
    details = {name: value for name in _DETAILS if (value := getattr(report, name))}
    ids = f"{report.report_id} {report.patient_id}"
    return {"report": result.key, "digest": report.version, "details": details, "ids": ids, "text": report.text}
