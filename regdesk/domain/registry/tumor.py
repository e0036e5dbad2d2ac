"""A tumor as the registry coded it, and the spellings of its ICD-O-3 codes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from regdesk.domain.messages import FileProblem, Message
from regdesk.domain.registry.grouping import Grouping
from regdesk.domain.report import Reject
from regdesk.domain.wording import counted

_MALIGNANT = "3"
_BEHAVIORS = {
    "benign": "0",
    "borderline": "1",
    "uncertain": "1",
    "in situ": "2",
    "malignant": "3",
    "invasive": "3",
    "metastatic": "6",
}
_LAST_SITE = 809
_LETTERED_SITE = re.compile(r"C ?(\d\d)(?:[.,]?(\d))?(?![\d.,]).*", re.I | re.S)
_MORPHOLOGY = re.compile(r"(?:M[- ]?)?([89])[,.\s]?(\d{3})(?:\.0|\s*[/-]?\s*(\d)\d?)?(?![\d.,]).*", re.I | re.S)
_FIVE_CHARACTERS = re.compile(r"(?:M[- ]?)?[89]\d{3}([0-9A-Z])(?:( ?/ ?\d)|$| )")


class ReportField(StrEnum):
    """What a key of the registry's is compared with."""

    PATIENT_ID = "patient id"
    REPORT_ID = "accession"


@dataclass(frozen=True, slots=True)
class Tumor:
    keys: Mapping[str, tuple[str, ...]]  # Its ids, by column or NAACCR item.
    group: str  # Empty when `problem` says why. Such a tumor still counts as one of its patient's.
    site: str = ""  # Such as C504.
    morphology: str = ""  # Such as 8500/3.
    diagnosed: str = ""
    extra: Mapping[str, str] = field(default_factory=dict)  # Laterality and the like, by column or NAACCR item.
    place: str = ""
    problem: Message | None = None


@dataclass(frozen=True)
class TumorFile:
    name: str
    keys: Mapping[str, tuple[ReportField, ...]]  # The ids that could join its tumors to reports.
    tumors: list[Tumor]
    rejects: list[Reject]

    def summary(self) -> str:
        grouped = sum(bool(tumor.group) for tumor in self.tumors)
        return (
            f"Read {counted(len(self.tumors) + len(self.rejects), 'tumor')}: {grouped:,} with a group, "
            f"{len(self.tumors) - grouped:,} without, {len(self.rejects):,} rejected."
        )


@dataclass(frozen=True, slots=True)
class TumorCoding:
    site: str
    morphology: str
    group: str
    problem: Message | None


def code_tumor(grouping: Grouping, site: str, histology: str, behavior: str) -> TumorCoding:
    """From codes as written. A registry's tumor with no behavior given is malignant."""
    topography, morphology = parse_site(site), parse_morphology(histology)
    if not topography or not morphology:
        missing = "histology" if topography else "site"
        return TumorCoding(topography, "", "", FileProblem.CODE_MISSING(item=missing))
    if behavior.strip() and not parse_behavior(behavior):
        return TumorCoding(topography, "", "", FileProblem.BAD_BEHAVIOR())
    histology_code, behavior_code = morphology[0], int(parse_behavior(behavior) or morphology[1] or _MALIGNANT)
    group = grouping.group(topography, histology_code, behavior_code)
    return TumorCoding(
        topography, f"{histology_code}/{behavior_code}", group, None if group else FileProblem.NO_GROUP_COVERS_IT()
    )


def parse_site(written: str) -> str:
    """C50.4, 50.4 and 504 give C504. A plain 19 is C01.9, as in CanReg5. Anything else gives ""."""
    text = written.strip()
    if lettered := _LETTERED_SITE.fullmatch(text):
        code = int(lettered[1] + (lettered[2] or "9"))
    elif re.fullmatch(r"\d{1,3}|\d\d?[.,]\d", text):
        code = int(re.sub("[.,]", "", text))
    else:
        return ""
    return f"C{code:03}" if code <= _LAST_SITE else ""


def parse_morphology(written: str) -> tuple[int, str] | None:
    """The histology in 8500, 8500/3, M-8500/3 or 85003, and the behavior if it is there."""
    match = _MORPHOLOGY.fullmatch(written.strip())
    return (int(match[1] + match[2]), match[3] or "") if match else None


def is_icd_o_4(histology: str, behavior: str = "") -> bool:
    """Whether a histology has five characters. Five digits may also be ICD-O-3's four and the behavior."""
    if re.fullmatch(r"[89]\d{3}[01457-9A-Z][236]", histology.strip()):  # Else it would be a benign tumor with a grade.
        return True
    match = _FIVE_CHARACTERS.match(histology.strip())
    if not match or match[2] or not match[1].isdecimal():
        return bool(match)
    return match[1] not in "012369" or parse_behavior(behavior) not in ("", match[1])


def parse_behavior(written: str) -> str:
    """The digit, from a code or its name, or ""."""
    code = re.fullmatch(r"/?([012369])(?:\.0)?(?:[ :-].*)?|\D+\(/?([012369])\)", written.strip())
    return code[1] or code[2] if code else _BEHAVIORS.get(written.strip().lower().replace("-", " "), "")
