"""The reports in one ORU message."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from regdesk.domain.dates import read_date
from regdesk.domain.messages import FileProblem, Message, Reason
from regdesk.domain.report import Report
from regdesk.domain.versions.lab_time import SENT, latest_time, read_time
from regdesk.intake.formats.hl7.observations import Observations
from regdesk.intake.formats.hl7.other_fields import add_other_fields
from regdesk.intake.formats.hl7.patient import Hl7Patient, read_patient
from regdesk.intake.formats.hl7.segment import Hl7MessageError, Segment, Syntax
from regdesk.intake.statuses import gravest_problem, version_kind

_NOT_FOR_PRODUCTION = ("T", "D")  # MSH-11: training, and debugging.
_CANCELLED_ORDERS = {"CA", "OC", "CR"}  # ORC-1 and ORC-5.
_TEXT_SEGMENTS = ("OBX", "NTE")


@dataclass
class _Order:
    """The segments of one order, or of several that have one accession."""

    patient: Hl7Patient
    shared: list[Segment]  # The patient's and the message's own, which belong to all of their orders.
    segments: list[Segment] = field(default_factory=list)
    inherited: str = ""  # The accession in the ORC segment of the order above, if it has no ORC of its own.

    def named(self, name: str) -> list[Segment]:
        return [each for each in self.segments if each.name == name]

    @property
    def accession(self) -> str:
        """The lab's number for the order or, failing that, for the specimen."""
        numbers = [each.part(3) for name in ("OBR", "ORC") for each in self.named(name)]
        for specimen in self.named("SPM"):
            identifiers = (specimen.part(30), specimen.part(2, 1), specimen.part(2))
            entities = (each.split(specimen.syntax.subcomponent)[0] for each in identifiers)
            numbers += [each for each in entities if len(each) > 3]  # A shorter one only counts the jars.
        numbers += [each.part(29, 1).split(each.syntax.subcomponent)[0] for each in self.named("OBR")]  # Its parent.
        return next(filter(None, numbers), self.inherited)

    @property
    def collected(self) -> str:
        dates = [each.part(7) for each in self.named("OBR")]
        dates += [each.part(17).split(each.syntax.subcomponent)[0] for each in self.named("SPM")]
        return next(filter(None, dates), "")

    @property
    def issued(self) -> str:
        """When its result was last changed (OBR-22) or, failing that, when the message was made (MSH-7)."""
        latest = latest_time(read_time(each.part(22)) for each in self.named("OBR"))
        return latest or ((sent := read_time(self.shared[0].part(7))) and SENT + sent)

    @property
    def statuses(self) -> list[str]:
        controls = {each.part(position).upper() for each in self.named("ORC") for position in (1, 5)}
        return [each.part(25) for each in self.named("OBR")] + ["X"] * bool(controls & _CANCELLED_ORDERS)


def read_message(lines: list[str], path: Path) -> list[Report]:
    """Gives one report for each patient and accession. Raises Hl7MessageError if there is none.

    `lines` are the message's segments, and `path` is the file that it came in.
    """
    syntax = Syntax(lines[0])
    header, *segments = (Segment(line, syntax) for line in lines)
    if header.part(9).upper() not in ("ORU", ""):
        raise Hl7MessageError(FileProblem.HL7_NOT_A_RESULT())
    if header.part(11).upper() in _NOT_FOR_PRODUCTION:
        raise Hl7MessageError(FileProblem.HL7_TEST_MESSAGE())
    merged: dict[tuple[object, ...], _Order] = {}
    for order in _orders(header, segments):
        request = order.named("OBR")[0]
        key = (order.patient, order.accession) if order.accession else (order.patient, request.part(2), order.collected)
        if merged.setdefault(key, order) is not order:
            merged[key].segments += order.segments
    lab = header.part(4) or header.part(4, 1)
    return [_report(order, lab, path) for order in merged.values()]


def _orders(header: Segment, segments: list[Segment]) -> list[_Order]:
    """An order starts at its ORC segment if it has one, and else at its OBR."""
    if not any(each.name == "OBR" for each in segments):
        raise Hl7MessageError(FileProblem.HL7_NO_ORDER())
    orders: list[_Order] = []
    of_message = shared = [header]
    patient, order = Hl7Patient(), None
    for segment in segments:
        if segment.name == "PID":
            patient, order, shared = read_patient(segment), None, [*of_message]
        elif segment.name in ("ORC", "OBR") and (order is None or order.named("OBR")):
            above = next((each.part(3) for each in order.named("ORC")), order.inherited) if order else ""
            orders.append(order := _Order(patient, shared, inherited=above if segment.name == "OBR" else ""))
        (shared if order is None else order.segments).append(segment)
    whole = [each for each in orders if each.named("OBR")]
    for stray in (each for each in orders if not each.named("OBR")):
        own = [each for each in whole if each.patient == stray.patient]
        if not own and stray.named("OBX"):
            raise Hl7MessageError(FileProblem.HL7_NO_ORDER())
        for each in own[-1:]:
            each.segments += stray.segments
    if order is None and any(each.name == "OBX" for each in shared):
        raise Hl7MessageError(FileProblem.HL7_NO_ORDER())
    return whole


def _report(order: _Order, lab: str, path: Path) -> Report:
    everything = [*order.segments, *order.shared]
    observations = Observations([each for each in everything if each.name in _TEXT_SEGMENTS], path)
    problem: Message | None = observations.problem
    if problem == Reason.ATTACHMENT_UNREAD() and _only_refers_to_attachment(str(observations.text)):
        problem = Reason.TEXT_IN_ATTACHMENT()
    others = [each for each in everything if each.name not in _TEXT_SEGMENTS]
    elsewhere = add_other_fields(observations.text, [*observations.read, *others])
    collected, note = read_date(order.collected)
    patient, statuses = order.patient, [*order.statuses, *observations.statuses]
    is_correction, is_addendum = version_kind(statuses)
    return Report(
        str(observations.text),
        order.accession,
        patient.main_id.value,
        collected,
        lab,
        problem=gravest_problem(statuses) or problem or elsewhere,
        note=note,
        name=patient.name,
        born=patient.born,
        sex=patient.sex,
        id_issuer=patient.main_id.issuer,
        other_ids=patient.other_ids,
        issued=order.issued,
        is_correction=is_correction,
        is_addendum=is_addendum,
        keeps_text=observations.keeps_text,
    )


def _only_refers_to_attachment(text: str) -> bool:
    return not text or (len(text) < 300 and bool(re.search("attach|pdf|enclos", text, re.I)))
