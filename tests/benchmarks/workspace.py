"""Times what the window asks of a large workspace: python tests/benchmarks/workspace.py [REPORTS] [--plans]

Each read is timed just after a write, which empties the other connections' page caches, as a decision does.
"""

import random
import sys
import time
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import event, update

from regdesk.bundled import SAMPLE_REPORTS, STARTER_MODEL
from regdesk.domain.filter import Filter
from regdesk.domain.prediction import UNSURE
from regdesk.domain.progress import silent
from regdesk.domain.report import Report
from regdesk.domain.result import Status, arrived
from regdesk.domain.tally import Tally
from regdesk.domain.task import TUMOR_GROUP
from regdesk.inference.model import Model
from regdesk.intake.layout import Choices
from regdesk.operations import auditing, browsing, exporting, importing, patients, review, thresholds
from regdesk.operations.classify import Wanted
from regdesk.operations.patients import Listing, PatientFilter
from regdesk.operations.reading import open_sources, read_reports
from regdesk.store import arrivals, journal
from regdesk.store.schema import imports
from regdesk.store.workspace import Workspace

QUEUE = Filter(status=Status.REVIEW)
FILTERS = {
    "everything": Filter(),
    "queue": QUEUE,
    "queue, group": replace(QUEUE, codes={"tumor_group": "NONE"}),
    "queue, reason": replace(QUEUE, reason=UNSURE),
    "queue, lab": replace(QUEUE, lab="Lab 2"),
    "search, common word": Filter(search="carcinoma"),
    "search, phrase": Filter(search='"lymph node"'),
    "search, id": Filter(search="S-0000123"),
    "group": Filter(codes={"tumor_group": "BR"}),
    "no metastasis": Filter(codes={"metastasis": "negative"}),
    "auto-coded": Filter(status=Status.AUTO),
    "corrected": Filter(status=Status.CORRECTED),
    "lab": Filter(lab="Lab 2"),
    "one month": Filter(since="2021-03-01", until="2021-03-31"),
    "since": Filter(since="2017-01-01"),
    "one import": Filter(import_key=1),
    "several at once": Filter("carcinoma", {"tumor_group": "BR"}, Status.AUTO, "Lab 2", "2018-01-01"),
}


def build(workspace, count):
    """The samples' texts and predictions, over and over: 2.5 reports a patient, and a fifth more sent for review."""
    model, chance, tally = Model(STARTER_MODEL), random.Random(0), Tally()
    texts = [each.report.text for each in read_reports(open_sources([SAMPLE_REPORTS], Choices(), tally), tally)]
    samples = list(zip(texts, model.predict(texts), strict=True))
    key = importing.import_reports(workspace, [], model, Tally(), silent).key
    for start in range(0, count, 2000):
        batch, vectors = [], []
        for number in range(start, min(start + 2000, count)):
            patient = chance.randrange(count * 2 // 5 + 1)
            text, verdict = chance.choice(samples) if chance.random() < 0.2 else samples[patient % len(samples)]
            day = date(2016, 1, 1) + timedelta(patient % 3000 + chance.choice([0, 0, 10, 40, 400]))
            report = Report(text, f"S-{number:07}", f"{patient:07}", day.isoformat(), f"Lab {patient % 5}")
            said = verdict.predictions
            if chance.random() < 0.2:
                said = said | {"tumor_group": replace(said["tumor_group"], confidence=0.8, reason=UNSURE)}
            batch.append(arrived(report, said, model.version, None))
            vectors.append(verdict.embeddings)
        with workspace.writing() as db:
            stored = arrivals.store(db, batch, key, journal.record(db, "imported"))
            arrivals.cache_embeddings(db, [(each.key, vector) for each, vector in zip(stored, vectors, strict=True)])
    with workspace.writing() as db:
        db.execute(update(imports).values(new=count))
        journal.set_setting(db, "model", model.version)


def show_plan(connection, cursor, statement, parameters, context, many):
    if statement.startswith("SELECT") and "settings" not in statement and "?, ?, ?, ?" not in statement:
        steps = cursor.connection.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
        print("     ", "; ".join(step[-1] for step in steps))


def timed(name, work, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    outcome = work(*arguments)
    print(f"{name:42}{(time.perf_counter() - wall) * 1000:12,.1f} ms{(time.process_time() - cpu) * 1000:12,.1f} ms CPU")
    return outcome


def decide_and_show_next(workspace, seen, following):
    review.decide(workspace, seen, {"tumor_group": "OTHER", "metastasis": "negative"})
    browsing.detail(workspace, seen.key)
    browsing.detail(workspace, following.key)


def measure(workspace, folder):
    def cold(name, work, *arguments):
        with workspace.reading(), workspace.writing() as db:  # Holding one connection makes another one write.
            journal.record(db, "timed")
        return timed(name, work, workspace, *arguments)

    queue = browsing.report_page(workspace, QUEUE, None).rows
    for at in range(3):
        cold("decide, and show the next report", decide_and_show_next, queue[at], queue[at + 1])
    cold("overview", browsing.overview)
    for name, wanted in FILTERS.items():
        page = cold(f"{name}: first page", browsing.report_page, wanted, None)
        if page.after is not None:
            cold(f"{name}: next page", browsing.report_page, wanted, page.after)
        cold(f"{name}: count", browsing.count_reports, wanted)
    for listing in Listing:
        cold(f"{listing.lower()}: first page", patients.patient_page, PatientFilter(listing), None)
    cold("patient search, no match", patients.patient_page, PatientFilter(search="x"), None)
    cold("import history", importing.import_history)
    cold("draw an audit sample", auditing.draw_sample, 100)
    cold("quality", auditing.quality, TUMOR_GROUP)
    cold("outlooks", thresholds.outlooks, TUMOR_GROUP)
    cold("export the late metastasis list", exporting.export_late_metastasis, folder / "late.csv", 120)
    cold("export everything, CSV", exporting.export_results, folder / "all.csv", Filter(), Wanted(), silent)
    review.add_note(workspace, queue[0].key, "Asked the lab")
    changes = Filter(changed_only=True)
    cold("export what changed, CSV", exporting.export_results, folder / "new.csv", changes, Wanted(), silent)
    cold("back up", Workspace.back_up, folder / "backup")
    cold("erase a patient", patients.erase_patient, queue[0].report.patient_id)


def main(count, plans):
    with TemporaryDirectory() as name:
        folder = Path(name)
        with Workspace.create(folder / "workspace", throwaway=True) as workspace:
            timed(f"build {count:,} reports", build, workspace, count)
        print(f"{sum(file.stat().st_size for file in workspace.folder.iterdir()) / 1e6:,.0f} MB")
        with timed("open", Workspace, workspace.folder, workspace.secret) as reopened:
            if plans:
                event.listen(reopened.engine, "before_cursor_execute", show_plan)
            measure(reopened, folder)


if __name__ == "__main__":
    main(next((int(each) for each in sys.argv[1:] if each.isdigit()), 500_000), "--plans" in sys.argv)
