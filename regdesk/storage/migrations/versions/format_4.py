"""Format 4: messages are stored as codes with parameters, and tables and columns have plain names.

Every earlier workspace is in SQLite, so this is SQLite's SQL. Tables are altered in place: dropping one to make it
anew would cascade to the rows that refer to it, and forget which keys have been used.
"""

import json
from collections.abc import Iterator
from hashlib import blake2b

from alembic import op
from sqlalchemy import Boolean, Column, Connection, Integer, Text, false, text

from regdesk.storage.migrations.old_sentences import PROVENANCE_NOTES, REJECT_REASONS, REPORT_MESSAGES, Sentences

revision = "4"
down_revision = "3"

# SQLite holds a copy of every page that a statement changes in memory, so large tables are changed a range at a time.
_KEYS_PER_STATEMENT = 2_000
_FILTER_COLUMNS = ("confirmed", "corrected", "codes", "collected", "lab", "import_key")
_DEFAULT_NOTHING_FOUND = {"tumor_group": "NONE", "metastasis": "negative"}

# Every expression reads the row as it was before the statement. `confidence_band` still holds format 3's `footing`:
# four times the band, plus 1 if the model deferred, plus 2 if a threshold may move the answer.
# `may_find` is whether the likely answer, or an earlier one that is in doubt, is anything but "nothing found".
_CONVERT_ANSWERS = """
    UPDATE answers SET
        reason = (SELECT message FROM sentences WHERE sentence = reason),
        hold = (SELECT message FROM sentences WHERE sentence = hold),
        waiting_for = (SELECT code FROM sentences WHERE sentence = waiting_for),
        confidence_band = confidence_band / 4,
        deferred = (confidence_band & 1) != 0,
        follows_threshold = (confidence_band & 2) != 0,
        may_find = CASE
            WHEN decision IS NOT NULL THEN
                (SELECT code FROM decisions WHERE "key" = decision) IS NOT :nothing_found
                OR (hold != '' AND suggested IS NOT :nothing_found)
            ELSE
                suggested IS NOT :nothing_found
                OR coalesce((SELECT earlier FROM sentences WHERE sentence = hold), nullif(coded_as, ''), suggested)
                    IS NOT :nothing_found
        END
    WHERE report BETWEEN :first AND :last AND task = :task
"""
_VERSIONS_WITH_MESSAGES = """
    SELECT "key", digest, details, CASE WHEN details ->> 'problem' IS NOT NULL THEN text END
    FROM versions
    WHERE report BETWEEN :first AND :last AND coalesce(details ->> 'problem', details ->> 'note') IS NOT NULL
"""
_COPY_IMPORT_KEYS = """
    UPDATE reports SET import_key = (SELECT import_key FROM versions WHERE versions."key" = reports.version)
    WHERE "key" BETWEEN :first AND :last
"""
# Files are read more fully from now on, so an import must know which versions were read the earlier way.
_NOTE_LAST_VERSION = """
    INSERT INTO settings (name, value)
    SELECT 'last_earlier_reading', CAST(coalesce(max("key"), 0) AS TEXT) FROM versions
"""
_CONVERT_SUPPORT = """
    UPDATE code_provenance SET support = CASE support
        WHEN 'no report supports it' THEN 'unsupported'
        WHEN 'the reports contradict it' THEN 'contradicted'
        WHEN 'left out' THEN 'left_out'
    END
    WHERE support != 'explained'
"""


def upgrade() -> None:
    db = op.get_bind()
    for index in ("reports_to_filter", "reports_in_queue", "answers_waiting", "answers_for_thresholds"):
        op.drop_index(index)
    _alter_tables()

    # Each distinct sentence with its message as JSON, its bare code, and the answer that it says an amendment changed.
    op.execute("CREATE TEMP TABLE sentences (sentence TEXT PRIMARY KEY, message TEXT, code TEXT, earlier TEXT)")
    _convert_answers(db)
    _convert_columns(db, "staged_predictions", "report", ("reason", "hold"), REPORT_MESSAGES)
    _convert_columns(db, "decisions", "key", ("earlier_hold",), REPORT_MESSAGES)
    _convert_columns(db, "rejects", "key", ("reason",), REJECT_REASONS)
    _convert_columns(db, "code_provenance", "key", ("detail",), PROVENANCE_NOTES)
    op.execute("DROP TABLE temp.sentences")
    op.execute(_CONVERT_SUPPORT)
    for keys in _key_ranges(db, "reports", "key"):  # One pass, since both read the versions, which hold all the text.
        _convert_versions(db, keys)
        db.execute(text(_COPY_IMPORT_KEYS), keys)

    _create_indexes()
    op.execute(_NOTE_LAST_VERSION)


