"""Accounts for the words in all fields but those that hold a report's text, so that none is dropped unseen."""

import re
from collections.abc import Iterable, Iterator

from regdesk.domain.messages import Message, Reason
from regdesk.intake.formats.hl7.observations import COMMENT, HISTORY, PERSONAL_TYPES, ReportText, name_of
from regdesk.intake.formats.hl7.segment import Segment
from regdesk.intake.prose import adds_a_finding, findings_in, is_denied_or_past, is_prose, is_repeated_in, is_statement

# These hold names, addresses and routing, which must not reach the model.
_PERSONAL_SEGMENTS = {"MSH", "SFT", "EVN", "PID", "PD1", "NK1", "PV1", "GT1", "IN1", "IN2", "ROL", "PRT", "CTD", "ORC"}
_CLINICAL_FIELDS = {("OBR", 13), ("OBR", 31), ("PV2", 3), ("DG1", 3), ("DG1", 4)}  # Why the test was ordered.
_SPECIMEN_FIELDS = {("OBR", 15), ("OBR", 39), ("OBR", 44), *(("SPM", position) for position in (4, 5, 7, 8, 9, 14))}
_STANDARD_SEGMENTS = {"OBR", "OBX", "SPM", "DG1", "PV2", "SAC", "TQ1", "FT1"}
_LETTERS = re.compile(r"[A-Za-z]{3}|[89]\d{3}/[236]|M-?[89]\d{4}")


def add_other_fields(text: ReportText, segments: Iterable[Segment]) -> Message | None:
    """Adds to `text` the prose of the segments' other fields.

    Returns a reason for review if one of them names a tumor that the report itself does not. Nothing says what such
    a field means, unless the standard keeps it for the clinical history and it reads like one.
    """
    own, problem, added = str(text), None, set()
    for segment, position, value, is_coded in _values(segments):
        where = (segment.name, position)
        is_history = where in _CLINICAL_FIELDS
        heading = HISTORY if is_history else "SPECIMEN" if where in _SPECIMEN_FIELDS else COMMENT
        is_known = is_history or where in _SPECIMEN_FIELDS or segment.name == "NTE"
        is_personal = segment.name in _PERSONAL_SEGMENTS or (segment.name in _STANDARD_SEGMENTS and not is_known)
        has_finding = bool(findings_in(value, is_personal))
        if not (has_finding or is_prose(value, is_personal)) or value in added:
            continue
        is_name = where == ("OBX", 3)
        if (is_name and _is_label(segment, value, own)) or (not is_name and is_repeated_in(value, own)):
            continue
        if not is_personal:
            text.add(heading, value)
            added.add(value)
        is_explained = (is_known and is_denied_or_past(value) and not is_statement(value.rstrip("."))) or (
            is_history and is_coded
        )
        said = re.sub(re.escape(value), "", own, flags=re.I) if is_name else own
        if not problem and not is_explained and adds_a_finding(value, said, is_personal or (where in _SPECIMEN_FIELDS)):
            problem = Reason.FINDING_IN_OTHER_FIELD(field=f"{segment.name}-{position}" if segment.name else "a line")
    return problem


def _is_label(observation: Segment, value: str, text: str) -> bool:
    """Whether a part of OBX-3 is a question or a section's name, as it should be, and no statement of its own."""
    if value.endswith(".") or re.search(r": \w", value):
        return False
    is_answered = bool(observation.raw(5).strip('" '))
    if value == name_of(observation):
        return not is_answered or f"{value.lower().rstrip(':')}:" in text.lower()
    return value == observation.part(3, 4) and bool(observation.part(3, 3))  # The name in a second coding system.


def _values(segments: Iterable[Segment]) -> Iterator[tuple[Segment, int, str, bool]]:
    """Each component that has letters: its segment, its field's position, itself, and whether it names a code."""
    for segment in segments:
        for position, written in enumerate(segment.fields):
            if position and len(written) > 2 and not _is_read_whole(segment, position) and _LETTERS.search(written):
                for components in segment.repetitions(position):
                    for at, value in enumerate(components):
                        if len(value) > 2:
                            yield segment, position, value, at in (1, 4) and bool(components[at - 1])


def _is_read_whole(segment: Segment, position: int) -> bool:
    if segment.name == "OBX":
        value_type = segment.raw(2).upper()  # A code has components that are not read.
        return position == 5 and not value_type.startswith("C") and value_type not in PERSONAL_TYPES
    return (segment.name, position) == ("NTE", 3)
