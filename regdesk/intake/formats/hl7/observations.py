"""The text of a report's OBX and NTE segments, under section headings."""

import base64
import binascii
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from regdesk.domain.messages import Message, Reason
from regdesk.intake.column_names import SOCIAL_SECURITY_VALUE
from regdesk.intake.failures import UnreadableFileError
from regdesk.intake.formats.hl7.segment import Segment, item
from regdesk.intake.formats.markup import is_markup, plain_text
from regdesk.intake.formats.rtf import RTF_START
from regdesk.intake.formats.text import count_controls, tidy
from regdesk.intake.prose import findings_in, is_prose

HISTORY, COMMENT, _SYNOPTIC = "CLINICAL HISTORY", "COMMENT", "SYNOPTIC REPORT"
_SECTIONS = {
    "22637-3": "FINAL DIAGNOSIS",
    "22636-5": HISTORY,
    "22633-2": "SPECIMEN",
    "22634-0": "GROSS DESCRIPTION",
    "22635-7": "MICROSCOPIC DESCRIPTION",
    "22638-1": COMMENT,
    "22639-9": "ADDENDUM",
    "35265-8": "ADDENDUM",
    "60568-3": _SYNOPTIC,
    "33746-9": "",  # The full text, which has its own headings.
}
_TYPE, _CODE, _SUB_ID, _VALUE, _UNITS, _STATUS = 2, 3, 4, 5, 6, 11  # Fields of OBX.
_STATUS_CODES = frozenset("ABCDFINOPRSUVWX")
_WITHDRAWN, _UNCHANGED, _NOT_ASKED = ("D", "W"), "U", ("N", "O")
_TEXT_TYPES, _CODED_TYPES = ("TX", "FT", "ST", ""), ("CE", "CWE", "CNE", "CF")
PERSONAL_TYPES = ("XAD", "XPN", "XCN", "XTN", "AD", "PN", "TN")  # Addresses, names and telephone numbers.
_RTF_LINE_END = re.compile(r"\\(par|line|tab|pard|plain|cell|row)$")
_ENCODED_FILE = re.compile(r"[A-Za-z0-9+/]{200}")
_WORD = re.compile(r"\w+")


@dataclass
class ReportText:
    """A report's text, as it grows."""

    lines: list[str] = field(default_factory=list)
    _heading: str = ""
    _part: str = ""

    def add(self, heading: str, text: str, part: str = "") -> None:
        """Appends text, under its heading if that is new.

        `part` is OBX-4, which numbers specimens, and a new one starts a paragraph. Some labs number lines with it, so a
        paragraph starts only after a full stop.
        """
        if heading != self._heading:
            if not text.strip():
                return
            self._heading = heading
            self.lines.append(f"\n{heading}:" if heading else "")
        elif part != self._part and self.lines and self.lines[-1].rstrip().endswith("."):
            self.lines.append("")
        self._part = part
        self.lines.append(text)

    def __str__(self) -> str:
        return tidy("\n".join(self.lines))


