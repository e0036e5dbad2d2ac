"""The workspace's tables. A change here needs a step in migrations.py."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

metadata = MetaData()


class _Moment(TypeDecorator[datetime]):
    """Kept in UTC, and given back in local time."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC, microsecond=0).astimezone()


def _numbered(name: str, *columns: Any) -> Table:
    """Keys are never reused, so that the log cannot come to point at another patient's report."""
    return Table(name, metadata, Column("key", Integer, primary_key=True), *columns, sqlite_autoincrement=True)


def _required(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]


def _of_report(**options: Any) -> Column[Any]:
    return Column("report", ForeignKey("reports.key", ondelete="CASCADE"), nullable=False, **options)


settings = Table("settings", metadata, Column("name", Text, primary_key=True), Column("value", JSON, nullable=False))

# Append-only. It holds no ids and no text, so it stays whole when a patient is erased.
log = _numbered(
    "log",
    *_required(at=_Moment, user=Text, event=Text, detail=Text, model=Text),
    Column("report", Integer, index=True),
)

imports = _numbered(
    "imports",
    *_required(at=_Moment, user=Text, files=Integer, state=Text),
    *_required(new=Integer, duplicate=Integer, amended=Integer, rejected=Integer, erased=Integer),
)
rejects = _numbered(
    "rejects",
    Column("import_key", ForeignKey("imports.key"), nullable=False, index=True),
    *_required(file=Text, place=Text, reason=Text),
)

_FILTERED = ("confirmed", "corrected", "codes", "collected", "lab")
reports = _numbered(
    "reports",
    Column("identity", LargeBinary, nullable=False, unique=True),
    *_required(report_id=Text, patient_id=Text, lab=Text, collected=Text, shared_accession=Boolean, versions=Integer),
    Column("version", Integer, nullable=False),  # The current one.
    Column("changed", Integer, nullable=False, index=True),  # The log entry that last changed it.
    # These four follow from the answers (summaries.py), so that a filter reads one narrow index and joins nothing.
    Column("queue_place", Integer),  # Null unless it waits for review.
    Column("codes", Text, nullable=False, server_default=""),
    *(Column(name, Boolean, nullable=False, server_default=text("0")) for name in ("confirmed", "corrected")),
    Index("reports_by_accession", "report_id", "lab", "patient_id"),
    Index("reports_by_patient", "patient_id", "collected"),
    Index("reports_by_lab", "lab"),
    Index("reports_to_filter", "version", "queue_place", *_FILTERED),
    Index("reports_in_queue", "queue_place", "version", *_FILTERED, sqlite_where=text("queue_place IS NOT NULL")),
    Index("reports_amended", "version", sqlite_where=text("versions > 1")),
)
versions = _numbered(
    "versions",
    _of_report(index=True),
    Column("import_key", ForeignKey("imports.key"), nullable=False, index=True),
    # The text comes last, so that the other columns can be read without it.
    *_required(digest=LargeBinary, details=JSON, ids=Text, text=Text),
)
embeddings = Table(
    "embeddings",
    metadata,
    _of_report(primary_key=True),
    Column("encoder", Text, primary_key=True),  # The start of the encoder file's hash.
    Column("vector", LargeBinary, nullable=False),  # Little-endian float16.
)


def _answer() -> list[Column[Any]]:
    return [
        *_required(suggested=Text, confidence=Double, reason=Text, forced_review=Boolean, attention=Double, model=Text),
        *_required(evidence_start=Integer, evidence=Text, scores=LargeBinary, hold=Text),
        Column("decision", Integer),
        Column("coded_as", Text, nullable=False, server_default=""),
    ]


answers = Table(
    "answers",
    metadata,
    _of_report(primary_key=True),
    Column("task", Text, primary_key=True),
    *_required(likely=Text, status=Text, waiting_for=Text),  # Follow from the rest; kept for filtering.
    *_answer(),
    # Follows from the rest too (footing.py). SQLite would look a generated column up in the table, not in the index.
    Column("footing", Integer, nullable=False, server_default=text("0")),
    Index("answers_waiting", "waiting_for", sqlite_where=text("waiting_for != ''")),
    Index("answers_for_thresholds", "task", "model", "footing", "suggested"),
    sqlite_with_rowid=False,
)
shelved = Table(
    "shelved",
    metadata,
    _of_report(primary_key=True),
    Column("shelf", Text, primary_key=True),
    Column("task", Text, primary_key=True),
    *_required(versions=Integer),
    *_answer(),
)
decisions = _numbered(
    "decisions",
    _of_report(index=True),
    *_required(version=Integer, task=Text, code=Text, suggested=Text, model=Text, user=Text, at=_Moment),
    *_required(undone=Boolean, earlier_hold=Text),
    Column("earlier_decision", Integer),
    Column("action", ForeignKey("log.key"), nullable=False, index=True),  # Decisions made together share one undo.
)
notes = _numbered("notes", _of_report(index=True), *_required(user=Text, at=_Moment, text=Text))
audits = Table(
    "audits",
    metadata,
    _of_report(primary_key=True),
    Column("task", Text, primary_key=True),
    *_required(version=Integer, suggested=Text, confidence=Double, model=Text, drawn=Integer),  # `drawn`: a log entry.
)
diagnoses = Table("diagnoses", metadata, Column("patient_id", Text, primary_key=True), *_required(diagnosed=Text))
backups = _numbered("backups", *_required(at=_Moment, path=Text, last_report=Integer))

models = _numbered(
    "models",
    Column("version", Text, nullable=False, unique=True),
    *_required(at=_Moment, user=Text, manifest=LargeBinary, findings=JSON),
)
model_files = Table(
    "model_files",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("start", Integer, primary_key=True),  # Of this part, in the file.
    *_required(content=LargeBinary),
)


def _of_model_and_patient() -> list[Column[Any]]:
    model: Column[int] = Column("model", ForeignKey("models.key", ondelete="CASCADE"), nullable=False, index=True)
    return [model, Column("patient_id", Text, nullable=False, index=True)]


code_provenance = _numbered(
    "code_provenance",
    *_of_model_and_patient(),
    *_required(code=Text, support=Text, reports=JSON, detail=Text),
    Index("code_provenance_by_support", "model", "support"),
)
report_provenance = _numbered(
    "report_provenance",
    *_of_model_and_patient(),
    *_required(report_id=Text, attention=Double, relevance=Double, kept=Boolean),
)
