"""What follows when stored reports get another current version, or other details in it."""

from collections.abc import Mapping

from regdesk.domain.report import Report
from regdesk.domain.versions.matching import is_another_patient
from regdesk.domain.withdrawal import withdrawal_cause
from regdesk.storage.repositories import Repositories
from regdesk.storage.repositories.patients.links import Redescribed


def follow_new_versions(store: Repositories, by_key: Mapping[int, tuple[Report, Report]], entry: int) -> None:
    """Brings ids, dates, patients and withdrawals up to date. `by_key` has each report before and after log `entry`."""
    pairs = by_key.items()
    shown = {key: now for key, (before, now) in pairs if _shown(before) != _shown(now)}
    store.versions.set_ids(shown, entry)
    for key, (before, now) in pairs:
        if cause := withdrawal_cause(before, now):
            store.withdrawals.add({key: before}, cause, entry)
    people = {
        key: Redescribed(before.person, now.person, is_another_patient(before, now)) for key, (before, now) in pairs
    }
    if people:
        store.patient_links.relink(people)
    store.reports.update_shared_accessions(store.reports.accession_keys(shown), entry)


def _shown(report: Report) -> tuple[object, ...]:
    return report.report_id, report.patient_id, report.collected, report.person
