"""Which reports explain each of the registry's codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from regdesk.domain.messages import Message


class Support(StrEnum):
    """How well a patient's reports bear out one of their codes."""

    EXPLAINED = "explained"
    UNSUPPORTED = "unsupported"
    CONTRADICTED = "contradicted"
    LEFT_OUT = "left_out"

    @property
    def wording(self) -> str:
        return _SUPPORT_WORDING[self]


_SUPPORT_WORDING = {
    Support.EXPLAINED: "explained",
    Support.UNSUPPORTED: "no report supports it",
    Support.CONTRADICTED: "the reports contradict it",
    Support.LEFT_OUT: "left out",
}


@dataclass(frozen=True, slots=True)
class ReportProvenance:
    report_id: str
    patient_id: str
    attention: float  # Its share of its patient's attention.
    relevance: float  # How strongly it alone supports one of its patient's codes, from 0 to 1.
    kept: bool  # Whether it was judged fit to learn its patient's code from.


@dataclass(frozen=True, slots=True)
class CodeProvenance:
    patient_id: str
    code: str  # Empty for a patient who has none.
    support: Support
    reports: Sequence[str] = ()  # Ids of those that explain the code, or that contradict it; strongest first.
    detail: Message | None = None  # What the reports say instead, or why the patient was left out.


@dataclass(frozen=True)
class Provenance:
    reports: Sequence[ReportProvenance] = ()
    codes: Sequence[CodeProvenance] = ()
