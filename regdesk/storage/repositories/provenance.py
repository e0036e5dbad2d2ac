"""Which reports explain each of the registry's codes, as each stored model found when it was trained."""

import json
from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import datetime
from operator import attrgetter

from sqlalchemy import delete, func, select, union, update

from regdesk.domain.identity.ids import id_key
from regdesk.domain.registry.provenance import CodeProvenance, ReportProvenance, Support
from regdesk.storage.message_json import decode, encode
from regdesk.storage.repositories.base import Repository
from regdesk.storage.schema import code_provenance, models, report_provenance

_REPORT_COLUMNS = tuple(field.name for field in fields(ReportProvenance))
_CODE_COLUMNS = ("patient_id", "code", "support", "reports", "detail")


class ProvenanceRepository(Repository):
    """A model is named by its version. Rows come back in the order that they were saved in."""

    def replace(self, model: str, codes: Sequence[CodeProvenance], reports: Sequence[ReportProvenance]) -> None:
        key, report_values = self._key_of(model), attrgetter(*_REPORT_COLUMNS)
        for table in (code_provenance, report_provenance):
            self._db.execute(delete(table).where(table.c.model == key))
        code_rows = [
            (key, each.patient_id, each.code, each.support.value, json.dumps(list(each.reports)), encode(each.detail))
            for each in codes
        ]
        self._dialect.insert_rows(self._db, code_provenance, ("model", *_CODE_COLUMNS), code_rows)
        report_rows = [
            (key, report_id, patient_id, float(attention), float(relevance), bool(kept))
            for report_id, patient_id, attention, relevance, kept in map(report_values, reports)
        ]
        self._dialect.insert_rows(self._db, report_provenance, ("model", *_REPORT_COLUMNS), report_rows)

    def count_codes(self, model: str) -> dict[Support, int]:
        support = code_provenance.c.support
        query = select(support, func.count()).where(code_provenance.c.model == self._key_of(model)).group_by(support)
        return dict.fromkeys(Support, 0) | {Support(name): count for name, count in self._db.execute(query)}

    def codes(
        self, model: str, support: Support | None = None, id_prefix: str = "", after: int = 0, limit: int | None = None
    ) -> dict[int, CodeProvenance]:
        """By key. The last key is the next page's `after`. `id_prefix` is how the patient's id begins."""
        columns = code_provenance.c
        query = select(columns.key, *columns[_CODE_COLUMNS]).where(columns.model == self._key_of(model))
        if support:
            query = query.where(columns.support == support)
        if id_prefix:
            query = query.where(columns.patient_id.istartswith(id_prefix, autoescape=True))
        rows = self._db.execute(query.where(columns.key > after).order_by(columns.key).limit(limit))
        return {
            key: CodeProvenance(patient_id, code, Support(stored_support), tuple(reports), decode(detail))
            for key, patient_id, code, stored_support, reports, detail in rows
        }

    def reports(self, model: str, patient_id: str | None = None) -> list[ReportProvenance]:
        columns = report_provenance.c
        query = select(*columns[_REPORT_COLUMNS]).order_by(columns.key)
        if patient_id is None:
            query = query.where(columns.model == self._key_of(model))
        else:
            of_model = self._dialect.unindexed(columns.model) == self._key_of(model)
            query = query.where(columns.patient_id == patient_id, of_model)
        return [ReportProvenance(**row._asdict()) for row in self._db.execute(query)]

    def erase(self, patient_id: str) -> datetime | None:
        """Deletes a patient's rows for every model. Returns when the first of them was stored, if there were any."""
        affected: set[int] = set()
        for table in (code_provenance, report_provenance):
            theirs = delete(table).where(table.c.patient_id == patient_id)
            affected.update(self._db.scalars(theirs.returning(table.c.model)))
        return min(self._db.scalars(select(models.c.at).where(models.c.key.in_(affected))), default=None)

    def erase_report(self, report_id: str, patient_id: str) -> None:
        """Takes one of a patient's reports out of every model's rows."""
        of_report = report_provenance.c.patient_id == patient_id, report_provenance.c.report_id == report_id
        self._db.execute(delete(report_provenance).where(*of_report))
        query = select(*code_provenance.c["key", "reports"]).where(code_provenance.c.patient_id == patient_id)
        for key, listed in self._db.execute(query).all():
            others = [each for each in listed if each != report_id]
            self._db.execute(update(code_provenance).where(code_provenance.c.key == key).values(reports=others))

    def spellings(self, id_keys: Collection[str]) -> set[str]:
        """The patient ids in any model's rows that have one of these `id_key`s."""
        query = union(*(select(table.c.patient_id) for table in (code_provenance, report_provenance)))
        return {each for each in self._db.scalars(query) if id_key(each) in id_keys}

    def _key_of(self, model: str) -> int | None:
        return self._db.scalars(select(models.c.key).where(models.c.version == model)).first()
