"""Reads what the window shows of a workspace: its lists a page at a time, and one report in full."""

from dataclasses import dataclass
from datetime import datetime

from regdesk.domain.filter import Filter
from regdesk.domain.log import LogEntry
from regdesk.domain.messages import Reason
from regdesk.domain.result import Result, Status
from regdesk.domain.task import Task
from regdesk.services.paging import PAGE_ROWS, PagedRows
from regdesk.storage.workspace import Workspace

_MAX_OTHER_REPORTS = 50


@dataclass(frozen=True)
class Overview:
    tasks: list[Task]
    reports: int
    waiting: int
    labs: list[str]
    reasons: list[Reason]  # Those that at least one report waits for.
    patient_doubts: int = 0  # Pairs of patients that wait for a person.


@dataclass(frozen=True)
class ReportDetail:
    result: Result  # With its text.
    others: list[Result]  # The patient's other reports, newest first, with their text.
    earlier: list[tuple[datetime, str]]  # When each earlier version was imported, and its text; newest first.
    history: list[LogEntry]  # Newest first.
    tasks: list[Task]  # As they were when the rest was read.


def overview(workspace: Workspace) -> Overview:
    with workspace.reading() as store:
        lists = store.report_lists
        reports, waiting = lists.count(Filter()), lists.count(Filter(status=Status.REVIEW))
        doubts = store.patients.count_doubts()
        return Overview(store.settings.tasks(), reports, waiting, lists.labs(), lists.waiting_reasons(), doubts)


def count_reports(workspace: Workspace, wanted: Filter) -> int:
    with workspace.reading() as store:
        return store.report_lists.count(wanted)


def report_page(workspace: Workspace, wanted: Filter, after: int | None) -> PagedRows[Result]:
    """The review queue has the most urgent first, and every other list the latest to arrive."""
    with workspace.reading() as store:
        page = store.report_lists.page(wanted, after, PAGE_ROWS)
        return PagedRows(store.reports.load([key for key, _ in page]), page[-1][1] if len(page) == PAGE_ROWS else None)


def detail(workspace: Workspace, key: int) -> ReportDetail | None:
    """None if the report has been erased."""
    with workspace.reading() as store:
        if not (found := store.reports.load([key], text=True)):
            return None
        patient = found[0].patient
        theirs = store.patient_lists.report_keys(patient.key, _MAX_OTHER_REPORTS + 1) if patient else []
        others = store.reports.load([each for each in theirs if each != key][:_MAX_OTHER_REPORTS], text=True)
        history = list(store.log.entries(report=key))
        return ReportDetail(found[0], others, store.reports.earlier_versions(key), history, store.settings.tasks())


def recent_log(workspace: Workspace, limit: int = 500) -> list[LogEntry]:
    """Newest first."""
    with workspace.reading() as store:
        return list(store.log.entries(limit=limit))
