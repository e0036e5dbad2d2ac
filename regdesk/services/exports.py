"""Writes a workspace's results, lists and log to files."""

from itertools import chain
from pathlib import Path

from sqlalchemy import Connection, select

from regdesk.domain.filter import Filter
from regdesk.domain.patient import Patient
from regdesk.domain.progress import Progress
from regdesk.domain.report import names_a_patient
from regdesk.domain.wording import counted
from regdesk.export.results import write_results
from regdesk.export.rows import PATIENTS, REPORTS, Columns, late_metastasis_table
from regdesk.export.tables import OutputTable, write_tables
from regdesk.services.audit.sampling import accuracy_in_words
from regdesk.services.patients.lists import Listing, PatientFilter, load_patients, stream_patients
from regdesk.services.pipeline.classify import ExportOptions
from regdesk.services.pipeline.importing import EXTRA_HEADERS
from regdesk.storage import journal, results, selection
from regdesk.storage.schema import answers, reports
from regdesk.storage.workspace import Workspace


def export_results(workspace: Workspace, path: Path, chosen: Filter, wanted: ExportOptions, progress: Progress) -> int:
    """Gives the number of rows. By patient, a patient with any chosen report is there, with all of their reports."""
    with workspace.reading() as db:
        seen_through = journal.last_entry(db)
        tasks = journal.tasks(db)
        extra = journal.setting(db, EXTRA_HEADERS, []) if wanted.other_columns else ()
        columns = Columns(tasks, extra, wanted.text)
        everything, changes = chosen == Filter(), chosen == Filter(changed_only=True)
        models = select(answers.c.model).where(answers.c.report.in_(selection.matching(db, chosen))).distinct()
        facts = {
            "Holds": "Everything" if everything else "What changed since the last export" if changes else "A selection",
            "Model": ", ".join(db.scalars(models)),
            **accuracy_in_words(db, tasks),
        }
        count = (_export_patients if wanted.by_patient else _export_reports)(db, path, chosen, columns, facts, progress)
    with workspace.writing() as db:
        journal.record(
            db, "exported", f"{facts['Holds']}: {counted(count, 'patient' if wanted.by_patient else 'report')}"
        )
        if (everything or changes) and not wanted.by_patient:
            journal.set_setting(db, selection.CHANGES_EXPORTED if changes else selection.ALL_EXPORTED, seen_through)
    return count


def _export_reports(
    db: Connection, path: Path, chosen: Filter, columns: Columns, facts: dict[str, str], progress: Progress
) -> int:
    keys = db.scalars(selection.matching(db, chosen).order_by(reports.c.key)).all()
    rows = results.stream(db, keys, columns.text)
    return write_results(path, REPORTS, rows, len(keys), columns, facts, progress).total


def _export_patients(
    db: Connection, path: Path, chosen: Filter, columns: Columns, facts: dict[str, str], progress: Progress
) -> int:
    found = db.execute(selection.matching(db, chosen).add_columns(reports.c.patient_id)).all()
    ids = sorted({patient_id for _, patient_id in found if names_a_patient(patient_id)})
    alone = [key for key, patient_id in found if not names_a_patient(patient_id)]
    nameless = (Patient.of([result], columns.tasks) for result in results.stream(db, alone))
    rows = chain(load_patients(db, ids), nameless)
    return write_results(path, PATIENTS, rows, len(ids) + len(alone), columns, facts, progress).total


def export_late_metastasis(workspace: Workspace, path: Path, after_days: int) -> int:
    with workspace.reading() as db:
        patients = list(stream_patients(db, PatientFilter(Listing.LATE_METASTASIS, late_after_days=after_days)))
    write_tables(path, [late_metastasis_table(patients, after_days)])
    with workspace.writing() as db:
        journal.record(db, "exported", f"Late metastasis list: {counted(len(patients), 'patient')}")
    return len(patients)


def export_log(workspace: Workspace, path: Path) -> int:
    headers = ["entry", "at", "user", "event", "detail", "model_version", "report_entry", "report_id", "patient_id"]
    with workspace.reading() as db:
        write_tables(path, [OutputTable("Log", headers, journal.entries(db))])
        count = journal.last_entry(db)
    with workspace.writing() as db:
        journal.record(db, "exported", f"Log: {count:,} entries")
    return count
