"""A file of HL7 v2 messages, with or without a batch around them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from regdesk.domain.messages import FileProblem, Reason
from regdesk.domain.report import Reject, Report
from regdesk.intake.formats.detection import FileFormat
from regdesk.intake.formats.hl7_message import Hl7Message, Hl7MessageError
from regdesk.intake.formats.text import bounded_lines, open_text
from regdesk.intake.source import Source

# Narrow, since a line of a report may start with "MSH-6" or end in "MSS|".
_ENVELOPE = re.compile(r"(MSH|FHS|BHS)(\||[^\w\s]{4})|[BF]TS([^\w\s]|$)")
_SEGMENT = re.compile(
    r"(OB[RX]|ORC|NTE|P[IV][D12]|PD1|NK1|SPM|SAC|TQ[12]|CT[DI]|FT1|DSC|SFT|PRT|TXA|Z\w\w)[^\w\s/,.:-]"
)
_FRAMING = "\r\n\v\x1c\x1a\ufeff"  # Left by network capture, and by joining files end to end.


class Hl7Source(Source):
    """Gives each message's reports, and a reject for a damaged message or a batch whose count is wrong."""

    def __init__(self, path: Path, encoding: str) -> None:
        super().__init__(path, FileFormat.HL7)
        self._encoding = encoding

    def _read(self) -> Iterator[Report | Reject]:
        messages = 0
        batch_start: int | None = None  # How many messages came before the batch that is still open.
        for segments, is_last in self._blocks():
            segment_type = segments[0][:3]
            if segment_type == "MSH":
                messages += 1
                cut_short = is_last and (batch_start is not None or _ends_abruptly(segments))
                yield from self._message(segments, f"message {messages}", cut_short)
            elif segment_type == "BHS":
                batch_start = messages
            elif segment_type == "BTS":
                declared = re.match(r"BTS.(\d{1,9})", segments[0])
                found = messages - (batch_start or 0)
                if declared and int(declared[1]) != found:
                    reason = FileProblem.HL7_BATCH_MISCOUNTED(declared=declared[1], found=found)
                    yield Reject(self.path.name, f"batch ending at message {messages}", reason)
                batch_start = None
            if segment_type != "MSH" and any(segment.startswith(("OBR", "OBX")) for segment in segments):
                reason = FileProblem.HL7_NO_HEADER()
                yield Reject(self.path.name, f"after message {messages}", reason)
        if batch_start is not None:
            reason = FileProblem.HL7_BATCH_NOT_CLOSED()
            yield Reject(self.path.name, "end of the file", reason)

    def _blocks(self) -> Iterator[tuple[list[str], bool]]:
        """Gives (segments, is_last) for each message, and for each header or trailer of a batch."""
        segments: list[str] = []
        with open_text(self.path, self._encoding) as stream:
            for raw in bounded_lines(self.path, stream):
                line = raw.strip(_FRAMING).lstrip()
                if not line:
                    continue
                if segments and _ENVELOPE.match(line):
                    self.fraction_read = min(stream.buffer.tell() / self.size, 1.0)
                    yield segments, False
                    segments = []
                if segments and segments[-1].startswith(("OBX", "NTE")) and not _SEGMENT.match(line):
                    segments[-1] += f"\n{line}"  # A line break that the lab did not escape.
                else:
                    segments.append(line)
        if segments:
            yield segments, True

    def _message(self, segments: list[str], place: str, cut_short: bool) -> Iterator[Report | Reject]:
        try:
            reports = Hl7Message(segments).reports()
        except Hl7MessageError as error:
            yield Reject(self.path.name, place, Reason.MESSAGE_CUT_SHORT() if cut_short else error.message)
            return
        for number, report in enumerate(reports, 1):
            yield replace(
                report,
                file=self.path.name,
                place=f"{place}, report {number}" if len(reports) > 1 else place,
                file_digest="" if report.accession or report.patient else self._digest,
                problem=Reason.MESSAGE_CUT_SHORT() if cut_short else report.problem,
            )


def _ends_abruptly(segments: list[str]) -> bool:
    """Whether the last OBX segment stops before its status (OBX-11), though the one above it has one."""
    *_, above, last = [0, 0, *(segment.count(segment[3:4]) for segment in segments if segment.startswith("OBX"))]
    return segments[-1].startswith("OBX") and last < 11 <= above
