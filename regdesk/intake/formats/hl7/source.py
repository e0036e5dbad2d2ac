"""A file of HL7 v2 messages, with or without a batch around them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from regdesk.domain.messages import FileProblem, Message, Reason
from regdesk.domain.report import Reject, Report
from regdesk.intake.formats.detection import FileFormat
from regdesk.intake.formats.hl7.message import read_message
from regdesk.intake.formats.hl7.segment import Hl7MessageError, item
from regdesk.intake.formats.text import bounded_lines, open_text
from regdesk.intake.prose import is_prose
from regdesk.intake.source import Source

# Narrow, since a line of a report may start with "MSH-6" or end in "MSS|".
_ENVELOPE = re.compile(r"(MSH|FHS|BHS)(\||[^\w\s]{4})|[BF]TS([^\w\s]|$)")
_SEGMENT = re.compile(
    r"(OB[RX]|ORC|NTE|P[IV][D12]|PD1|NK1|SPM|SAC|TQ[12]|CT[DI]|FT1|DSC|SFT|PRT|TXA|ADD|DG1|Z\w\w)[^\w\s/,.:-]|ADD$"
    r"|[A-Z]{2}[A-Z0-9]\|\d+\|"
)
_FRAMING = "\r\n\v\x1c\x1a\ufeff"  # Left by network capture, and by joining files end to end.
_CONTINUATION_POINTER = 13  # MSH-14, which names the DSC segment that a message goes on from.


class Hl7Source(Source):
    """Gives each message's reports, and a reject for a damaged message or a batch whose count is wrong."""

    def __init__(self, path: Path, encoding: str) -> None:
        super().__init__(path, FileFormat.HL7)
        # Each message names its own character set, so bytes that are not UTF-8 are kept for it to decode.
        self._encoding, self._errors = (encoding, "replace") if encoding == "utf_16" else ("utf_8", "surrogateescape")

    def _read(self) -> Iterator[Report | Reject]:
        messages = 0
        batch_start: int | None = None  # How many messages came before the batch that is still open.
        unfinished: dict[str, tuple[list[str], str]] = {}  # Segments and place, by continuation pointer.
        for segments, is_last in self._blocks():
            segment_type = segments[0][:3]
            if segment_type == "MSH":
                messages += 1
                cut_short = is_last and (batch_start is not None or _ends_abruptly(segments))
                yield from self._message_or_piece(segments, f"message {messages}", cut_short, unfinished)
            elif segment_type == "BHS":
                batch_start = messages
            elif segment_type == "BTS":
                declared = re.match(r"BTS.(\d{1,9})", segments[0])
                found = messages - (batch_start or 0)
                if declared and int(declared[1]) != found:
                    reason = FileProblem.HL7_BATCH_MISCOUNTED(declared=declared[1], found=found)
                    yield Reject(self.path.name, f"batch ending at message {messages}", reason)
                batch_start = None
            if segment_type != "MSH" and any(x.startswith(("OBR", "OBX")) or is_prose(x, True) for x in segments):
                yield Reject(self.path.name, f"after message {messages}", FileProblem.HL7_NO_HEADER())
        for segments, place in unfinished.values():
            yield from self._message(segments, place, Reason.MESSAGE_IN_PIECES())
        if batch_start is not None:
            yield Reject(self.path.name, "end of the file", FileProblem.HL7_BATCH_NOT_CLOSED())

    def _blocks(self) -> Iterator[tuple[list[str], bool]]:
        """Gives (segments, is_last) for each message, and for each header or trailer of a batch."""
        segments: list[list[str]] = []  # Each as its lines.
        with open_text(self.path, self._encoding, self._errors) as stream:
            for raw in bounded_lines(self.path, stream):
                line = raw.strip(_FRAMING).lstrip()
                if not line:
                    continue
                if segments and _ENVELOPE.match(line) and not (line[4:5].isalnum() and _stops_in_its_text(segments)):
                    self.fraction_read = min(stream.buffer.tell() / self.size, 1.0)
                    yield list(map("\n".join, segments)), False
                    segments = []
                if segments and not _SEGMENT.match(line) and _may_run_on(segments[-1]):
                    segments[-1].append(line)  # A line break that the lab did not escape.
                else:
                    segments.append([line])
        if segments:
            yield list(map("\n".join, segments)), True

    def _message_or_piece(
        self, segments: list[str], place: str, cut_short: bool, unfinished: dict[str, tuple[list[str], str]]
    ) -> Iterator[Report | Reject]:
        """Reads a message, or keeps it in `unfinished` if a later one goes on with it."""
        separator, problem = segments[0][3:4] or "|", Reason.MESSAGE_CUT_SHORT() if cut_short else None
        if pointer := item(segments[0].split(separator), _CONTINUATION_POINTER):
            if pointer in unfinished:
                earlier, place = unfinished.pop(pointer)
                segments = earlier + segments[1:]
            else:
                problem = Reason.MESSAGE_IN_PIECES()
        if not segments[-1].startswith("DSC") or not (pointer := item(segments[-1].split(separator), 1)):
            yield from self._message(segments, place, problem)
            return
        if pointer in unfinished:
            yield from self._message(*unfinished[pointer], Reason.MESSAGE_IN_PIECES())
        unfinished[pointer] = segments[:-1], place

    def _message(self, segments: list[str], place: str, problem: Message | None) -> Iterator[Report | Reject]:
        try:
            reports = read_message(_with_additions(segments), self.path)
        except Hl7MessageError as error:
            yield Reject(self.path.name, place, problem or error.message)
            return
        for number, report in enumerate(reports, 1):
            placed = replace(
                report,
                file=self.path.name,
                place=f"{place}, report {number}" if len(reports) > 1 else place,
                file_digest="" if report.patient else self.digest,
                problem=problem or report.problem,
            )
            # 0.3.0 looked for the accession only in OBR-3.
            yield placed if report.patient else replace(placed, former_identity=replace(placed, report_id="").identity)


