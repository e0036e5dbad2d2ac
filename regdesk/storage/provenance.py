"""Which reports explain each code, as each kept model found it."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, insert, select

from regdesk.domain.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.storage.message_json import decode, encode
from regdesk.storage.schema import code_provenance, models, report_provenance
from regdesk.storage.sqlite import database

_TABLES = (code_provenance, report_provenance)


def replace(db: Connection, model: int, provenance: Provenance) -> None:
    """Rows are read back in the order that they are given in."""
    given: tuple[Sequence[Any], ...] = (provenance.codes, provenance.reports)
    for table, records in zip(_TABLES, given, strict=True):
        db.execute(delete(table).where(table.c.model == model))
        for start in range(0, len(records), 5000):
            db.execute(
                insert(table),
                [
                    {f.name: encode(each.detail) if f.name == "detail" else getattr(each, f.name) for f in fields(each)}
                    | {"model": model}
                    for each in records[start : start + 5000]
                ],
            )


def codes(model: int | None) -> Select[Any]:
    return select(code_provenance).where(code_provenance.c.model == model).order_by(code_provenance.c.key)


def code_of(row: Row[Any]) -> CodeProvenance:
    return CodeProvenance(row.patient_id, row.code, Support(row.support), tuple(row.reports), decode(row.detail))


def reports(db: Connection, model: int | None, patient_id: str | None = None) -> list[ReportProvenance]:
    table = report_provenance
    query = select(*(table.c[each.name] for each in fields(ReportProvenance))).order_by(table.c.key)
    if patient_id is None:
        query = query.where(table.c.model == model)
    else:
        query = query.where(table.c.patient_id == patient_id, database.unindexed(table.c.model) == model)
    return [ReportProvenance(*row) for row in db.execute(query)]


def erase(db: Connection, patient_id: str) -> datetime | None:
    """Gives the time since when the workspace has held any of the patient's rows."""
    holding: set[int] = set()
    for table in _TABLES:
        holding.update(db.scalars(delete(table).where(table.c.patient_id == patient_id).returning(table.c.model)))
    return min(db.scalars(select(models.c.at).where(models.c.key.in_(holding))), default=None)
