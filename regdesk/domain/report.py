"""A pathology report as it was read, and what makes it the same as another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b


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
    problem: str = ""  # Why a person must look whatever the text says, such as a PDF with no text layer.

    @property
    def identity(self) -> bytes:
        """Equal for every version of one report. Equal text alone is not enough, since labs use canned wording."""
        if self.report_id:
            return _digest("accession", self.lab, self.report_id, self.patient_id)
        if self.patient_id:
            return _digest("patient", self.patient_id, self.collected, self.text)
        return _digest("place", self.file_digest, self.place)

    @property
    def text_digest(self) -> bytes:
        return _digest(self.text)


@dataclass(frozen=True, slots=True)
class Reject:
    """A row or message that could not become a report or a tumor."""

    file: str
    place: str
    reason: str


def _digest(*parts: str) -> bytes:
    return blake2b("".join(f"{len(part)}:{part}" for part in parts).encode(errors="replace"), digest_size=16).digest()
