"""The reports in one HL7 v2 ORU message, as labs send it under NAACCR Volume V."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import hl7

from regdesk.domain.dates import parse_date
from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem, Note, Reason
from regdesk.domain.report import Report
from regdesk.intake.formats.text import tidy

_SECTIONS = {
    "22637-3": "FINAL DIAGNOSIS",
    "22636-5": "CLINICAL HISTORY",
    "22633-2": "SPECIMEN",
    "22634-0": "GROSS DESCRIPTION",
    "22635-7": "MICROSCOPIC DESCRIPTION",
    "22638-1": "COMMENT",
    "22639-9": "ADDENDUM",
    "35265-8": "ADDENDUM",
    "60568-3": "SYNOPTIC REPORT",
    "33746-9": "",  # The full text, which has its own headings.
}
_STATUS_PROBLEMS = {
    "X": Reason.CANCELLED_BY_LAB(),
    **dict.fromkeys("PRIS", Reason.PRELIMINARY()),  # R is not yet verified, and I and S are not done.
}
_PATIENT_ID_TYPES = ("MR", "PI", "LR")
_NEVER_STORED = {"SS", "SSN", "SSA", "USSSA", "SIN", "DL", "PPN"}
_NO_HIGHLIGHTS = {"H": "", "N": ""}


class Hl7MessageError(UserError):
    """One message cannot be read. The others in its file still can."""


@dataclass
class _Order:
    """The text and details of one accession. A message may spread it over several OBR segments."""

    collected: str = ""
    status: str = ""
    lines: list[str] = field(default_factory=list)
    heading: str = ""
    part: str = ""
    has_attachment: bool = False

    def add(self, heading: str, text: str, part: str = "") -> None:
        """Appends text, under its heading if that is new.

        `part` is OBX-4, which numbers specimens, and a new one starts a paragraph. Some labs number lines with it, so a
        paragraph starts only after a full stop.
        """
        if heading != self.heading:
            if not text.strip():
                return
            self.heading = heading
            self.lines.append(f"\n{heading}:" if heading else "")
        elif part != self.part and self.lines and self.lines[-1].rstrip().endswith("."):
            self.lines.append("")
        self.part = part
        self.lines.append(text)


class Hl7Message:
    """One message, given as its segments. Raises Hl7MessageError if its header is damaged."""

    def __init__(self, segments: list[str]) -> None:
        header = re.match(r"MSH([^\w\s])([^\w\s]{4,5})\1", segments[0])
        if not header:
            raise Hl7MessageError(FileProblem.HL7_HEADER_DAMAGED())
        self._component, self._repeat, escape, self._subcomponent = tuple(header[2][:4])
        self._segments = [segment.split(header[1]) for segment in segments]
        self._codec = _codec(header[0])
        mark = re.escape(escape)
        self._escape = re.compile(rf"{mark}([FSTREHN]|X(?:[0-9A-Fa-f]{{2}})+|\.[a-z]{{2}}) ?[+-]?\d*{mark}")

    def reports(self) -> list[Report]:
        """Gives one report for each patient and accession. Raises Hl7MessageError if there is none."""
        header = self._segments[0]  # MSH counts its separator as field 1, so MSH-4 stands at position 3.
        if self._part(header, 8) not in ("ORU", ""):
            raise Hl7MessageError(FileProblem.HL7_NOT_A_RESULT())
        orders: dict[tuple[str, str], _Order] = {}
        patient, order = "", None
        for segment in self._segments:
            if segment[0] == "PID":
                patient, order = self._patient(segment), None
            elif segment[0] == "OBR":
                accession = self._part(segment, 3)
                order = orders.setdefault((patient, accession), _Order())
                order.collected = order.collected or self._part(segment, 7)
                order.status = order.status if order.status in _STATUS_PROBLEMS else self._part(segment, 25)
            elif order is None:
                continue
            elif segment[0] == "SPM":
                order.collected = order.collected or self._part(segment, 17).split(self._subcomponent)[0]
            elif segment[0] == "OBX":
                self._add_observation(order, segment)
            elif segment[0] == "NTE":
                order.add("COMMENT", self._narrative(_field(segment, 3)))
        if not orders:
            raise Hl7MessageError(FileProblem.HL7_NO_ORDER())
        lab = self._part(header, 3) or self._part(header, 3, 1)
        return [_report(order, accession, patient, lab) for (patient, accession), order in orders.items()]

    def _patient(self, segment: list[str]) -> str:
        """Gives the best patient id of a PID segment, or "". It is never a Social Security number."""
        social_security = re.sub(r"\D", "", _field(segment, 19))
        for position in (3, 4, 2):
            ranked = []
            for identifier in _field(segment, position).split(self._repeat):
                value, *about = (self._unescape(part).strip() for part in identifier.split(self._component))
                labels = {word.upper() for part in about for word in part.split(self._subcomponent)}
                rank = next((rank for rank, id_type in enumerate(_PATIENT_ID_TYPES) if id_type in labels), None)
                looks_social = value == social_security or re.fullmatch(r"\d{3}-\d\d-\d{4}", value)
                if value.strip('"') and not labels & _NEVER_STORED and not (looks_social and rank is None):
                    nine_digits = bool(re.fullmatch(r"\d{9}", value))
                    ranked.append((len(_PATIENT_ID_TYPES) + nine_digits if rank is None else rank, value))
            if ranked:
                return min(ranked, key=lambda candidate: candidate[0])[1]
        return ""

    def _add_observation(self, order: _Order, segment: list[str]) -> None:
        """Adds the text of one OBX segment to its order."""
        value_type, value = self._part(segment, 2), _field(segment, 5)
        if self._part(segment, 11) in ("D", "W"):  # Deleted, or posted as wrong.
            return
        if value_type in ("ED", "RP"):
            order.has_attachment = True
            return
        code, name = self._part(segment, 3), self._part(segment, 3, 1)
        if value_type in ("CE", "CWE", "CNE", "CF"):
            answers = (answer.split(self._component) for answer in value.split(self._repeat))
            value = self._repeat.join(_field(answer, 1) or _field(answer, 8) or answer[0] for answer in answers)
        elif value_type == "SN":
            value = value.replace(self._component, "")
        text = f"{self._narrative(value)} {self._part(segment, 6)}".rstrip()
        if code in _SECTIONS or value_type in ("TX", "FT"):
            order.add(_SECTIONS.get(code, name.upper()), text, _field(segment, 4))
        elif text:  # One question of a synoptic report, and its answer.
            order.add(_SECTIONS["60568-3"], f"{name.rstrip(':')}: {text}" if name else text)

    def _narrative(self, value: str) -> str:
        return "" if value == '""' else "\n".join(map(self._unescape, value.split(self._repeat)))

    def _part(self, segment: list[str], position: int, component: int = 0) -> str:
        """Gives one component of a field's first repetition, as plain text."""
        components = _field(segment, position).split(self._repeat)[0].split(self._component)
        part = _field(components, component)
        return "" if part == '""' else tidy(self._unescape(part))

    def _unescape(self, value: str) -> str:
        """Decodes escape sequences.

        The library is given only well-formed ones, since it drops the text after a stray mark, and logs the field.
        """
        return self._escape.sub(self._decode, value)

    def _decode(self, sequence: re.Match[str]) -> str:
        mark, code = sequence[0][0], sequence[1]
        if code.startswith("."):
            return "\n" if code in (".br", ".sp", ".ce") else " "
        return str(self._codec.unescape(f"{mark}{code}{mark}", _NO_HIGHLIGHTS))


@lru_cache(maxsize=8)
def _codec(header: str) -> Any:
    return hl7.parse(header)


def _field(fields: list[str], position: int) -> str:
    return fields[position] if position < len(fields) else ""


def _report(order: _Order, accession: str, patient: str, lab: str) -> Report:
    text, problem, note = tidy("\n".join(order.lines)), _STATUS_PROBLEMS.get(order.status), None
    if order.has_attachment:
        note = Note.ATTACHMENT_NOT_READ()
        if not text or (len(text) < 300 and re.search("attach|pdf|enclos", text, re.I)):
            problem = problem or Reason.TEXT_IN_ATTACHMENT()
    try:
        collected = parse_date(order.collected)
    except ValueError:
        collected, note = "", Note.UNREADABLE_DATE()
    return Report(text, accession, patient, collected, lab, problem=problem, note=note)
