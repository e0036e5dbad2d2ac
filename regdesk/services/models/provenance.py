"""Which reports explain each of the registry's codes, as a kept model found it."""

from pathlib import Path

from sqlalchemy import func, select

from regdesk.domain.errors import UserError
from regdesk.domain.messages import ModelProblem
from regdesk.domain.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.domain.wording import counted
from regdesk.export.provenance import provenance_tables
from regdesk.export.tables import write_tables
from regdesk.services.review.browsing import PAGE_ROWS, PagedRows
from regdesk.storage import journal, models, provenance
from regdesk.storage.schema import code_provenance
from regdesk.storage.workspace import Workspace


def provenance_counts(workspace: Workspace, which: str) -> dict[Support, int]:
    with workspace.reading() as db:
        support = code_provenance.c.support
        query = select(support, func.count()).where(code_provenance.c.model == models.key_of(db, which))
        return dict.fromkeys(Support, 0) | {Support(name): count for name, count in db.execute(query.group_by(support))}


def provenance_page(
    workspace: Workspace, which: str, support: Support | None, after: int | None, search: str = ""
) -> PagedRows[CodeProvenance]:
    """The problems come first. `search` is how a patient's id begins."""
    with workspace.reading() as db:
        query = provenance.codes(models.key_of(db, which)).where(code_provenance.c.key > (after or 0))
        if support:
            query = query.where(code_provenance.c.support == support)
        if search:
            query = query.where(code_provenance.c.patient_id.istartswith(search, autoescape=True))
        rows = db.execute(query.limit(PAGE_ROWS)).all()
        return PagedRows(list(map(provenance.code_of, rows)), rows[-1].key if len(rows) == PAGE_ROWS else None)


def patient_provenance(workspace: Workspace, which: str, patient_id: str) -> list[ReportProvenance]:
    """The most relevant first."""
    with workspace.reading() as db:
        return sorted(provenance.reports(db, models.key_of(db, which), patient_id), key=lambda each: -each.relevance)


def export_provenance(workspace: Workspace, which: str, path: Path, reports_only: bool = False) -> int:
    """Gives the number of rows in the first table, which is all that a CSV file holds."""
    with workspace.reading() as db:
        key = models.key_of(db, which)
        found = Provenance(
            provenance.reports(db, key), list(map(provenance.code_of, db.execute(provenance.codes(key))))
        )
    if not found.reports and not found.codes:
        raise UserError(ModelProblem.NO_PROVENANCE())
    write_tables(path, provenance_tables(found)[reports_only:])
    with workspace.writing() as db:
        told = f"{counted(len(found.codes), 'code')}, {counted(len(found.reports), 'report')}"
        journal.record(db, "exported", f"Provenance: {told}", model=which)
    return len(found.reports if reports_only else found.codes)
