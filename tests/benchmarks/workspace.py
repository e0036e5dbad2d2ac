"""Times a large workspace: python -m tests.benchmarks.workspace [--texts FILE] [--keep FOLDER] [reads window long]

Each read is timed just after a write, which empties the other connections' page caches, as a decision does.
"""

from dataclasses import replace

from sqlalchemy import event

from regdesk.domain.filter import Filter
from regdesk.domain.messages import Reason
from regdesk.domain.progress import silent
from regdesk.domain.result import Status
from regdesk.domain.task import TUMOR_GROUP
from regdesk.services import exports
from regdesk.services.audit import sampling, thresholds
from regdesk.services.models import library
from regdesk.services.patients import erasure, lists
from regdesk.services.patients.lists import PatientFilter, PatientList
from regdesk.services.pipeline import importing
from regdesk.services.pipeline.export_options import ExportOptions
from regdesk.services.review import browsing, decisions
from regdesk.storage.keys import Credentials
from regdesk.storage.workspace import Workspace
from tests.benchmarks.big import arguments, big_workspace, texts_of, timed

QUEUE = Filter(status=Status.REVIEW)
FILTERS = {
    "everything": Filter(),
    "queue": QUEUE,
    "queue, group": replace(QUEUE, codes={"tumor_group": "NONE"}),
    "queue, reason": replace(QUEUE, reason=Reason.UNSURE),
    "queue, lab": replace(QUEUE, lab="Lab 2"),
    "queue, import": replace(QUEUE, import_key=2),
    "queue, search": replace(QUEUE, search="melanoma"),
    "queue, common word": replace(QUEUE, search="carcinoma"),
    "search, rare word": Filter(search="pheochromocytoma"),
    "search, patient": Filter(search="P0000123"),
    "search, common word": Filter(search="carcinoma"),
    "search, phrase": Filter(search='"lymph node"'),
    "search, id": Filter(search="S-0000123"),
    "group": Filter(codes={"tumor_group": "BR"}),
    "nothing matches": Filter(codes={"tumor_group": "LK", "metastasis": "undetermined"}),
    "no metastasis": Filter(codes={"metastasis": "negative"}),
    "auto-coded": Filter(status=Status.AUTO),
    "corrected": Filter(status=Status.CORRECTED),
    "lab": Filter(lab="Lab 2"),
    "one month": Filter(since="2021-03-01", until="2021-03-31"),
    "since": Filter(since="2017-01-01"),
    "one import": Filter(import_key=1),
    "several at once": Filter("", {"tumor_group": "BR"}, Status.AUTO, "Lab 2", "2018-01-01"),
    "several, and a common word": Filter("carcinoma", {"tumor_group": "BR"}, Status.AUTO, "Lab 2", "2018-01-01"),
}


def show_plan(connection, cursor, statement, parameters, context, many):
    if statement.startswith("SELECT") and "settings" not in statement and "?, ?, ?, ?" not in statement:
        steps = cursor.connection.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
        print("     ", "; ".join(step[-1] for step in steps))


def decide_and_show_next(workspace, seen, following):
    decisions.decide(workspace, seen, {"tumor_group": "OTHER", "metastasis": "negative"})
    browsing.detail(workspace, seen.key)
    browsing.detail(workspace, following.key)


def time_reads(workspace):
    def cold(name, work, *given):
        with workspace.writing() as store:
            store.log.record("timed")
        return timed(name, work, workspace, *given)

    queue = browsing.report_page(workspace, QUEUE, None).rows
    for at in range(3):
        cold("decide, and show the next report", decide_and_show_next, queue[at], queue[at + 1])
    print(f"{cold('overview', browsing.overview).waiting:,} reports wait for review")
    for name, wanted in FILTERS.items():
        page = cold(f"{name}: first page", browsing.report_page, wanted, None)
        if page.after is not None:
            cold(f"{name}: next page", browsing.report_page, wanted, page.after)
        cold(f"{name}: count", browsing.count_reports, wanted)
    for listing in PatientList:
        cold(f"Patients, {listing.lower()}", lists.patient_page, PatientFilter(listing), None)
    cold("Patients, a search with no match", lists.patient_page, PatientFilter(search="x"), None)
    cold("Import history", importing.import_history)
    cold("Quality, the audit", sampling.quality, TUMOR_GROUP)
    cold("Quality, the thresholds", thresholds.threshold_estimates, TUMOR_GROUP)
    cold("Quality, the log", browsing.recent_log)
    cold("Models", lambda _: (library.stored_models(workspace), library.activation_status(workspace)))


def time_long_work(workspace, scratch):
    first = browsing.report_page(workspace, QUEUE, None).rows[0]
    timed("draw an audit sample", sampling.draw_sample, workspace, 100)
    timed("export the late metastasis list", exports.export_late_metastasis, workspace, scratch / "late.csv", 120)
    timed(
        "export everything, CSV",
        exports.export_results,
        workspace,
        scratch / "all.csv",
        Filter(),
        ExportOptions(),
        silent,
    )
    decisions.add_note(workspace, first.key, "Asked the lab")
    changes = Filter(changed_only=True)
    timed(
        "export what changed, CSV",
        exports.export_results,
        workspace,
        scratch / "new.csv",
        changes,
        ExportOptions(),
        silent,
    )
    timed("back up", workspace.back_up, scratch / "backup")
    credentials = Credentials.from_environment()
    timed("restore", Workspace.restore, scratch / "backup", scratch / "restored", credentials).close()
    timed("erase a patient", erasure.erase_patient, workspace, first.patient.key)


def main():
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="*", default=["reads", "window", "long"])
    parser.add_argument("--plans", action="store_true", help="Prints each query's plan.")
    given = parser.parse_args()
    with big_workspace(given) as (closed, scratch):
        with timed("open, once unlocked", Workspace, closed.folder, closed.secret) as workspace:
            if given.plans:
                event.listen(workspace.engine, "before_cursor_execute", show_plan)
            if "reads" in given.parts:
                time_reads(workspace)
            if "long" in given.parts:
                time_long_work(workspace, scratch)
        if "window" in given.parts:
            from tests.benchmarks.workspace_window import time_window

            time_window(closed.folder, texts_of(given.texts), scratch)


if __name__ == "__main__":
    main()
