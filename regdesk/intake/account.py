"""The account of an import: read = new + duplicate + amended + rejected."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from regdesk.domain.messages import Message, Note, Reason
from regdesk.domain.messages.reasons import UNREAD_TEXT
from regdesk.domain.report import Reject, Report
from regdesk.storage.sqlite.spool import Spool


class ReadOutcome(StrEnum):
    NEW = "new"
    DUPLICATE = "duplicate"
    AMENDED = "amended"


class SeenReports(Protocol):
    """The reports that were read before, which tell a duplicate or an amendment from a new report."""

    def prefetch(self, read: Iterable[Report | Reject]) -> Iterable[Report | Reject]:
        """Passes on what is read, and may meanwhile look many reports up at once."""

    def versions(self, identity: bytes) -> Collection[bytes]:
        """Every Report.version recorded under this identity, the superseded ones too."""

    def first_patient(self, lab: str, accession: str) -> str:
        """The first patient recorded under this accession, or ""."""

    def latest_text(self, identity: bytes) -> str:
        """The last text recorded under this identity. It may be "" for a report that was final."""

    def record(self, report: Report, identity: bytes, version: bytes) -> None:
        """Notes a new or amended report, with its `identity` and `version`."""


class SeenInMemory:
    """Keeps digests and ids, and the text only of reports that are not final, whose status may follow alone."""

    def __init__(self) -> None:
        self._versions: dict[bytes, bytes | set[bytes]] = {}  # Nearly every report has one, and a set is large.
        self._patients: defaultdict[str, dict[str, str]] = defaultdict(dict)  # By lab, then by accession.
        self._unfinished: dict[bytes, int] = {}  # By identity, a position in `_texts`.
        self._texts = Spool[str]()

    def prefetch(self, read: Iterable[Report | Reject]) -> Iterable[Report | Reject]:
        return read

    def versions(self, identity: bytes) -> Collection[bytes]:
        seen = self._versions.get(identity, ())
        return (seen,) if isinstance(seen, bytes) else seen

    def first_patient(self, lab: str, accession: str) -> str:
        return self._patients[lab].get(accession, "")

    def latest_text(self, identity: bytes) -> str:
        return self._texts[self._unfinished[identity]] if identity in self._unfinished else ""

    def record(self, report: Report, identity: bytes, version: bytes) -> None:
        if report.text and (report.problem or identity in self._unfinished):
            self._unfinished[identity] = len(self._texts)
            self._texts.append(report.text)
        earlier = self._versions.get(identity)
        if isinstance(earlier, set):
            earlier.add(version)
        else:
            self._versions[identity] = {earlier, version} if earlier else version
        if report.report_id and report.patient_id:
            self._patients[report.lab].setdefault(report.report_id, report.patient_id)


@dataclass
class ReadAccount:
    """Counts what became of every row or message that was read."""

    seen: SeenReports = field(default_factory=SeenInMemory, repr=False)
    new: int = 0
    duplicate: int = 0
    amended: int = 0
    rejects: list[Reject] = field(default_factory=list)
    notes: Counter[Message] = field(default_factory=Counter)  # How many kept reports have each note, or unread text,
    first_noted: dict[Message, str] = field(default_factory=dict)  # and where each was first met.
    remarks: dict[Message, None] = field(default_factory=dict)  # On how whole files were read, each once.
    files_all_rejected: int = 0  # Those with rows or messages, of which none became a report.
    joined_rows: int = 0  # Rows that were lines of a longer report,
    joined_reports: int = 0  # and the reports that they made.
    # The lab and the accession, of each that was seen under two patients.
    shared_accessions: set[tuple[str, str]] = field(default_factory=set, repr=False)
    file_numbers: dict[Path, int] = field(default_factory=dict, repr=False)  # Empty for a single file.
    quotable_files: set[str] = field(default_factory=set, repr=False)  # Names that are seen to be no patient's.

    @property
    def rejected(self) -> int:
        return len(self.rejects)

    @property
    def read(self) -> int:
        return self.new + self.duplicate + self.amended + self.rejected

    def reject(self, path: Path, place: str, reason: Message, sheets: Sequence[str] = ()) -> None:
        self.rejects.append(Reject(path.name, place, reason, self.file_numbers.get(path, 0), sheets))

    def with_earlier_text(self, report: Report) -> Report | None:
        """Gives a report that `keeps_text` that text. None means that it was final already, and this adds nothing."""
        if not (earlier := self.seen.latest_text(report.identity)):
            if self.seen.versions(report.identity) and not (report.text or report.problem):
                return None
            return replace(report, problem=report.problem or Reason.STATUS_WITHOUT_TEXT())
        return replace(report, text=earlier if report.text in earlier else f"{earlier}\n\n{report.text}")

    def count(self, report: Report, file_number: int = 0, sheets: Sequence[str] = ()) -> ReadOutcome:
        """Decides what a report is to those seen before, and records it. The others are as in `Reject`."""
        if report.rows > 1:
            self.joined_rows += report.rows
            self.joined_reports += 1
        identity, version = report.identity, report.version
        earlier = self.seen.versions(identity)
        if version in earlier:
            self.duplicate += 1
            return ReadOutcome.DUPLICATE
        unread = report.problem if report.problem and report.problem.code in UNREAD_TEXT else None
        for note in filter(None, (report.note, unread)):
            self.notes[note] += 1
            self.first_noted.setdefault(note, Reject(report.file, report.place, note, file_number, sheets).where)
        if earlier:
            self.amended += 1
            outcome = ReadOutcome.AMENDED
        else:
            self.new += 1
            outcome = ReadOutcome.NEW
            first_patient = self.seen.first_patient(report.lab, report.report_id)
            if first_patient and report.patient_id not in ("", first_patient) and report.accession:
                self.shared_accessions.add((report.lab, report.report_id))
        self.seen.record(report, identity, version)
        return outcome

    def summary(self) -> str:
        """The account in words, with no patient data."""
        return " ".join([self.counts_in_words(), *map(str, self.located_notes())])

    def counts_in_words(self) -> str:
        words = (
            f"Read {self.read:,}: {self.new:,} new, {self.duplicate:,} duplicate, "
            f"{self.amended:,} amended, {self.rejected:,} rejected."
        )
        if self.joined_rows:
            words += f" {self.joined_rows:,} rows were lines or parts, joined into {self.joined_reports:,} of these."
        if self.shared_accessions:
            words += f" Accessions seen under two patients: {len(self.shared_accessions):,}."
        return words

    def located_notes(self) -> list[Message]:
        """Each note, with where it was first met and how many more reports have it. Then the remarks."""
        located = []
        for note, times in self.notes.items():
            place = self.first_noted[note][:1].upper() + self.first_noted[note][1:]
            several = Note.MET_SEVERAL_TIMES(place=place, more=times - 1, note=note)
            located.append(several if times > 1 else Note.MET_ONCE(place=place, note=note))
        return [*located, *self.remarks]