def _alter_tables() -> None:
    op.rename_table("shelved", "staged_predictions")
    op.alter_column("staged_predictions", "shelf", new_column_name="stage")
    op.alter_column("staged_predictions", "firm", new_column_name="forced_review")
    op.alter_column("answers", "firm", new_column_name="forced_review")
    op.alter_column("answers", "footing", new_column_name="confidence_band")
    for name in ("deferred", "follows_threshold", "may_find"):
        op.add_column("answers", Column(name, Boolean, nullable=False, server_default=false()))
    op.add_column("reports", Column("import_key", Integer, nullable=False, server_default=text("0")))
    op.add_column("log", Column("messages", Text, nullable=False, server_default=""))


def _create_indexes() -> None:
    in_queue = ["queue_place", "version", *_FILTER_COLUMNS]
    for_thresholds = ["task", "model", "confidence_band", "deferred", "follows_threshold", "suggested"]
    op.create_index("reports_to_filter", "reports", ["version", "queue_place", *_FILTER_COLUMNS])
    op.create_index("reports_in_queue", "reports", in_queue, sqlite_where=text("queue_place IS NOT NULL"))
    op.create_index("answers_waiting", "answers", ["waiting_for"], sqlite_where=text("waiting_for != ''"))
    op.create_index("answers_for_thresholds", "answers", for_thresholds)


def _convert_answers(db: Connection) -> None:
    _list_sentences(db, "answers", ("reason", "hold", "waiting_for"), REPORT_MESSAGES)
    tasks = json.loads(db.scalar(text("SELECT value FROM settings WHERE name = 'tasks'")) or "[]")
    nothing_found = {task["name"]: task["nothing_found"] for task in tasks} or _DEFAULT_NOTHING_FOUND
    for keys in _key_ranges(db, "answers", "report"):
        answered = db.scalars(text("SELECT DISTINCT task FROM answers WHERE report BETWEEN :first AND :last"), keys)
        for task in answered.all():
            db.execute(text(_CONVERT_ANSWERS), {**keys, "task": task, "nothing_found": nothing_found.get(task)})


def _convert_columns(db: Connection, table: str, key: str, columns: tuple[str, ...], known: Sentences) -> None:
    """Replaces the sentences in these columns with messages."""
    _list_sentences(db, table, columns, known)
    changes = ", ".join(f"{name} = (SELECT message FROM sentences WHERE sentence = {name})" for name in columns)
    has_sentence = " OR ".join(f"{name} != ''" for name in columns)
    update = text(f'UPDATE {table} SET {changes} WHERE "{key}" BETWEEN :first AND :last AND ({has_sentence})')
    for keys in _key_ranges(db, table, key):
        db.execute(update, keys)


def _list_sentences(db: Connection, table: str, columns: tuple[str, ...], known: Sentences) -> None:
    """Fills the table `sentences` with what these columns hold."""
    stored = {each for row in db.exec_driver_sql(f"SELECT DISTINCT {', '.join(columns)} FROM {table}") for each in row}
    rows: list[tuple[str, str, str, str | None]] = [("", "", "", None)]
    for sentence in stored - {""}:
        message = known.message(sentence)
        earlier = message["earlier"] if message["code"] == "amended_answer_differs" else None
        rows.append((sentence, json.dumps(message, separators=(",", ":")), message["code"], earlier))
    db.exec_driver_sql("DELETE FROM sentences")
    db.exec_driver_sql("INSERT INTO sentences VALUES (?, ?, ?, ?)", rows)


def _convert_versions(db: Connection, report_keys: dict[str, int]) -> None:
    """Converts problems and notes. A digest covers the problem, so it changes too, or an import would not know it."""
    changed = []
    for key, digest, stored, report_text in db.execute(text(_VERSIONS_WITH_MESSAGES), report_keys):
        details = json.loads(stored)
        details |= {name: REPORT_MESSAGES.message(details[name]) for name in ("problem", "note") if name in details}
        if "problem" in details:
            digest = _digest(report_text, details["problem"]["code"])
        changed.append((digest, json.dumps(details), key))
    if changed:
        db.exec_driver_sql('UPDATE versions SET digest = ?, details = ? WHERE "key" = ?', changed)


def _digest(*parts: str) -> bytes:
    """Report.version, as format 4 defines it."""
    return blake2b("".join(f"{len(part)}:{part}" for part in parts).encode(errors="replace"), digest_size=16).digest()


def _key_ranges(db: Connection, table: str, key: str) -> Iterator[dict[str, int]]:
    """The parameters `first` and `last` of ranges that together cover the table."""
    highest = db.scalar(text(f'SELECT max("{key}") FROM {table}')) or 0
    for first in range(1, highest + 1, _KEYS_PER_STATEMENT):
        yield {"first": first, "last": first + _KEYS_PER_STATEMENT - 1}
