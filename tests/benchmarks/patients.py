"""Times the matching of patients, and counts its errors: python -m tests.benchmarks.patients 5000 50000 500000"""

import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from regdesk.domain.report import Report
from regdesk.domain.versions.history import Version
from regdesk.storage.workspace import Workspace
from tests.support.made_up_patients import sightings

_PER_TRANSACTION = 192  # As in an import.


def store_and_link(workspace, seen):
    """Stores a report for each sighting, with no answers. Returns each one's patient, and the CPU time to link."""
    keys, seconds = [], 0.0
    with workspace.writing() as store:
        import_key = store.imports.begin(1)
    for start in range(0, len(seen), _PER_TRANSACTION):
        reports = [
            Report("", f"S{at}", each.patient_id, lab=each.lab, name=each.name, born=each.born, sex=each.sex)
            for at, each in enumerate(seen[start : start + _PER_TRANSACTION], start)
        ]
        with workspace.writing() as store:
            new = dict(zip(store.versions.add_reports(reports, 1), reports, strict=True))
            store.versions.add({key: Version.of(report) for key, report in new.items()}, import_key)
            began = time.process_time()
            store.patient_links.link({key: report.person for key, report in new.items()})
        seconds += time.process_time() - began  # With the commit.
        keys += new
    with workspace.reading() as store:
        patients = store.patient_links.patients_of(keys)
    return [patients[key] for key in keys], seconds


def errors(workspace, seen, patients):
    """Records that hold two people, the share of true duplicates that are merged or offered, and the pairs offered."""
    with workspace.reading() as store:
        offered = {(each.first.key, each.second.key) for each in store.patients.doubts()}
    people, records = defaultdict(set), defaultdict(list)
    for each, patient in zip(seen, patients, strict=True):
        people[patient].add(each.person)
        records[each.person].append(patient)
    pairs = [tuple(sorted(each)) for each in records.values() if len(each) == 2]
    found = sum(first == second or (first, second) in offered for first, second in pairs)
    return sum(len(each) > 1 for each in people.values()), found / len(pairs), len(offered), len(pairs)


def main():
    for people in map(int, sys.argv[1:]):
        seen = sightings(people, seed=1)
        with TemporaryDirectory() as folder, Workspace.create(Path(folder, "workspace"), throwaway=True) as workspace:
            patients, seconds = store_and_link(workspace, seen)
            wrong, found, offered, duplicates = errors(workspace, seen, patients)
        print(
            f"{people:,} people: {seconds:.1f} s, {seconds / len(seen) * 1000:.2f} ms a record. "
            f"Wrongly merged: {wrong}. Found {found:.2%} of {duplicates:,} duplicates, in {offered:,} pairs."
        )


if __name__ == "__main__":
    main()