class Observations:
    """Reads the OBX and NTE segments of one report. `path` is the file that they came in.

    Attributes:
        statuses: The OBX-11 of each observation that bears on whether the report is final.
        problem: Why a person must look, apart from those.
        read: The segments that count, which are all but those that were withdrawn in favor of others.
        keeps_text: Whether an observation only gives a new status to a text that was sent before.
    """

    def __init__(self, segments: Sequence[Segment], path: Path) -> None:
        self.text, self._path = ReportText(), path
        self.problem: Message | None = None
        self._attached: list[str] = []
        observations = [each for each in segments if each.name == "OBX"]
        for each in observations:
            _rejoin_value(each)
        standing = [each for each in observations if _status(each) not in _WITHDRAWN]
        filled = {each for each in standing if each.raw(_VALUE).strip('" ')}
        self.keeps_text = any(_status(each) == _UNCHANGED and each not in filled for each in standing)
        # If all is withdrawn, the text stays, to show what was.
        self.statuses = [
            "N" if status == "X" and filled and each not in filled else status  # One result is missing, not the report.
            for each in (standing if filled or self.keeps_text else observations)
            if (status := _status(each)) != _UNCHANGED and (status not in _NOT_ASKED or each in filled)
        ]
        withdrawn = set(observations).difference(standing) if filled else set()
        if withdrawn and set(map(_subject, withdrawn)) - set(map(_subject, filled)):
            self.problem = Reason.PART_WITHDRAWN()
        self.read = [each for each in segments if each not in withdrawn]
        for run in _runs(self.read):
            self._add(run)
        self._add_attached()

    def _add(self, run: list[Segment]) -> None:
        first = run[0]
        if first.name == "NTE":
            self._add_narrative(COMMENT, [(_note(each), "") for each in run])
            return
        code, name, value_type = first.part(_CODE), name_of(first), first.part(_TYPE).upper()
        if value_type in PERSONAL_TYPES:
            return
        heading = _SECTIONS.get(code, name.upper())
        if value_type in ("ED", "RP"):
            self._add_payload(heading, run)
            return
        values = [(f"{_value(each, value_type)} {each.part(_UNITS)}".rstrip(), each.raw(_SUB_ID)) for each in run]
        # Some labs send each line of a narrative as a short string.
        is_lines = value_type in _TEXT_TYPES and (len(run) > 1 or is_markup(values[0][0]))
        if code in _SECTIONS or value_type in ("TX", "FT") or is_lines:
            self._add_narrative(heading, values)
        else:  # One question of a synoptic report, and its answers.
            for text in filter(None, (text for text, _ in values)):
                self.text.add(_SYNOPTIC, f"{name.rstrip(':')}: {text}" if name else text)

    def _add_narrative(self, heading: str, lines: list[tuple[str, str]]) -> None:
        whole = "\n".join(text for text, _ in lines)
        if is_markup(whole):  # One RTF document may be cut anywhere, and spread over many segments.
            text, problem = plain_text(
                "".join(_RTF_LINE_END.sub(r"\g<0> ", text) for text, _ in lines) if RTF_START in whole else whole
            )
            self.problem, lines = self.problem or problem, [(text, lines[0][1])]
        elif len(whole) > 200 and _ENCODED_FILE.search(whole):
            self.problem = self.problem or Reason.ATTACHMENT_UNREAD()
        for text, part in lines:
            self.text.add(heading, text, part)

    def _add_payload(self, heading: str, run: list[Segment]) -> None:
        """Reads encapsulated data: plain text, RTF, HTML or the text of a PDF. One file may fill many segments."""
        syntax = run[0].syntax
        pieces = [each.raw(_VALUE).split(syntax.component, 4) for each in run if each.raw(_VALUE)]
        if not pieces:
            return
        is_whole = all(len(piece) == 5 for piece in pieces)
        is_unencoded_file = is_whole and pieces[0][3].upper() in ("A", "") and not _is_declared_text(run[0])
        if run[0].part(_TYPE).upper() == "RP" or not is_whole or is_unencoded_file:
            self.problem = self.problem or Reason.ATTACHMENT_UNREAD()
        elif (encoding := pieces[0][3].upper()) in ("A", ""):
            texts = ["\n".join(map(syntax.unescape, piece[4].split(syntax.repeat))) for piece in pieces]
            self._add_narrative(heading, [(text, "") for text in texts])
        else:
            for content in _files([syntax.unescape(piece[4]) for piece in pieces], encoding):
                self._add_file(heading, content, run[0])

    def _add_file(self, heading: str, content: bytes, segment: Segment) -> None:
        problem: Message | None = Reason.ATTACHMENT_UNREAD()
        if content.startswith(b"%PDF-"):
            from regdesk.intake.formats.pdf.reader import read_pdf

            try:
                document = read_pdf(self._path, content)
            except UnreadableFileError:
                pass
            else:
                self._attached.append(document.text)
                problem = problem if document.problem_on(set(range(len(document.pages)))) else None
        elif _is_declared_text(segment) and count_controls(content.replace(b"\r", b"")) < len(content) / 50:
            self._add_narrative(heading, [(segment.syntax.from_bytes(content), "")])
            problem = None
        self.problem = self.problem or problem

    def _add_attached(self) -> None:
        """Adds the text of each PDF, unless it is a mere copy of the report."""
        for attached in self._attached:
            own = " ".join(_WORD.findall(str(self.text).lower()))
            said = (line for line in attached.splitlines() if not own or is_prose(line) or findings_in(line, True))
            if any(" ".join(_WORD.findall(line.rpartition(":")[2].lower())) not in own for line in said):
                self.text.add("ATTACHMENT" if own else "", SOCIAL_SECURITY_VALUE.sub("", attached))


