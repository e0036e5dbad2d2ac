"""The models that a workspace keeps. A file is held once, under its hash, however many models use it."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select

from regdesk.domain.errors import UserError
from regdesk.domain.messages import ModelProblem
from regdesk.inference.manifest import MANIFEST_FILE, Manifest
from regdesk.storage import journal
from regdesk.storage.schema import model_files, models

_PART_BYTES = 1 << 22  # SQLite holds no value over a gigabyte.


def listed(db: Connection) -> list[tuple[Row[Any], Manifest]]:
    """Newest first."""
    rows = db.execute(select(*models.c["version", "at", "user", "manifest"]).order_by(models.c.key.desc()))
    return [(row, Manifest.parse(row.manifest)) for row in rows]


def key_of(db: Connection, version: str) -> int | None:
    return db.scalars(select(models.c.key).where(models.c.version == version)).first()


def add(db: Connection, manifest: Manifest, files: Mapping[str, bytes]) -> int:
    held = set(db.scalars(select(model_files.c.hash)))
    for digest, content in {manifest.hashes[name]: files[name] for name in manifest.files}.items():
        for start in () if digest in held else range(0, len(content), _PART_BYTES):
            part = {"hash": digest, "start": start, "content": content[start : start + _PART_BYTES]}
            db.execute(insert(model_files), part)
    row = {**journal.stamp(), "version": manifest.version, "manifest": files[MANIFEST_FILE], "findings": {}}
    return int(db.execute(insert(models).returning(models.c.key), row).scalar_one())


def files_of(db: Connection, version: str) -> dict[str, bytes]:
    written = db.scalar(select(models.c.manifest).where(models.c.version == version))
    if written is None:
        raise UserError(ModelProblem.MODEL_GONE())
    manifest, parts = Manifest.parse(written), select(model_files.c.content).order_by(model_files.c.start)
    return {MANIFEST_FILE: written} | {
        name: b"".join(db.scalars(parts.where(model_files.c.hash == manifest.hashes[name]))) for name in manifest.files
    }


def remove(db: Connection, version: str) -> None:
    db.execute(delete(models).where(models.c.version == version))
    needed = {manifest.hashes[name] for _, manifest in listed(db) for name in manifest.files}
    db.execute(delete(model_files).where(model_files.c.hash.not_in(needed)))
