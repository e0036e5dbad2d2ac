"""Stores new reports and new versions of known ones."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, update

from regdesk.domain.report import Report
from regdesk.domain.result import Result
from regdesk.storage import results, search
from regdesk.storage.message_json import as_dict
from regdesk.storage.schema import embeddings, reports, versions
from regdesk.storage.sqlite import database

_IDS = ("identity", "report_id", "patient_id", "lab", "collected")
_DETAILS = ("extra", "file", "place", "problem", "note", "named_by_file")
_UNDER_ACCESSION = (reports.c.report_id == bindparam("accession"), reports.c.lab == bindparam("at"))
_PATIENTS = select(reports.c.patient_id).where(*_UNDER_ACCESSION, reports.c.patient_id > "").limit(2)


def find(db: Connection, report: Report) -> Result | None:
    key = db.scalar(select(reports.c.key).where(reports.c.identity == report.identity))
    return results.load(db, [key])[0] if key else None


def store(db: Connection, arrived: Sequence[Result], import_key: int, entry: int) -> list[Result]:
    """A result with a key is a new version of that report; none may come twice. Gives them all back with keys."""
    keys, first_version = count(database.next_key(db, reports)), database.next_key(db, versions)
    stored = [each if each.key else replace(each, key=next(keys)) for each in arrived]
    numbered = list(enumerate(stored, first_version))
    new = [
        (each.key, *(getattr(each.report, name) for name in _IDS), 0, 1, version, entry)
        for version, each in numbered
        if each.versions == 1
    ]
    database.put(db, reports, ("key", *_IDS, "shared_accession", "versions", "version", "changed"), new)
    rows = [(version, each.key, import_key, *_version_row(each.report)) for version, each in numbered]
    database.put(db, versions, ("key", "report", "import_key", "digest", "details", "ids", "text"), rows)
    if amended := [
        {"report": each.key, "collected": each.report.collected, "versions": each.versions, "version": version}
        for version, each in numbered
        if each.versions > 1
    ]:
        db.execute(update(reports).where(reports.c.key == bindparam("report")), amended)
        db.execute(delete(embeddings).where(embeddings.c.report.in_([each["report"] for each in amended])))
    results.save(db, stored, entry)
    search.add(db, first_version)
    return stored


def cache_embeddings(db: Connection, vectors: Sequence[tuple[int, Mapping[str, Any]]]) -> None:
    """Takes each report's key with its embeddings, by the encoder's hash."""
    rows = [
        (key, encoder_name(encoder), vector.astype("<f2").tobytes())
        for key, by_encoder in vectors
        for encoder, vector in by_encoder.items()
    ]
    database.put(db, embeddings, ("report", "encoder", "vector"), rows, replacing=True)


def encoder_name(encoder_hash: str) -> str:
    return encoder_hash[:16]


def flag_shared_accession(db: Connection, report: Report, entry: int) -> None:
    """Sets or clears the flag on every report under this one's accession, at its lab."""
    where = {"accession": report.report_id, "at": report.lab}
    shared = bool(report.accession) and len(db.scalars(_PATIENTS, where).all()) > 1
    outdated = update(reports).where(*_UNDER_ACCESSION, reports.c.shared_accession != shared)
    db.execute(outdated.values(shared_accession=shared, changed=entry), where)


def _version_row(report: Report) -> tuple[bytes, str, str, str]:
    details = {name: value for name in _DETAILS if (value := getattr(report, name))}
    return report.version, json.dumps(details, default=as_dict), f"{report.report_id} {report.patient_id}", report.text
