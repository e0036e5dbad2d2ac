"""Format 5: patients are records, and each version of a report has its own ids, dates and lab time.

This makes the tables and columns. `storage/upgrade_identities.py` fills those that follow from the domain's rules.
"""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, DateTime, ForeignKey, Integer, LargeBinary, Text, text

revision = "5"
down_revision = "4"

_COPY_DIAGNOSES = """
    UPDATE reports SET diagnosed = diagnoses.diagnosed FROM diagnoses WHERE diagnoses.patient_id = reports.patient_id
"""
# Which reports an export held was not recorded, so all that are there count as exported.
_NOTE_EXPORTED = """
    INSERT INTO settings (name, value)
    SELECT 'last_exported_report', CAST(coalesce(max("key"), 0) AS TEXT) FROM reports
    HAVING EXISTS (SELECT 1 FROM log WHERE event = 'exported')
"""
_NOTE_LAST_VERSION = """
    INSERT INTO settings (name, value)
    SELECT 'last_version_of_unknown_file', CAST(coalesce(max("key"), 0) AS TEXT) FROM versions
"""


def upgrade() -> None:
    op.alter_column("reports", "identity", new_column_name="token")
    for name in ("accession_key", "patient_key"):
        op.add_column("reports", Column(name, LargeBinary, nullable=False, server_default=text("x''")))
    op.add_column("reports", Column("patient", Integer))
    op.add_column("reports", Column("diagnosed", Text, nullable=False, server_default=""))
    for statement in (_COPY_DIAGNOSES, _NOTE_EXPORTED, _NOTE_LAST_VERSION):
        op.execute(statement)
    op.drop_table("diagnoses")
    for index in ("reports_by_accession", "reports_by_patient"):
        op.drop_index(index)
    op.create_index(
        "reports_by_accession", "reports", ["accession_key", "patient_key", "patient_id", "shared_accession"]
    )
    op.create_index("reports_by_patient", "reports", ["patient", "collected"])
    _create_report_tables()
    _create_patient_tables()


def _create_report_tables() -> None:
    for name, more_keys in (("version_facts", []), ("completions", _keys(import_key=Integer))):
        version = Column("version", Integer, ForeignKey("versions.key", ondelete="CASCADE"), primary_key=True)
        op.create_table(name, version, *more_keys, *_required(facts=Text))
    op.create_table("imported_files", *_keys(digest=Text, import_key=Integer), sqlite_with_rowid=False)
    op.create_table(
        "repeated_versions",
        *_keys(import_key=Integer, first=Integer),
        *_required(last=Integer),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "withdrawals",
        *_keys(key=Integer),
        *_required(report=Integer, cause=Text, entry=Integer, at=DateTime, report_id=Text, patient_id=Text, lab=Text),
        sqlite_autoincrement=True,
    )
    op.create_table("erasure_marks", *_keys(mark=LargeBinary, erasure=LargeBinary), sqlite_with_rowid=False)


def _create_patient_tables() -> None:
    op.create_table(
        "patients", *_keys(key=Integer), *_required(sort_key=Text, words=Text, people=Text), sqlite_autoincrement=True
    )
    op.create_index("patients_in_order", "patients", ["sort_key", "key", "words"])
    op.create_table("patient_blocks", *_keys(block=BigInteger, patient=Integer), sqlite_with_rowid=False)
    op.create_table(
        "patient_doubts",
        *_keys(first=Integer, second=Integer),
        *_required(kind=Text, likeness=Integer),
        sqlite_with_rowid=False,
    )
    for column in ("second", "likeness"):
        op.create_index(f"patient_doubts_by_{column}", "patient_doubts", [column])
    op.create_table("kept_apart", *_keys(first=Integer, second=Integer, entry=Integer), sqlite_with_rowid=False)
    op.create_index("kept_apart_by_second", "kept_apart", ["second"])
    op.create_table(
        "patient_changes",
        *_keys(entry=Integer),
        *_required(kind=Text, source=Integer, target=Integer, last_report=Integer, undone=Boolean),
    )
    op.create_table("moved_reports", *_keys(entry=Integer, report=Integer), sqlite_with_rowid=False)


def _keys(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind, primary_key=True) for name, kind in types.items()]


def _required(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]
