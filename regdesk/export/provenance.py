"""Tables of which reports explain each of the registry's codes, as a training run found."""

from collections.abc import Iterable

from regdesk.domain.messages import text_of
from regdesk.domain.registry.provenance import CodeProvenance, Provenance, Support
from regdesk.export.tables import OutputTable

_PROBLEMS_FIRST = (Support.CONTRADICTED, Support.UNSUPPORTED, Support.LEFT_OUT, Support.EXPLAINED)


def problems_first(codes: Iterable[CodeProvenance]) -> list[CodeProvenance]:
    """The codes with the contradicted ones first, and the explained ones last."""
    return sorted(codes, key=lambda each: _PROBLEMS_FIRST.index(each.support))


def provenance_tables(provenance: Provenance) -> list[OutputTable]:
    """Two tables: "Codes", with a row for each patient's code, and "Reports". Their rows can be read only once."""
    codes = (
        (each.patient_id, each.code, each.support.wording, "; ".join(each.reports), text_of(each.detail))
        for each in problems_first(provenance.codes)
    )
    reports = (
        (each.report_id, each.patient_id, float(each.attention), float(each.relevance), int(each.kept))
        for each in provenance.reports
    )
    return [
        OutputTable("Codes", ["patient_id", "code", "finding", "reports", "detail"], codes),
        OutputTable("Reports", ["report_id", "patient_id", "attention", "relevance", "kept"], reports),
    ]
