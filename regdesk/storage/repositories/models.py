"""The models that a workspace keeps. A file is held once, under its hash, however many models use it."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, insert, select, update

from regdesk.storage.repositories.base import Repository, user_and_time
from regdesk.storage.schema import model_files, models

_PART_BYTES = 1 << 22  # Files are stored in parts, since databases hold no value over a gigabyte.


class ModelRecord(NamedTuple):
    version: str
    at: datetime
    user: str
    manifest: bytes  # The manifest file, as it was given.


class ModelRepository(Repository):
    def all(self) -> list[ModelRecord]:
        """Newest first."""
        query = select(*models.c[ModelRecord._fields]).order_by(models.c.key.desc())
        return [ModelRecord(*row) for row in self._db.execute(query)]

    def manifest(self, version: str) -> bytes | None:
        """None if the workspace does not have this model."""
        return self._db.scalars(select(models.c.manifest).where(models.c.version == version)).first()

    def file(self, file_hash: str) -> bytes:
        parts = select(model_files.c.content).where(model_files.c.hash == file_hash).order_by(model_files.c.start)
        return b"".join(self._db.scalars(parts))

    def add(self, version: str, manifest: bytes, files_by_hash: Mapping[str, bytes]) -> None:
        held = set(self._db.scalars(select(model_files.c.hash)))
        for file_hash, content in files_by_hash.items():
            for start in () if file_hash in held else range(0, len(content), _PART_BYTES):
                part = {"hash": file_hash, "start": start, "content": content[start : start + _PART_BYTES]}
                self._db.execute(insert(model_files), part)
        self._insert(models, {**user_and_time(), "version": version, "manifest": manifest, "findings": {}})

    def remove(self, version: str, hashes_still_needed: Collection[str]) -> None:
        """Deletes a model with its provenance, and every file that is no longer needed."""
        self._db.execute(delete(models).where(models.c.version == version))
        self._db.execute(delete(model_files).where(model_files.c.hash.not_in(hashes_still_needed)))

    def evaluation(self, version: str) -> tuple[list[str], str] | None:
        """The summary's lines and the tables' JSON, from a model's training. None if it was not trained here."""
        stored = self._db.scalar(select(models.c.findings).where(models.c.version == version))
        return (stored["summary"], stored["exhibits"]) if stored else None

    def set_evaluation(self, version: str, summary: list[str], tables: str) -> None:
        stored = {"summary": summary, "exhibits": tables}
        self._db.execute(update(models).where(models.c.version == version).values(findings=stored))
