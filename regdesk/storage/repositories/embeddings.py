"""Cached embeddings of reports' current versions, from which a new head can answer without reading the text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, select

from regdesk.storage.repositories.base import Repository
from regdesk.storage.schema import embeddings, reports

EMBEDDING_DTYPE = "<f2"
_HASH_LENGTH = 16  # How much of an encoder's hash is stored.


def embedding_of_report(encoder_hash: str) -> ColumnElement[bool]:
    """The condition that joins `reports` to one encoder's embeddings."""
    return (embeddings.c.report == reports.c.key) & (embeddings.c.encoder == encoder_hash[:_HASH_LENGTH])


class EmbeddingRepository(Repository):
    def save(self, by_report: Iterable[tuple[int, Mapping[str, Any]]]) -> None:
        """Takes each report's key, with its arrays of shape (width,) by the hash of their encoder."""
        rows = [
            (key, encoder_hash[:_HASH_LENGTH], vector.astype(EMBEDDING_DTYPE).tobytes())
            for key, by_encoder in by_report
            for encoder_hash, vector in by_encoder.items()
        ]
        self._dialect.insert_rows(self._db, embeddings, ("report", "encoder", "vector"), rows, replace=True)

    def delete(self, report_keys: Sequence[int]) -> None:
        self._db.execute(delete(embeddings).where(embeddings.c.report.in_(report_keys)))

    def keep_only(self, encoder_hashes: Iterable[str]) -> None:
        """Deletes the embeddings of every other encoder."""
        unused = embeddings.c.encoder.not_in([each[:_HASH_LENGTH] for each in encoder_hashes])
        affected = select(embeddings.c.report).where(unused)  # This reads only the index, and not every vector.
        self._db.execute(delete(embeddings).where(unused, embeddings.c.report.in_(affected)))
