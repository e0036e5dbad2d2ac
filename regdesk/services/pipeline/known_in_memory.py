"""The reports that a run without a workspace has read so far."""

from array import array

from regdesk.domain.report import KEY_BYTES, Change, Report
from regdesk.domain.versions.history import KnownReport
from regdesk.domain.versions.matching import OTHERS_PER_ACCESSION
from regdesk.domain.versions.placing import Placement
from regdesk.storage.sqlite.spool import Spool


class KnownInMemory:
    """Only their keys stay in memory. An addendum needs the text of its report, which waits in a spool."""

    def __init__(self) -> None:
        self._spool = Spool[KnownReport]()
        self._positions = array("i")  # By a report's key, which counts from 0: where in the spool it stands now.
        self._by_accession: dict[bytes, tuple[int, ...]] = {}
        self._displaced: dict[bytes, list[int]] = {}  # By identity, those that are no longer among its latest.
        self.shared_accessions: set[bytes] = set()

    def candidates(self, identity: bytes) -> list[KnownReport]:
        """The reports that one with this `Report.identity` may be a version of, oldest first."""
        keys = (*self._displaced.get(identity, ()), *self._by_accession.get(identity[:KEY_BYTES], ()))
        return [self._spool[self._positions[key]] for key in keys]

    def apply(self, placement: Placement, identity: bytes) -> int:
        """Makes the change, and returns the report's key."""
        known = placement.applied(len(self._positions))
        if placement.change is Change.NEW:
            self._positions.append(0)
            self._add_key(identity[:KEY_BYTES], known.key)
        self._positions[known.key] = len(self._spool)
        self._spool.append(known)
        if len(keys := self._by_accession[identity[:KEY_BYTES]]) > 1:
            patients = {report.patient_key for report in map(self._current, keys) if report.patient_id}
            (self.shared_accessions.add if len(patients) > 1 else self.shared_accessions.discard)(identity[:KEY_BYTES])
        return known.key

    def _add_key(self, accession_key: bytes, key: int) -> None:
        keys = (*self._by_accession.get(accession_key, ()), key)
        if len(keys) > OTHERS_PER_ACCESSION:
            self._displaced.setdefault(self._current(keys[0]).identity, []).append(keys[0])
        self._by_accession[accession_key] = keys[-OTHERS_PER_ACCESSION:]

    def _current(self, key: int) -> Report:
        return self._spool[self._positions[key]].current.report
