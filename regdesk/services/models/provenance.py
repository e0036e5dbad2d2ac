"""Which reports explain each of the registry's codes, as a stored model found when it was trained."""

from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import ModelProblem
from regdesk.domain.registry.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.domain.wording import counted
from regdesk.export.provenance import provenance_tables
from regdesk.export.tables import write_tables
from regdesk.services.paging import PAGE_ROWS, PagedRows
from regdesk.storage.workspace import Workspace


def provenance_counts(workspace: Workspace, version: str) -> dict[Support, int]:
    """How many codes are explained, unsupported, contradicted and left out."""
    with workspace.reading() as store:
        return store.provenance.count_codes(version)


def provenance_page(
    workspace: Workspace, version: str, support: Support | None, after: int | None, search: str = ""
) -> PagedRows[CodeProvenance]:
    """The problems come first. `search` is how a patient's id begins."""
    with workspace.reading() as store:
        codes = store.provenance.codes(version, support, search, after or 0, PAGE_ROWS)
    return PagedRows(list(codes.values()), max(codes) if len(codes) == PAGE_ROWS else None)


def patient_provenance(workspace: Workspace, version: str, patient_id: str) -> list[ReportProvenance]:
    """A patient's reports, the most relevant first."""
    with workspace.reading() as store:
        return sorted(store.provenance.reports(version, patient_id), key=lambda each: -each.relevance)


def export_provenance(workspace: Workspace, version: str, path: Path, reports_only: bool = False) -> int:
    """Returns the number of rows in the first table, which is all that a CSV file holds."""
    with workspace.reading() as store:
        found = Provenance(store.provenance.reports(version), list(store.provenance.codes(version).values()))
    if not found.reports and not found.codes:
        raise UserError(ModelProblem.NO_PROVENANCE())
    write_tables(path, provenance_tables(found)[reports_only:])
    with workspace.writing() as store:
        counts = f"{counted(len(found.codes), 'code')}, {counted(len(found.reports), 'report')}"
        store.log.record("exported", f"Provenance: {counts}", model=version)
    return len(found.reports if reports_only else found.codes)
