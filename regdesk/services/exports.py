"""Writes a workspace's results, lists and log to files. Each function logs that, and returns the number of rows."""

from itertools import chain
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.filter import Filter
from regdesk.domain.messages import ExportProblem
from regdesk.domain.patient import Patient
from regdesk.domain.progress import Progress
from regdesk.domain.wording import counted
from regdesk.export.identity_tables import doubt_table, withdrawal_table
from regdesk.export.results import write_results
from regdesk.export.rows import PATIENTS, REPORTS, Columns, late_metastasis_table
from regdesk.export.tables import OutputTable, write_tables
from regdesk.services.audit.sampling import accuracy_in_words
from regdesk.services.patients.lists import PatientFilter, PatientList, stream_patients
from regdesk.services.pipeline.export_options import ExportOptions
from regdesk.storage.repositories import Repositories
from regdesk.storage.workspace import Workspace

_LOG_HEADERS = ("entry", "at", "user", "event", "detail", "model_version", "report_entry", "report_id", "patient_id")


def export_results(workspace: Workspace, path: Path, chosen: Filter, options: ExportOptions, progress: Progress) -> int:
    """By patient, it holds every patient who has a chosen report, with all of their reports.

    An export of changes also writes the exported reports that no longer stand, if there are any, to `withdrawn_path`.
    """
    everything, changes = chosen == Filter(), chosen == Filter(changed_only=True)
    with workspace.reading() as store:
        last_entry, last_report, tasks = store.log.last_key(), store.reports.last_key(), store.settings.tasks()
        columns = Columns(
            tasks, store.settings.extra_headers() if options.other_columns else (), options.text, options.names
        )
        facts = {
            "Holds": "Everything" if everything else "What changed since the last export" if changes else "A selection",
            "Model": ", ".join(store.report_lists.models(chosen)),
            **accuracy_in_words(store, tasks),
        }
        if chosen.changed_only and withdrawn_path(path).exists():  # It lists what is listed nowhere else.
            raise UserError(ExportProblem.WITHDRAWN_LIST_EXISTS(file=withdrawn_path(path).name))
        write = _write_patients if options.by_patient else _write_reports
        count = write(store, path, chosen, columns, facts, progress)
        if chosen.changed_only:
            _write_withdrawals(store, withdrawn_path(path))
    with workspace.writing() as store:
        unit = "patient" if options.by_patient else "report"
        store.log.record("exported", f"{facts['Holds']}{', with names' * options.names}: {counted(count, unit)}")
        if (everything or changes) and not options.by_patient:
            store.settings.set_exported_through(last_entry, changes_only=changes)
        if changes and not options.by_patient:
            store.withdrawals.clear(last_entry)
        store.settings.set_last_exported_report(last_report)
    return count


def withdrawn_path(path: Path) -> Path:
    """The file that goes with an export of changes to `path`."""
    return path.with_stem(f"{path.stem}-withdrawn")


def _write_withdrawals(store: Repositories, path: Path) -> None:
    pending = store.withdrawals.pending()
    now = {each.key: each.report for each in store.reports.stream(sorted({each.report for each in pending}))}
    if standing := [each for each in pending if each.stands(now.get(each.report))]:
        write_tables(path, [withdrawal_table(standing)])


def _write_reports(
    store: Repositories, path: Path, chosen: Filter, columns: Columns, facts: dict[str, str], progress: Progress
) -> int:
    keys = store.report_lists.keys(chosen)
    results = store.reports.stream(keys, columns.text)
    return write_results(path, REPORTS, results, len(keys), columns, facts, progress).total


def _write_patients(
    store: Repositories, path: Path, chosen: Filter, columns: Columns, facts: dict[str, str], progress: Progress
) -> int:
    """A report that names no patient gets a row of its own, so that none is lost."""
    by_report = store.report_lists.patients(chosen)
    wanted = set(by_report.values())
    keys = [key for key in store.patient_lists.in_order() if key in wanted]
    alone = [key for key, patient in by_report.items() if not patient]
    unnamed = (Patient.of([result], columns.tasks) for result in store.reports.stream(alone))
    patients = chain(store.patient_lists.load(keys), unnamed)
    return write_results(path, PATIENTS, patients, len(keys) + len(alone), columns, facts, progress).total


def export_late_metastasis(workspace: Workspace, path: Path, after_days: int) -> int:
    with workspace.reading() as store:
        patients = list(stream_patients(store, PatientFilter(PatientList.LATE_METASTASIS, late_after_days=after_days)))
    write_tables(path, [late_metastasis_table(patients, after_days)])
    with workspace.writing() as store:
        store.log.record("exported", f"Late metastasis list: {counted(len(patients), 'patient')}")
    return len(patients)


def export_patient_doubts(workspace: Workspace, path: Path) -> int:
    """The possible duplicates and the conflicts, with names and birth dates."""
    with workspace.reading() as store:
        doubts = store.patients.doubts()
    write_tables(path, [doubt_table(doubts)])
    with workspace.writing() as store:
        store.log.record("exported", f"Patients to check, with names: {counted(len(doubts), 'pair')}")
    return len(doubts)


def export_log(workspace: Workspace, path: Path) -> int:
    with workspace.reading() as store:
        rows = (
            (
                each.key,
                each.at,
                each.user,
                each.event,
                each.detail,
                each.model,
                each.report,
                each.report_id,
                each.patient_id,
            )
            for each in store.log.entries()
        )
        write_tables(path, [OutputTable("Log", _LOG_HEADERS, rows)])
        count = store.log.count()
    with workspace.writing() as store:
        store.log.record("exported", f"Log: {count:,} entries")
    return count
