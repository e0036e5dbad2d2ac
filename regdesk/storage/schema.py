"""The workspace's tables. A change here needs a new revision in migrations/versions/.

Keys grow, and are never reused, but they may have gaps. Reasons are stored as JSON (see message_json.py).
Columns marked as derived follow from the others. They exist so that lists and filters can be read from an index.
"""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    FromClause,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    false,
    literal_column,
    text,
)

metadata = MetaData()


class _Timestamp(TypeDecorator[datetime]):
    """Stored in UTC, and given back in local time."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC, microsecond=0).astimezone()


def _table_with_key(name: str, *columns: Any) -> Table:
    """Keys are never reused, so that the log cannot come to point at another patient's report."""
    return Table(name, metadata, Column("key", Integer, primary_key=True), *columns, sqlite_autoincrement=True)


def _table_by(name: str, key: dict[str, Any], *columns: Any) -> Table:
    """A table that is stored in the order of its primary key, whose columns and types are in `key`."""
    keys = (Column(column, kind, primary_key=True) for column, kind in key.items())
    return Table(name, metadata, *keys, *columns, sqlite_with_rowid=False)


def _required(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]


def _flags(*names: str) -> list[Column[Any]]:
    return [Column(name, Boolean, nullable=False, server_default=false()) for name in names]


def _report_column(**options: Any) -> Column[Any]:
    """Erasing a report deletes every row that has this column."""
    return Column("report", ForeignKey("reports.key", ondelete="CASCADE"), nullable=False, **options)


def _partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where))


settings = Table("settings", metadata, Column("name", Text, primary_key=True), Column("value", JSON, nullable=False))

# Append-only. It holds no ids and no text, so it stays whole when a patient is erased.
log = _table_with_key(
    "log",
    *_required(at=_Timestamp, user=Text, event=Text, detail=Text, model=Text),
    Column("report", Integer, index=True),
    Column("messages", Text, nullable=False, server_default=""),  # Reasons and notes to show after the detail.
)

imports = _table_with_key(
    "imports",
    *_required(at=_Timestamp, user=Text, files=Integer, state=Text),
    *_required(new=Integer, duplicate=Integer, amended=Integer, rejected=Integer, erased=Integer),
)
rejects = _table_with_key(
    "rejects",
    Column("import_key", ForeignKey("imports.key"), nullable=False, index=True),
    *_required(file=Text, place=Text, reason=Text),
)

_FILTER_COLUMNS = ("confirmed", "corrected", "codes", "collected", "lab", "import_key")
reports = _table_with_key(
    "reports",
    Column("token", LargeBinary, nullable=False, unique=True),  # Random. An exported queue's keys hold its start.
    *(
        Column(name, LargeBinary, nullable=False, server_default=text("x''"))
        for name in ("accession_key", "patient_key")
    ),
    Column("patient", Integer),  # Null if it names nobody.
    Column("diagnosed", Text, nullable=False, server_default=""),  # The registry's date of diagnosis for its patient.
    *_required(report_id=Text, patient_id=Text, lab=Text, collected=Text, shared_accession=Boolean),
    Column("versions", Integer, nullable=False),  # How many it has.
    Column("version", Integer, nullable=False),  # The key of the current one.
    Column("changed", Integer, nullable=False, index=True),  # The log entry that last changed it.
    # These four are derived from its answers (repositories/answers/summaries.py).
    Column("queue_place", BigInteger().with_variant(Integer, "sqlite")),  # Null unless it waits for review.
    Column("codes", Text, nullable=False, server_default=""),
    *_flags("confirmed", "corrected"),
    Column("import_key", Integer, nullable=False, server_default=text("0")),  # Derived: that of the current version.
    Index("reports_by_accession", "accession_key", "patient_key", "patient_id", "shared_accession"),
    Index("reports_by_patient", "patient", "collected"),
    Index("reports_by_lab", "lab"),
    Index("reports_to_filter", "version", "queue_place", *_FILTER_COLUMNS),
    _partial_index("reports_in_queue", "queue_place", "version", *_FILTER_COLUMNS, where="queue_place IS NOT NULL"),
    _partial_index("reports_amended", "version", where="versions > 1"),
)
versions = _table_with_key(
    "versions",
    _report_column(index=True),
    Column("import_key", ForeignKey("imports.key"), nullable=False, index=True),
    Column("digest", LargeBinary, nullable=False),  # Version.digest
    Column("details", JSON, nullable=False),  # The fields of Report that have no column.
    Column("ids", Text, nullable=False),  # The accession and the patient's ids and names, for the search index.
    Column("text", Text, nullable=False),  # It comes last, so that the other columns can be read without it.
)
# What may be mended in a version. It is kept apart, since changing a row of `versions` writes all its text again.
version_facts = Table(
    "version_facts",
    metadata,
    Column("version", ForeignKey("versions.key", ondelete="CASCADE"), primary_key=True),
    *_required(facts=Text),  # JSON (repositories/reports/rows.py).
)
# A version's facts as they were before a later import filled some in.
completions = Table(
    "completions",
    metadata,
    Column("version", ForeignKey("versions.key", ondelete="CASCADE"), primary_key=True),
    Column("import_key", Integer, primary_key=True),
    *_required(facts=Text),
)
imported_files = _table_by("imported_files", {"digest": Text, "import_key": Integer})
# Ranges of the keys of versions that an import brought again. Undoing the import that stored them leaves them to it.
repeated_versions = _table_by("repeated_versions", {"import_key": Integer, "first": Integer}, *_required(last=Integer))
withdrawals = _table_with_key(
    "withdrawals",
    *_required(report=Integer, cause=Text, entry=Integer, at=_Timestamp, report_id=Text, patient_id=Text, lab=Text),
)
erasure_marks = _table_by("erasure_marks", {"mark": LargeBinary, "erasure": LargeBinary})
embeddings = Table(
    "embeddings",
    metadata,
    _report_column(primary_key=True),
    Column("encoder", Text, primary_key=True),  # The start of the encoder file's hash.
    Column("vector", LargeBinary, nullable=False),  # Little-endian float16.
)


