"""The account of an import: read = new + duplicate + amended + rejected."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from regdesk.domain.messages import FileProblem, Message, Note
from regdesk.domain.messages.reasons import UNREAD_TEXT
from regdesk.domain.report import Change, Reject, Report


@dataclass
class ReadAccount:
    """Counts what became of every row or message that was read."""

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
    # The `accession_key` of each accession that was seen under two patients.
    shared_accessions: set[bytes] = field(default_factory=set, repr=False)
    file_numbers: dict[Path, int] = field(default_factory=dict, repr=False)  # Empty for a single file.
    quotable_files: set[str] = field(default_factory=set, repr=False)  # Names that are seen to be no patient's.

    @property
    def rejected(self) -> int:
        return len(self.rejects)

    @property
    def kept_out(self) -> int:
        """How many of the rejects are of reports or patients that were erased."""
        return sum(each.reason.code is FileProblem.ERASED_BEFORE for each in self.rejects)

    @property
    def read(self) -> int:
        return self.new + self.duplicate + self.amended + self.rejected

    def reject(self, path: Path, place: str, reason: Message, sheets: Sequence[str] = ()) -> None:
        self.rejects.append(Reject(path.name, place, reason, self.file_numbers.get(path, 0), sheets))

    def count(self, report: Report, change: Change, file_number: int = 0, sheets: Sequence[str] = ()) -> None:
        """Counts a report that made this `change`. The others are as in `Reject`."""
        if report.rows > 1:
            self.joined_rows += report.rows
            self.joined_reports += 1
        if change in (Change.DUPLICATE, Change.COMPLETED):
            self.duplicate += 1
            return
        unread = report.problem if report.problem and report.problem.code in UNREAD_TEXT else None
        for note in filter(None, (report.note, unread)):
            self.notes[note] += 1
            self.first_noted.setdefault(note, Reject(report.file, report.place, note, file_number, sheets).where)
        if change is Change.NEW:
            self.new += 1
        else:
            self.amended += 1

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
