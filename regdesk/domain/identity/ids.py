"""Accessions and patient ids: which of them can be trusted, and which spellings are one id."""

import re
import unicodedata
from typing import NamedTuple

# What people and spreadsheets leave where an accession should be. 1.23E+11 is a long number that lost its digits.
_PLACEHOLDER = re.compile(r"[-?.0 ]*|n/?a|<na>|null|nan|none|unknown|pending|#[a-z/0]+[!?]?|\d([.,]\d+)?e\+\d+", re.I)
_NOBODY = re.compile(
    rf"{_PLACEHOLDER.pattern}|\W*|x+|9{{6,}}|unk|nil|tbd|missing|not? ?(known|given|available|provided|id|mrn)",
    re.I,
)
_NUMBER_FORMATTING = re.compile(r"\.0$|\s|[,.](?=\d{3}\b)")


class PatientId(NamedTuple):
    value: str  # As it was written.
    issuer: str = ""  # The hospital or authority that gave it out, where the report says.


def names_a_report(accession: str) -> bool:
    return not _PLACEHOLDER.fullmatch(accession)


def names_a_patient(patient_id: str) -> bool:
    """Strangers share an id such as UNKNOWN or 0. A bare NA is somebody's id."""
    return patient_id == "NA" or not _NOBODY.fullmatch(patient_id)


def id_key(written: str) -> str:
    """Equal for ids that differ only in leading zeros, spaces, letter case, or a spreadsheet's way to show a number."""
    if not (written.isascii() and written.isalnum()):
        written = _NUMBER_FORMATTING.sub("", unicodedata.normalize("NFKC", written))
    return written.casefold().lstrip("0")


def lab_key(name: str) -> str:
    """Equal for names of a lab or an issuer that differ only in spaces or letter case."""
    return "".join(name.casefold().split())
