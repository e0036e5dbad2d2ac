"""Embeddings that a stopped run picks up again. They tell much of a report, so SQLCipher encrypts them."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from safetensors.torch import load, save
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError
from torch import Tensor

from regdesk.storage.sqlite.database import open_engine
from regdesk.training.pretrained.checkpoints import digest


class SavedEmbeddings:
    def __init__(self, folder: Path, texts: Iterable[str]) -> None:
        """The key is stored nowhere. It is made from all of `texts`, so only someone who has them all can make it."""
        key = hashlib.sha256(b"embeddings")
        for text in texts:
            key.update(hashlib.sha256(text.encode(errors="surrogatepass")).digest())
        self._key = key.digest()
        self._file = folder / f"{digest(self._key)}.embeddings"

    def load(self, name: str) -> Tensor | None:
        """Nothing if they are missing or damaged, and the work is then done again."""
        if not self._file.is_file():
            return None
        try:
            with self._opened() as db:
                found = db.exec_driver_sql("SELECT content FROM embeddings WHERE name = ?", (name,)).scalar()
        except DBAPIError:
            self._file.unlink()
            return None
        return load(found)["embeddings"] if found else None

    def save(self, name: str, embeddings: Tensor) -> None:
        """Where it cannot, as on a cluster's disk that has no locks, a resumed run only reads the reports again."""
        with suppress(DBAPIError), self._opened() as db:
            db.exec_driver_sql("CREATE TABLE IF NOT EXISTS embeddings (name TEXT PRIMARY KEY, content BLOB)")
            db.exec_driver_sql("INSERT INTO embeddings VALUES (?, ?)", (name, save({"embeddings": embeddings})))

    @contextmanager
    def _opened(self) -> Iterator[Connection]:
        engine = open_engine(self._file, self._key)
        try:
            with engine.begin() as db:
                yield db
        finally:
            engine.dispose()  # Windows cannot delete a file that is open.
