"""Tells an import which reports its workspace already has, so that the model need not read duplicates."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence

from regdesk.domain.errors import UserError
from regdesk.domain.report import Reject, Report
from regdesk.services.pipeline.earlier_readings import matched_to_earlier_readings
from regdesk.storage.workspace import Workspace

_PREFETCH_REPORTS, _PREFETCH_CHARACTERS = 256, 2_000_000
_MAX_CACHED = 20_000


class SeenInWorkspace:
    """`SeenReports` for a workspace. It caches only the reports about to be read, and those not yet committed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._versions: defaultdict[bytes, set[bytes]] = defaultdict(set)
        self._patients: dict[tuple[str, str], str] = {}
        self._uncommitted: deque[tuple[Report, bytes, bytes]] = deque()
        with workspace.reading() as store:
            self._last_earlier_reading = store.settings.last_earlier_reading()

    def prefetch(self, read: Iterable[Report | Reject]) -> Iterator[Report | Reject]:
        batch: list[Report | Reject] = []
        characters = 0
        try:
            for each in read:
                batch.append(each)
                characters += len(each.text) if isinstance(each, Report) else 0
                if len(batch) == _PREFETCH_REPORTS or characters > _PREFETCH_CHARACTERS:
                    full, batch, characters = batch, [], 0
                    yield from self._look_up(full)
        except UserError:  # What came before the file broke off is kept.
            yield from self._look_up(batch)
            raise
        yield from self._look_up(batch)

    def versions(self, identity: bytes) -> Collection[bytes]:
        return self._versions.get(identity, ())

    def first_patient(self, lab: str, accession: str) -> str:
        return self._patients.get((lab, accession), "")

    def latest_text(self, identity: bytes) -> str:
        for report, recorded, _ in reversed(self._uncommitted.copy()):
            if recorded == identity and report.text:
                return report.text
        with self._workspace.reading() as store:
            return store.reports.latest_text(identity)

    def record(self, report: Report, identity: bytes, version: bytes) -> None:
        self._uncommitted.append((report, identity, version))
        self._cache(report, identity, version)

    def committed(self, count: int) -> None:
        """Notes that the next `count` recorded reports are in the workspace now. Any thread may call it."""
        for _ in range(count):
            self._uncommitted.popleft()

    def _cache(self, report: Report, identity: bytes, version: bytes) -> None:
        self._versions[identity].add(version)
        if report.report_id and report.patient_id:
            self._patients.setdefault((report.lab, report.report_id), report.patient_id)

    def _look_up(self, batch: Sequence[Report | Reject]) -> Sequence[Report | Reject]:
        """Caches what the workspace has of these reports, and returns them."""
        if len(self._versions) > _MAX_CACHED:
            self._versions.clear()
            self._patients.clear()
            for each in self._uncommitted.copy():  # Before the query, so that none falls between the two.
                self._cache(*each)
        reports = [each for each in batch if isinstance(each, Report)]
        if self._last_earlier_reading:
            reports = matched_to_earlier_readings(self._workspace, reports, self._last_earlier_reading)
            matched = iter(reports)
            batch = [next(matched) if isinstance(each, Report) else each for each in batch]
        with self._workspace.reading() as store:
            for identity, _, version in store.reports.known_versions([each.identity for each in reports]):
                self._versions[identity].add(version)
            accessions = [each.report_id for each in reports if each.accession]
            for lab_and_accession, patient in store.reports.first_patients(accessions).items():
                self._patients.setdefault(lab_and_accession, patient)
        return batch
