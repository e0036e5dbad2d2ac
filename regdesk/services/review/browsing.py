"""Reads a workspace a screenful at a time."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from sqlalchemy import Row, select

from regdesk.domain.filter import Filter
from regdesk.domain.messages import Reason
from regdesk.domain.result import Result, Status
from regdesk.domain.task import Task
from regdesk.storage import journal, results, selection
from regdesk.storage.schema import answers, imports, reports, versions
from regdesk.storage.workspace import Workspace

PAGE_ROWS = 100
_OTHER_REPORTS = 50
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class PagedRows(Generic[_Item]):
    rows: list[_Item]
    after: Any = None  # Gives the next page; None on the last.


@dataclass(frozen=True)
class Overview:
    tasks: list[Task]
    reports: int
    waiting: int
    labs: list[str]
    reasons: list[Reason]


@dataclass(frozen=True)
class ReportDetail:
    result: Result  # With its text.
    others: list[Result]  # The patient's other reports, newest first, with their text.
    earlier: list[tuple[datetime, str]]  # When each earlier version was imported, and its text; newest first.
    history: list[Row[Any]]
    tasks: list[Task]  # As they were when the rest was read.


def overview(workspace: Workspace) -> Overview:
    with workspace.reading() as db:
        labs = selection.distinct(db, reports.c.lab)
        kinds = [Reason[each.upper()] for each in selection.distinct(db, answers.c.waiting_for, selection.ANSWER_WAITS)]
        counts = [selection.count_matching(db, Filter(status=each)) for each in (None, Status.REVIEW)]
        return Overview(journal.tasks(db), counts[0], counts[1], labs, kinds)


def count_reports(workspace: Workspace, wanted: Filter) -> int:
    with workspace.reading() as db:
        return selection.count_matching(db, wanted)


def report_page(workspace: Workspace, wanted: Filter, after: int | None) -> PagedRows[Result]:
    """Those that wait for review come most urgent first; any others, the latest to arrive first."""
    with workspace.reading() as db:
        in_queue = wanted.status is Status.REVIEW
        place = selection.place(wanted)
        query = selection.matching(db, wanted).add_columns(place.label("place"))
        if after is not None:
            query = query.where(place > after if in_queue else place < after)
        rows = db.execute(query.order_by(place if in_queue else place.desc()).limit(PAGE_ROWS)).all()
        return PagedRows(
            results.load(db, [row.key for row in rows]), rows[-1].place if len(rows) == PAGE_ROWS else None
        )


def detail(workspace: Workspace, key: int) -> ReportDetail | None:
    with workspace.reading() as db:
        for result in results.load(db, [key], text=True):
            patient = result.report.patient
            same_patient = select(reports.c.key).where(reports.c.patient_id == patient, reports.c.key != key)
            others = (
                db.scalars(same_patient.order_by(reports.c.collected.desc()).limit(_OTHER_REPORTS)) if patient else ()
            )
            texts = select(imports.c.at, versions.c.text).join(imports).where(versions.c.report == key)
            earlier = [(at, text) for at, text in db.execute(texts.order_by(versions.c.key.desc()).offset(1))]
            history = list(journal.entries(db, key))
            return ReportDetail(result, results.load(db, list(others), True), earlier, history, journal.tasks(db))
    return None


def recent_log(workspace: Workspace, limit: int = 500) -> list[Row[Any]]:
    with workspace.reading() as db:
        return list(journal.entries(db, limit=limit))
