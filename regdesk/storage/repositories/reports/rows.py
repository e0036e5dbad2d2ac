"""Turns a report's version into the columns of `versions` and `version_facts`, and back."""

import json
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import msgspec

from regdesk.domain.identity.ids import PatientId
from regdesk.domain.identity.person import Person, search_words
from regdesk.domain.report import Report
from regdesk.domain.versions.history import Version
from regdesk.storage.message_json import as_dict, from_dict

_MESSAGES = ("problem", "note", "doubt")
_DETAILS = ("extra", "file", "place", "named_by_file", *_MESSAGES)  # Report's fields in `versions.details`.


class Facts(msgspec.Struct, omit_defaults=True):
    """The fields of a version's Report that are in `version_facts`, and `Version.own`. The names are on the disk."""

    patient_id: str = ""
    collected: str = ""
    name: str = ""
    born: str = ""
    sex: str = ""
    id_issuer: str = ""
    other_ids: tuple[PatientId, ...] = ()
    issued: str = ""
    is_correction: bool = False
    is_addendum: bool = False
    keeps_text: bool = False
    written_dates: tuple[str, str] = ("", "")
    dates_corrected: bool = False
    own: tuple[int, int] | None = None


_FACTS = [each.name for each in fields(Report) if each.name in Facts.__struct_fields__]
_NO_FACTS = Facts()
decode_facts = msgspec.json.Decoder(Facts).decode
decode_people = msgspec.json.Decoder(tuple[Person, ...]).decode


def encode_people(people: Sequence[Person]) -> str:
    return msgspec.json.encode(people).decode()


def encode_facts(version: Version) -> str:
    given = {name: value for name in _FACTS if (value := getattr(version.report, name)) != getattr(_NO_FACTS, name)}
    facts = Facts(**given, own=version.own)  # Only a field that is not given is left out of the JSON.
    return msgspec.json.encode(facts).decode()


def encode_details(report: Report) -> str:
    return json.dumps({name: value for name in _DETAILS if (value := getattr(report, name))}, default=as_dict)


def searched_ids(report_id: str, people: Sequence[Person]) -> str:
    """The column `versions.ids`."""
    return f"{report_id} {search_words(people)}"


def report_from_row(text: str, report_id: str, lab: str, details: dict[str, Any], facts: Facts) -> Report:
    messages: dict[str, Any] = {name: from_dict(details[name]) for name in _MESSAGES if name in details}
    return Report(text, report_id, lab=lab, **{name: getattr(facts, name) for name in _FACTS}, **(details | messages))
