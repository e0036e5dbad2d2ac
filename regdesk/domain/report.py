"""A pathology report as it was read, and what makes it the same as another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from hashlib import blake2b

from regdesk.domain.identity.ids import PatientId, id_key, lab_key, names_a_patient, names_a_report
from regdesk.domain.identity.masking import without_identifiers
from regdesk.domain.identity.names import name_words
from regdesk.domain.identity.person import Person
from regdesk.domain.messages import Message

WHOLE_FILE, REST_OF_FILE = "whole file", "everything after"  # As places.
KEY_BYTES = 16


class Change(Enum):
    """What a newly read report is to those that were read before."""

    NEW = auto()
    AMENDED = auto()  # A version with other text or another status.
    MENDED = auto()  # A version with only another date or patient.
    SUPERSEDED = auto()  # A version that the lab had replaced before it arrived. It is kept as an earlier one.
    COMPLETED = auto()  # A duplicate that fills in a detail, such as the patient's name.
    DUPLICATE = auto()
    UNDECIDED = auto()  # An earlier wording. The rest of what is read may show whether it is a duplicate.
    REFUSED = auto()  # The report has too many versions.

    @property
    def alters_report(self) -> bool:
        return self not in (Change.DUPLICATE, Change.UNDECIDED, Change.REFUSED)

    @property
    def becomes_current(self) -> bool:
        return self in (Change.NEW, Change.AMENDED, Change.MENDED)


@dataclass(frozen=True, slots=True)
class Report:
    text: str
    report_id: str = ""  # The accession, exactly as written.
    patient_id: str = ""
    collected: str = ""  # YYYY-MM-DD, YYYY-MM, YYYY, or empty when unknown.
    lab: str = ""
    extra: Mapping[str, str] = field(default_factory=dict)  # The user's other columns, by header.
    file: str = ""  # The file's name, without its folder.
    place: str = ""  # Where in that file, such as "row 12" or "message 3".
    file_digest: str = ""  # Of the file's bytes; needed only when the report has no ids.
    problem: Message | None = None  # Why a person must look whatever the text says, such as a PDF with no text layer.
    note: Message | None = None  # Worth telling, but no reason for review, such as a date that could not be read.
    rows: int = 1  # How many rows of a table were joined to make it.
    named_by_file: bool = False  # report_id is a file name such as "scan1", which another report may have too.
    # The rest of what it says of its patient. See Person.
    name: str = ""
    born: str = ""
    sex: str = ""
    id_issuer: str = ""
    other_ids: tuple[PatientId, ...] = ()
    # How it stands to the report's other versions.
    issued: str = ""  # The lab's own time for this version, as `read_time` gives it.
    is_correction: bool = False  # By its status.
    is_addendum: bool = False  # By its status.
    keeps_text: bool = False  # It gives a new status to the text of its earlier version, and does not repeat that.
    doubt: Message | None = None  # Why a person must look at what this version changed.
    # The dates of collection and birth as they were written, where the user's word decided how to read them.
    written_dates: tuple[str, str] = ("", "")
    dates_corrected: bool = False  # They have since been read in another order.
    # These two matter only while it is imported, and are not stored.
    former_identity: bytes = b""  # The identity of what 0.3.0 read in its place, where that is known to differ.
    stored_key: int = 0  # The stored report that it is a version of, if its ids do not show that.

    @property
    def accession(self) -> str:
        """report_id, where it can be trusted to name one report."""
        return self.report_id if not self.named_by_file and names_a_report(self.report_id) else ""

    @property
    def patient(self) -> str:
        """patient_id, where it can be trusted to name one person."""
        return self.patient_id if names_a_patient(self.patient_id) else ""

    @property
    def person(self) -> Person:
        ids = (PatientId(self.patient_id, self.id_issuer), *self.other_ids) if self.patient else self.other_ids
        return Person(ids, self.name, self.born, self.sex, self.lab)

    @property
    def text_for_model(self) -> str:
        """The text without the patient's identifiers, which no model may read or learn."""
        return without_identifiers(self.text, self.person)

    @property
    def accession_key(self) -> bytes:
        """Equal for reports that may be versions of one. Equal text is not enough, since labs use canned wording."""
        if self.accession:
            return _digest("accession", lab_key(self.lab), id_key(self.report_id))
        if self.patient:
            return _digest("patient", id_key(self.patient_id), self.text)
        return _digest("place", self.file_digest, self.place, self.report_id)

    @property
    def patient_key(self) -> bytes:
        """Tells apart the patients that one accession was used for."""
        return _digest(id_key(self.patient) or " ".join(sorted(name_words(self.name))))[:8]

    @property
    def identity(self) -> bytes:
        """Its lab, accession and patient. `versions.matching` has the last word: it weighs dates and names too."""
        return self.accession_key + self.patient_key

    @property
    def version(self) -> bytes:
        """Differs when the text does, and when a lab cancels or finalizes a report without changing a word."""
        return _digest(self.text, self.problem.code.key if self.problem else "")


@dataclass(frozen=True, slots=True)
class Reject:
    """A row or message that could not become a report or a tumor."""

    file: str
    place: str
    reason: Message
    file_number: int = 0  # Where there are several files.
    sheets: Sequence[str] = field(default=(), compare=False)  # The names of all the file's sheets, if it has any.

    @property
    def is_of_a_file(self) -> bool:
        """Whether a whole file, or all the rest of one, was left unread."""
        return self.place == WHOLE_FILE or self.place.startswith(REST_OF_FILE)

    @property
    def where(self) -> str:
        """For messages and the log, which give a file's or a sheet's number since its name can hold a patient's id."""
        place = self.place
        for number, name in sorted(enumerate(self.sheets, 1), key=lambda sheet: -len(sheet[1])):
            if f"sheet {name}" in place:
                place = place.replace(f"sheet {name}", f"sheet {number}", 1)
                break
        return f"file {self.file_number}, {place}" if self.file_number else place


def _digest(*parts: str) -> bytes:
    joined = "".join([f"{len(part)}:{part}" for part in parts])
    return blake2b(joined.encode(errors="replace"), digest_size=KEY_BYTES).digest()
