"""Tells an import which reports the workspace has seen."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence

from sqlalchemy import bindparam, func, select

from regdesk.domain.errors import UserError
from regdesk.domain.report import Reject, Report
from regdesk.storage.schema import reports, versions
from regdesk.storage.workspace import Workspace

_AHEAD_REPORTS, _AHEAD_CHARACTERS = 256, 2_000_000
_MOST_REMEMBERED = 20_000
_VERSIONS = (
    select(reports.c.identity, versions.c.digest)
    .join(versions, reports.c.key == versions.c.report)
    .where(reports.c.identity.in_(bindparam("wanted", expanding=True)))
)
_PATIENTS = (
    select(reports.c.lab, reports.c.report_id, func.min(reports.c.patient_id))
    .where(reports.c.report_id.in_(bindparam("wanted", expanding=True)), reports.c.patient_id != "")
    .group_by(*reports.c["report_id", "lab"])
)


class StoredLedger:
    """Remembers only the reports about to be read and those on their way in, however long the files are."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._versions: defaultdict[bytes, set[bytes]] = defaultdict(set)
        self._patients: dict[tuple[str, str], str] = {}
        self._on_their_way: deque[tuple[Report, bytes, bytes]] = deque()

    def ahead(self, read: Iterable[Report | Reject]) -> Iterator[Report | Reject]:
        run: list[Report | Reject] = []
        characters = 0
        try:
            for each in read:
                run.append(each)
                characters += len(each.text) if isinstance(each, Report) else 0
                if len(run) == _AHEAD_REPORTS or characters > _AHEAD_CHARACTERS:
                    full, run, characters = run, [], 0
                    yield from self._looked_up(full)
        except UserError:  # What came before the file broke off is kept.
            yield from self._looked_up(run)
            raise
        yield from self._looked_up(run)

    def versions(self, identity: bytes) -> Collection[bytes]:
        return self._versions.get(identity, ())

    def first_patient(self, lab: str, accession: str) -> str:
        return self._patients.get((lab, accession), "")

    def record(self, report: Report, identity: bytes, version: bytes) -> None:
        self._on_their_way.append((report, identity, version))
        self._remember(report, identity, version)

    def stored(self, count: int) -> None:
        """So many more are committed, in the order that they were recorded. Any thread may say so."""
        for _ in range(count):
            self._on_their_way.popleft()

    def _remember(self, report: Report, identity: bytes, version: bytes) -> None:
        self._versions[identity].add(version)
        if report.report_id and report.patient_id:
            self._patients.setdefault((report.lab, report.report_id), report.patient_id)

    def _looked_up(self, run: Sequence[Report | Reject]) -> Sequence[Report | Reject]:
        if len(self._versions) > _MOST_REMEMBERED:
            self._versions.clear()
            self._patients.clear()
            for each in self._on_their_way.copy():  # Before the query, so that none falls between the two.
                self._remember(*each)
        coming = [each for each in run if isinstance(each, Report)]
        with self._workspace.reading() as db:
            for identity, version in db.execute(_VERSIONS, {"wanted": [each.identity for each in coming]}).all():
                self._versions[identity].add(version)
            accessions = [each.report_id for each in coming if each.accession]
            for lab, accession, patient in db.execute(_PATIENTS, {"wanted": accessions}).all():
                self._patients.setdefault((lab, accession), patient)
        return run
