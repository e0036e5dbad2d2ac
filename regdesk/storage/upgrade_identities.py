"""Gives the reports of a workspace from before format 5 their keys and their patients.

These follow from today's rules, which no migration may import. So this runs after the last one, in its transaction.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, update

from regdesk.domain.dates import DateOrder, settled_order
from regdesk.domain.identity.details import Detail, detail_of_label, name_from, read_birth_date, read_sex, says_patient
from regdesk.domain.report import Report
from regdesk.domain.versions.history import Version
from regdesk.storage.dialect import Dialect
from regdesk.storage.repositories import Repositories
from regdesk.storage.schema import reports, versions

FIRST_FORMAT_WITH_PATIENTS = 5
_REPORTS_PER_STEP = 2_000


def fill_identities(db: Connection, dialect: Dialect) -> None:
    """Names, birth dates and sex come from the user's other columns, which those formats kept."""
    store = Repositories(db, dialect)
    query = select(*reports.c["key", "token", "version", "report_id", "patient_id", "collected", "lab"])
    query = query.add_columns(versions.c.key.label("own"), *versions.c["import_key", "details", "text"])
    query = query.join_from(reports, versions, versions.c.report == reports.c.key).order_by(reports.c.key)
    for first in range(1, store.reports.last_key() + 1, _REPORTS_PER_STEP):
        rows = db.execute(query.where(reports.c.key.between(first, first + _REPORTS_PER_STEP - 1))).all()
        read = _reports(rows)
        store.versions.restate([Version(report, b"", key=row.own) for row, report in zip(rows, read, strict=True)])
        current = [(row, report) for row, report in zip(rows, read, strict=True) if row.own == row.version]
        # With no ids, a report is known by its place in a file, whose digest only the old identity holds.
        keys = [
            {"report": row.key, "patient_key": report.patient_key}
            | {"accession_key": report.accession_key if report.accession or report.patient else row.token}
            for row, report in current
        ]
        if keys:
            db.execute(update(reports).where(reports.c.key == bindparam("report")), keys)
        store.patient_links.link({row.key: report.person for row, report in current}, index_now=False)
    dialect.search.rebuild(db)


def _reports(rows: Sequence[Row[Any]]) -> list[Report]:
    details = [_patient_details(row.details.get("extra", {})) for row in rows]
    births = defaultdict(list)
    for row, each in zip(rows, details, strict=True):
        births[row.import_key, row.details.get("file")].append(each.get(Detail.BIRTH_DATE, ""))
    orders = {file: settled_order(written) for file, written in births.items()}
    return [
        _report(row, each, orders[row.import_key, row.details.get("file")])
        for row, each in zip(rows, details, strict=True)
    ]


def _report(row: Row[Any], details: Mapping[Detail, str], order: DateOrder | None) -> Report:
    report = Report(row.text, row.report_id, row.patient_id, row.collected, row.lab)
    return replace(
        report,
        named_by_file=row.details.get("named_by_file", False),
        name=name_from(details),
        born=read_birth_date(details.get(Detail.BIRTH_DATE, ""), order),
        sex=read_sex(details.get(Detail.SEX, "")),
    )


def _patient_details(extra: Mapping[str, str]) -> dict[Detail, str]:
    return {
        detail: value
        for header, value in sorted(extra.items(), key=lambda each: says_patient(each[0]))
        if (detail := detail_of_label(header))
    }