def _with_additions(segments: list[str]) -> list[str]:
    """Joins each ADD segment to the one that it continues."""
    joined: list[list[str]] = []
    for segment in segments:
        if len(joined) > 1 and segment.startswith("ADD") and _SEGMENT.match(segment):
            # The standard cuts a segment anywhere. Some labs finish the OBX, and then add to its text.
            if _is_finished(joined[-1][0]) and len(joined[-1]) == 1:
                separator, fields = segment[3:4], joined[-1][0].split(joined[-1][0][3])
                fields[5] += f"\n{segment[4:].rstrip(separator)}"
                joined[-1] = [joined[-1][0][3].join(fields)]
            else:
                joined[-1].append(segment[4:])
        else:
            joined.append([segment])
    return list(map("".join, joined))


def _is_finished(segment: str) -> bool:
    """Whether it is an OBX segment that has reached its status."""
    return segment.startswith("OBX") and len(item(segment.split(segment[3:4] or "|"), 11)) == 1


def _may_run_on(lines: list[str]) -> bool:
    """Whether the next line can be more of this segment's text."""
    if not lines[0].startswith(("OBX", "NTE", "ADD")):
        return False
    return not (_is_finished(lines[0]) or re.search(r"([^\w\s])\1{5}[A-Z](\1|$)", lines[-1]))


def _stops_in_its_text(segments: list[list[str]]) -> bool:
    return segments[-1][0].startswith("OBX") and _may_run_on(segments[-1]) and segments[-1][0].count("|") == 5


def _ends_abruptly(segments: list[str]) -> bool:
    """Whether the last OBX segment stops before its status (OBX-11), though the one above it has one."""
    *_, above, last = [0, 0, *(segment.count(segment[3:4]) for segment in segments if segment.startswith("OBX"))]
    return segments[-1].startswith("OBX") and last < 11 <= above
