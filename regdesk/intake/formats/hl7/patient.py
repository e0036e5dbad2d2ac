"""What a PID segment says of the patient."""

import re
from typing import NamedTuple

from regdesk.domain.identity.details import read_birth_date, read_name, read_sex
from regdesk.domain.identity.ids import PatientId, id_key, names_a_patient
from regdesk.intake.column_names import SOCIAL_SECURITY_VALUE
from regdesk.intake.formats.hl7.segment import Segment, item

_RECORD_NUMBERS = ("MR", "PI", "LR")  # Types of id, the best first.
_ACROSS_LABS = {"MR", "JHN", "HC", "NH", "NI", "PHN", "PT", "PN", "RRI"}
_OF_A_VISIT = {"AN", "VN", "ACSN", "PLAC", "FILL"}  # These change from visit to visit.
_NEVER_STORED = {"SS", "SSN", "SSA", "USSSA", "SIN", "DL", "PPN"}
_ID_FIELDS = (3, 4, 2)  # The best first.
_NAME, _BORN, _SEX, _SOCIAL_SECURITY = 5, 7, 8, 19
_ISSUER, _FACILITY, _NAME_TYPE = 2, 4, 6  # Components. The first two count from the one after the id.


class Hl7Patient(NamedTuple):
    main_id: PatientId = PatientId("")
    other_ids: tuple[PatientId, ...] = ()
    name: str = ""
    born: str = ""
    sex: str = ""


def read_patient(segment: Segment) -> Hl7Patient:
    """No id that it gives is ever a Social Security number."""
    ranked = sorted(_ranked_ids(segment), key=lambda each: each[0])
    main_id = ranked[0][2] if ranked else PatientId("")
    others = {id_key(each.value): each for _, is_typed, each in ranked if is_typed and names_a_patient(each.value)}
    others.pop(id_key(main_id.value), None)
    names = segment.repetitions(_NAME)
    name = next((each for each in names if item(each, _NAME_TYPE).upper() == "L"), names[0])  # The legal name.
    surname = name[0].split(segment.syntax.subcomponent)[0]
    return Hl7Patient(
        main_id,
        tuple(others.values()),
        read_name(surname, " ".join(name[1:4])),
        read_birth_date(segment.part(_BORN), None),
        read_sex(segment.part(_SEX)),
    )


def _ranked_ids(segment: Segment) -> list[tuple[tuple[bool, int, int], bool, PatientId]]:
    """Each id after its rank, which is lowest for the best, and whether another lab may know the patient by it."""
    social_security, ranked = re.sub(r"\D", "", segment.raw(_SOCIAL_SECURITY)), []
    for field_rank, position in enumerate(_ID_FIELDS):
        for value, *about in segment.repetitions(position) if segment.raw(position) else ():
            labels = {word.upper() for part in about for word in part.split(segment.syntax.subcomponent)}
            rank = next((rank for rank, id_type in enumerate(_RECORD_NUMBERS) if id_type in labels), None)
            looks_social = value == social_security or SOCIAL_SECURITY_VALUE.fullmatch(value)
            if not value.strip('"') or labels & _NEVER_STORED or (looks_social and rank is None):
                continue
            is_typed = not looks_social and bool(labels & _ACROSS_LABS)
            if rank is None:
                rank = len(_RECORD_NUMBERS) + bool(re.fullmatch(r"\d{9}", value))
            issuers = (
                part for at in (_ISSUER, _FACILITY) for part in item(about, at).split(segment.syntax.subcomponent)
            )
            # Some labs put the type where the issuer should be.
            issuer = next((each for each in issuers if each and each.upper() not in (*_RECORD_NUMBERS, "MRN")), "")
            ranked.append(((bool(labels & _OF_A_VISIT), field_rank, rank), is_typed, PatientId(value, issuer)))
    return ranked
