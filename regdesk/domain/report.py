"""A pathology report as it was read, and what makes it the same as another."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from regdesk.domain.messages import Message

WHOLE_FILE, REST_OF_FILE = "whole file", "everything after"  # As places.
# What people and spreadsheets leave where an accession should be. 1.23E+11 is a long number that lost its digits.
_PLACEHOLDER = re.compile(r"[-?.0 ]*|n/?a|<na>|null|nan|none|unknown|pending|#[a-z/0]+[!?]?|\d([.,]\d+)?e\+\d+", re.I)
_NOBODY = re.compile(
    rf"{_PLACEHOLDER.pattern}|\W*|x+|9{{6,}}|unk|nil|tbd|missing|not? ?(known|given|available|provided|id|mrn)",
    re.I,
)


def names_a_patient(patient_id: str) -> bool:
    """Strangers share an id such as UNKNOWN or 0. A bare NA is somebody's id."""
    return patient_id == "NA" or not _NOBODY.fullmatch(patient_id)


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
    # These three matter only while it is imported, and are not stored.
    keeps_text: bool = False  # It gives a new status to the text of its earlier version, and does not repeat that.
    former_identity: bytes = b""  # The identity that 0.3.0 gave it, where that is known to differ.
    stored_identity: bytes = b""  # Takes the place of its own, if a workspace has it under another.

    @property
    def accession(self) -> str:
        """report_id, where it can be trusted to name one report."""
        return "" if self.named_by_file or _PLACEHOLDER.fullmatch(self.report_id) else self.report_id

    @property
    def patient(self) -> str:
        """patient_id, where it can be trusted to name one person."""
        return self.patient_id if names_a_patient(self.patient_id) else ""

    @property
    def identity(self) -> bytes:
        """Equal for every version of one report. Equal text alone is not enough, since labs use canned wording."""
        if self.stored_identity:
            return self.stored_identity
        if self.accession:
            return _digest("accession", self.lab, self.report_id, self.patient_id)
        if self.patient:
            return _digest("patient", self.patient_id, self.collected, self.text)
        return _digest("place", self.file_digest, self.place, self.report_id)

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
    return blake2b("".join(f"{len(part)}:{part}" for part in parts).encode(errors="replace"), digest_size=16).digest()