def name_of(observation: Segment) -> str:
    """The question or the section that an OBX segment answers. Some labs put it where its code should be."""
    code = observation.part(_CODE)
    return (
        observation.part(_CODE, 1) or observation.part(_CODE, 4) or code * bool(re.search(r"[A-Za-z] [A-Za-z]", code))
    )


def _subject(observation: Segment) -> tuple[str, str]:
    return observation.part(_CODE), observation.part(_SUB_ID)


def _note(note: Segment) -> str:
    """NTE-3, mended as in `_rejoin_value`. The fields after it hold only codes and names."""
    fields, syntax = note.fields, note.syntax
    wordy = [at for at, each in enumerate(fields) if at > 3 and " " in each and syntax.component not in each]
    if wordy:
        fields[3 : wordy[-1] + 1] = [syntax.separator.join(fields[3 : wordy[-1] + 1])]
    return note.narrative(3)


def _runs(segments: Sequence[Segment]) -> list[list[Segment]]:
    """Groups neighbors of one kind: notes, or observations of one code and type."""
    runs: list[list[Segment]] = []
    above = None
    for each in segments:
        kind = (each.raw(_TYPE), each.raw(_CODE)) if each.name == "OBX" else ()
        if kind != above:
            runs.append([])
        runs[-1].append(each)
        above = kind
    return runs


def _status(observation: Segment) -> str:
    return observation.part(_STATUS).upper()


def _rejoin_value(observation: Segment) -> None:
    """Mends a text that has a bare field separator in it, which has pushed the later fields along."""
    fields = observation.fields
    if item(fields, _STATUS) in _STATUS_CODES:
        return
    shifts = (
        shift
        for shift in range(1, len(fields) - _STATUS)
        if fields[_STATUS + shift] in _STATUS_CODES
        and not fields[_UNITS + shift]
        and all(len(each) < 3 for each in fields[_UNITS + shift : _STATUS + shift])
    )
    shift = next(shifts, 0)
    if not shift and observation.part(_TYPE).upper() in ("TX", "FT") and not any(fields[_STATUS + 1 :]):
        wordy = [at for at, each in enumerate(fields) if at > _VALUE and re.search(r"[^\W\d]{3}|\w \w", each)]
        shift = wordy[-1] - _VALUE if wordy else 0
    if shift:
        fields[_VALUE : _UNITS + shift] = [observation.syntax.separator.join(fields[_VALUE : _UNITS + shift])]


def _value(observation: Segment, value_type: str) -> str:
    if value_type in _CODED_TYPES:
        return "\n".join(map(_coded_answer, observation.repetitions(_VALUE)))
    text = observation.narrative(_VALUE)
    return text.replace(observation.syntax.component, "") if value_type == "SN" else text


def _coded_answer(components: list[str]) -> str:
    """A coded value's name, and the original text that it stands for, if that says more."""
    name, original = item(components, 1) or item(components, 4), item(components, 8)
    if original and (components[0].upper() == "OTH" or name.lower() in original.lower()):
        return original
    return f"{name} ({original})" if original and original.lower() not in name.lower() else name or components[0]


def _is_declared_text(payload: Segment) -> bool:
    kind = (payload.part(_VALUE, 2) or payload.part(_VALUE, 1)).upper()
    return kind in ("", "TEXT", "TXT", "TX", "FT", "PLAIN", "RTF", "HTML")


def _files(pieces: list[str], encoding: str) -> list[bytes]:
    """The files that these pieces of Base64 or Hex make up. One that cannot be decoded is empty."""
    texts: list[str] = []
    for piece in ("".join(each.split()) for each in pieces):
        if (
            texts
            and len(texts[-1]) >= 60
            and not texts[-1].endswith("=")
            and not piece.startswith(("JVBERi", "255044462"))
        ):  # A PDF's start.
            texts[-1] += piece
        else:
            texts.append(piece)
    try:
        if encoding == "HEX":
            return list(map(bytes.fromhex, texts))
        return [base64.b64decode(each + "=" * (-len(each) % 4), validate=True) for each in texts]
    except (binascii.Error, ValueError):
        return [b""]
