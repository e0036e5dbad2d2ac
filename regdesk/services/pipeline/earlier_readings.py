"""Matches reports to what 0.3.0 stored from the same files.

It missed some ids and text that are read now, so a report's identity and version may differ from the stored ones.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from regdesk.domain.identity.ids import PatientId
from regdesk.domain.identity.person import Person
from regdesk.domain.report import KEY_BYTES, Report
from regdesk.intake.formats.markup import plain_text
from regdesk.services.version_changes import follow_new_versions
from regdesk.storage.repositories import Repositories
from regdesk.storage.repositories.reports.earlier_readings import EarlierReading
from regdesk.storage.workspace import Workspace

_OWN_WORDS = {"synoptic", "report", "other", "oth"}  # What 0.3.0 wrote into the text of some HL7 messages.


def matched_to_earlier_readings(workspace: Workspace, reports: Sequence[Report], last_version: int) -> list[Report]:
    """The reports, changed so that each is a duplicate or an amendment of its earlier reading, if it has one.

    A stored report takes the ids and date that are now found. `last_version` is the key of the last that 0.3.0 stored.
    """
    with workspace.reading() as store:
        readings = _candidates(store, reports, last_version)
        if not readings:
            return list(reports)
        taken = {identity for identity, _ in store.versions.digests(reports)}
        texts = store.earlier_readings.texts([each.version for each in readings])
    by_place, by_identity = defaultdict(list), defaultdict(list)
    for reading in readings:
        by_place[_row_or_message(reading.report.place)].append(reading)
        by_identity[reading.identity].append(reading)
    claimed = {each.identity for each in reports}  # A stored report that one of these is, no other can be.

    matched, identified = [], []
    for report in reports:
        alike = [
            each
            for each in by_place[_row_or_message(report.place)]
            if _has_same_ids(each.report, report) and _is_same_text(texts[each.version], report.text)
        ]
        own = by_identity[report.identity]
        others = [each for each in by_identity[report.former_identity] or alike if each.identity not in claimed]
        if others and (report.accession or report.identity not in taken):
            own, earlier = by_identity[others[0].identity], others[0]
            claimed.add(earlier.identity)
            if report.identity in taken:  # 0.3.0 stored two versions as two reports, and each may have decisions.
                report = replace(report, stored_key=earlier.key)
            else:
                taken.add(report.identity)
                identified.append((earlier.key, report))
        for reading in own:
            is_same_row = reading in alike and reading.report.file == report.file
            is_misdated = (report.collected or report.note) and report.collected != reading.report.collected
            if is_same_row and is_misdated and reading.is_current and reading.identity == report.identity:
                identified.append((reading.key, report))
            is_superseded = is_same_row and reading.is_followed_in_import
            is_unchanged = texts[reading.version].split() == report.text.split()
            if is_superseded or (is_unchanged and reading.report.problem == report.problem):
                report = replace(report, text=texts[reading.version], problem=reading.report.problem, keeps_text=False)
        matched.append(report)
    if identified:
        _give_ids(workspace, dict(identified))
    return matched


def _candidates(store: Repositories, reports: Sequence[Report], last_version: int) -> list[EarlierReading]:
    identities = {identity for each in reports for identity in (each.identity, each.former_identity)}
    respelled = [replace(each, report_id=_spellings(each.accession)[1]) for each in reports if each.accession]
    accession_keys = {each[:KEY_BYTES] for each in identities} | {each.accession_key for each in respelled}
    people = [Person((PatientId(spelling),)) for each in reports for spelling in _spellings(each.patient) if spelling]
    patients = store.patient_links.index_for(people).records
    places = {_row_or_message(each.place) for each in reports}
    return [
        each
        for each in store.earlier_readings.find(accession_keys, list(patients), last_version)
        if each.identity in identities or _row_or_message(each.report.place) in places
    ]


def _give_ids(workspace: Workspace, identified: Mapping[int, Report]) -> None:
    with workspace.writing() as store:
        entry = store.log.record("ids found", f"Reports whose ids or date were read again: {len(identified):,}.")
        changes = {}
        for key, known in store.versions.load(identified).items():
            ids = {name: getattr(identified[key], name) for name in ("report_id", "patient_id", "collected")}
            restated = [replace(each, report=replace(each.report, **ids)) for each in known.versions]
            store.versions.restate(restated)
            store.earlier_readings.set_accession(key, identified[key].accession_key, restated)
            changes[key] = known.current.report, replace(known.current.report, **ids)
        follow_new_versions(store, changes, entry)


def _spellings(written_id: str) -> tuple[str, str]:
    """An id, and the bare number that 0.3.0 read if its prefix came from a cell's format."""
    number = re.search(r"[1-9]\d*$", written_id)
    return written_id, number[0] if number else written_id


def _has_same_ids(stored: Report, now: Report) -> bool:
    return (
        stored.lab == now.lab
        and stored.patient in _spellings(now.patient)
        and stored.accession in ("", *_spellings(now.accession))
        and bool(stored.patient or stored.accession)
        and (stored.collected == now.collected or stored.file == now.file)
    )


def _is_same_text(stored: str, now: str) -> bool:
    """Whether one has every word of the other. Words with accents are left out, since they may have been garbled."""
    one, other = (
        set(re.findall(r"[a-z0-9]+", " ".join(word for word in text.lower().split() if word.isascii()))) - _OWN_WORDS
        for text in (plain_text(stored)[0], now)
    )
    return one <= other or bool(other and other <= one)


def _row_or_message(place: str) -> str:
    return re.sub(r", report \d+$", "", place)
