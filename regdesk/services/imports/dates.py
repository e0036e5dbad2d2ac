"""Reads an import's dates again, after a wrong answer to whether the day or the month comes first."""

from dataclasses import replace

from regdesk.domain.dates import DateOrder, read_date
from regdesk.domain.errors import UserError
from regdesk.domain.identity.details import read_birth_date
from regdesk.domain.messages import ImportProblem
from regdesk.domain.report import Report
from regdesk.domain.wording import counted
from regdesk.services.version_changes import follow_new_versions
from regdesk.storage.repositories.base import key_batches
from regdesk.storage.workspace import Workspace


def assumed_dates(workspace: Workspace, import_key: int) -> tuple[int, Report | None]:
    """How many of an import's reports have a date that rests on the user's answer, and the first as an example."""
    with workspace.reading() as store:
        keys = store.versions.with_written_dates(import_key)
        return len(keys), next((each.report for each in store.reports.load(keys[:1])), None)


def correct_dates(workspace: Workspace, import_key: int, order: DateOrder) -> int:
    """Reads those dates in this `order`, and returns how many reports that changed. Answers and decisions stay."""
    with workspace.writing() as store:
        if not (keys := store.versions.with_written_dates(import_key)):
            raise UserError(ImportProblem.NO_ASSUMED_DATES())
        own_versions, changed = store.versions.of_import(import_key), {}
        for batch in key_batches(keys):
            for key, known in store.versions.load(batch).items():
                written = {each.report.written_dates for each in known.versions if each.key in own_versions}
                # A later version that came without a date has taken it from this one.
                affected = [each for each in known.versions if each.report.written_dates in written]
                reread = {each.key: replace(each, report=_reread(each.report, order)) for each in affected}
                store.versions.restate(list(reread.values()))
                before, now = known.current.report, reread.get(known.current.key, known.current).report
                if (before.collected, before.born) != (now.collected, now.born):
                    changed[key] = replace(before, text=""), replace(now, text="")
        entry = store.log.record("dates corrected", f"Import {import_key}, {order}: {counted(len(changed), 'report')}")
        follow_new_versions(store, changed, entry)
    return len(changed)


def _reread(report: Report, order: DateOrder) -> Report:
    collected, born = report.written_dates
    return replace(
        report,
        collected=read_date(collected, order)[0] if collected else report.collected,
        born=read_birth_date(born, order) if born else report.born,
        dates_corrected=True,
    )