def _answer_columns() -> list[Column[Any]]:
    """The fields of Answer and of its Prediction, and the version of the model."""
    return [
        *_required(suggested=Text, confidence=Double, reason=Text, forced_review=Boolean, attention=Double, model=Text),
        *_required(evidence_start=Integer, evidence=Text, scores=LargeBinary, hold=Text),
        Column("decision", Integer),
        Column("coded_as", Text, nullable=False, server_default=""),
    ]


answers = Table(
    "answers",
    metadata,
    _report_column(primary_key=True),
    Column("task", Text, primary_key=True),
    *_required(likely=Text, status=Text, waiting_for=Text),  # Derived (repositories/answers/rows.py).
    *_answer_columns(),
    # Derived too. Generated columns would not do: SQLite looks those up in the table, and not in the index.
    Column("confidence_band", Integer, nullable=False, server_default=text("0")),
    *_flags("deferred", "follows_threshold", "may_find"),
    _partial_index("answers_waiting", "waiting_for", where="waiting_for != ''"),
    Index("answers_for_thresholds", "task", "model", "confidence_band", "deferred", "follows_threshold", "suggested"),
    sqlite_with_rowid=False,
)
# Answers that are not in force, but that a change of model will bring in or bring back.
staged_predictions = Table(
    "staged_predictions",
    metadata,
    _report_column(primary_key=True),
    Column("stage", Text, primary_key=True),
    Column("task", Text, primary_key=True),
    Column("versions", Integer, nullable=False),  # How many the report had when the answer was staged.
    *_answer_columns(),
)
decisions = _table_with_key(
    "decisions",
    _report_column(index=True),
    *_required(version=Integer, task=Text, code=Text, suggested=Text, model=Text, user=Text, at=_Timestamp),
    *_required(undone=Boolean, earlier_hold=Text),
    Column("earlier_decision", Integer),
    Column("action", ForeignKey("log.key"), nullable=False, index=True),  # Decisions made together share one undo.
)
notes = _table_with_key("notes", _report_column(index=True), *_required(user=Text, at=_Timestamp, text=Text))
audits = Table(
    "audits",
    metadata,
    _report_column(primary_key=True),
    Column("task", Text, primary_key=True),
    *_required(version=Integer, suggested=Text, confidence=Double, model=Text),
    Column("drawn", Integer, nullable=False),  # The log entry of its sample.
)

# These three tables are derived from the reports that are linked to each patient (repositories/patients/records.py).
patients = _table_with_key(
    "patients",
    *_required(sort_key=Text, words=Text, people=Text),
    Index("patients_in_order", "sort_key", "key", "words"),
)
patient_blocks = _table_by("patient_blocks", {"block": BigInteger, "patient": Integer})
_PAIR = {"first": Integer, "second": Integer}  # The keys of two patients, the lower first.
patient_doubts = _table_by(
    "patient_doubts",
    _PAIR,
    *_required(kind=Text, likeness=Integer),
    Index("patient_doubts_by_second", "second"),
    Index("patient_doubts_by_likeness", "likeness"),
)
# What people have decided about patients, by log entry. These hold only numbers, so erasure leaves them.
patient_changes = Table(
    "patient_changes",
    metadata,
    Column("entry", Integer, primary_key=True),
    *_required(kind=Text, source=Integer, target=Integer, last_report=Integer, undone=Boolean),
)
moved_reports = _table_by("moved_reports", {"entry": Integer, "report": Integer})
kept_apart = _table_by("kept_apart", {**_PAIR, "entry": Integer}, Index("kept_apart_by_second", "second"))

backups = _table_with_key("backups", *_required(at=_Timestamp, path=Text, last_report=Integer))

models = _table_with_key(
    "models",
    Column("version", Text, nullable=False, unique=True),
    *_required(at=_Timestamp, user=Text, manifest=LargeBinary),
    Column("findings", JSON, nullable=False),  # Its evaluation report, if it was trained here.
)
model_files = Table(
    "model_files",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("start", Integer, primary_key=True),  # Of this part, in the file.
    *_required(content=LargeBinary),
)


def _model_and_patient_columns() -> list[Column[Any]]:
    model: Column[int] = Column("model", ForeignKey("models.key", ondelete="CASCADE"), nullable=False, index=True)
    return [model, Column("patient_id", Text, nullable=False, index=True)]


code_provenance = _table_with_key(
    "code_provenance",
    *_model_and_patient_columns(),
    *_required(code=Text, support=Text, reports=JSON, detail=Text),
    Index("code_provenance_by_support", "model", "support"),
)
report_provenance = _table_with_key(
    "report_provenance",
    *_model_and_patient_columns(),
    *_required(report_id=Text, attention=Double, relevance=Double, kept=Boolean),
)

# The conditions of the partial indexes. A database uses one only for a query that repeats it, with no parameter in it.
REPORT_WAITS = reports.c.queue_place.is_not(None)
ANSWER_WAITS = answers.c.waiting_for != literal_column("''")


def is_amended(of_reports: FromClause) -> ColumnElement[bool]:
    return of_reports.c.versions > literal_column("1")
