"""The keyed hashes by which erased reports and patients are known again. Nothing can be read back from them."""

from collections.abc import Collection, Iterable

from sqlalchemy import delete, select

from regdesk.storage.repositories.base import Repository
from regdesk.storage.schema import erasure_marks

ErasureMark = tuple[bytes, bytes]  # A hash, and the random name of the erasure that left it.


class ErasureRepository(Repository):
    def marks(self) -> set[ErasureMark]:
        return set(self._tuples(select(*erasure_marks.c["mark", "erasure"])))

    def add(self, marks: Iterable[ErasureMark]) -> None:
        self._dialect.insert_rows(self._db, erasure_marks, ("mark", "erasure"), sorted(set(marks) - self.marks()))

    def forget(self, erasures: Collection[bytes]) -> None:
        self._db.execute(delete(erasure_marks).where(erasure_marks.c.erasure.in_(erasures)))
