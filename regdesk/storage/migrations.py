"""Brings a workspace's tables to this release's format."""

from collections.abc import Sequence

from sqlalchemy import Connection

from regdesk.storage import search
from regdesk.storage.schema import metadata
from regdesk.storage.sqlite import database

_KEY = '"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT'
_OF_MODEL = f'{_KEY}, model INTEGER NOT NULL REFERENCES models ("key") ON DELETE CASCADE, patient_id TEXT NOT NULL'
_FORMAT_2 = (
    "ALTER TABLE answers ADD COLUMN coded_as TEXT DEFAULT '' NOT NULL",
    """CREATE TABLE shelved (
        report INTEGER NOT NULL REFERENCES reports ("key") ON DELETE CASCADE, shelf TEXT NOT NULL, task TEXT NOT NULL,
        versions INTEGER NOT NULL, suggested TEXT NOT NULL, confidence DOUBLE NOT NULL, reason TEXT NOT NULL,
        firm BOOLEAN NOT NULL, attention DOUBLE NOT NULL, model TEXT NOT NULL, evidence_start INTEGER NOT NULL,
        evidence TEXT NOT NULL, scores BLOB NOT NULL, hold TEXT NOT NULL, decision INTEGER,
        coded_as TEXT DEFAULT '' NOT NULL, PRIMARY KEY (report, shelf, task))""",
    f"""CREATE TABLE models ({_KEY}, version TEXT NOT NULL UNIQUE, at DATETIME NOT NULL, user TEXT NOT NULL,
        manifest BLOB NOT NULL, findings JSON NOT NULL)""",
    """CREATE TABLE model_files (
        hash TEXT NOT NULL, start INTEGER NOT NULL, content BLOB NOT NULL, PRIMARY KEY (hash, start))""",
    f"""CREATE TABLE code_provenance (
        {_OF_MODEL}, code TEXT NOT NULL, support TEXT NOT NULL, reports JSON NOT NULL, detail TEXT NOT NULL)""",
    f"""CREATE TABLE report_provenance ({_OF_MODEL},
        report_id TEXT NOT NULL, attention DOUBLE NOT NULL, relevance DOUBLE NOT NULL, kept BOOLEAN NOT NULL)""",
    "CREATE INDEX code_provenance_by_support ON code_provenance (model, support)",
    *(
        f"CREATE INDEX ix_{table}_{column} ON {table} ({column})"
        for table in ("code_provenance", "report_provenance")
        for column in ("model", "patient_id")
    ),
    # Format 1 judged a decision against the latest suggestion, even one made after an amendment.
    """UPDATE answers SET status = (
        SELECT CASE code WHEN suggested THEN 'confirmed' ELSE 'corrected' END FROM decisions WHERE "key" = decision
    ) WHERE status IN ('confirmed', 'corrected')""",
    # It also kept the embedding of an earlier version, where another encoder read the amendment.
    """DELETE FROM embeddings WHERE report IN (
        SELECT report FROM embeddings JOIN reports ON "key" = report WHERE versions > 1
        GROUP BY report HAVING count(*) > 1)""",
)
_FILTERED = "confirmed, corrected, codes, collected, lab"
_CUTS = ".9995 .999 .998 .9975 .995 .99 .985 .98 .975 .97 .965 .96 .95 .93 .925 .9 .85 .8 .7"
_BANDS = " ".join(f"WHEN confidence >= {cut} THEN {band}" for band, cut in enumerate(_CUTS.split()))
_FORMAT_3 = (
    *(f"DROP INDEX {name}" for name in ("ix_reports_version", "reports_by_date", "reports_in_queue")),
    *(f"DROP INDEX answers_{name}" for name in ("by_code", "by_status", "for_thresholds")),
    "ALTER TABLE reports ADD COLUMN codes TEXT DEFAULT '' NOT NULL",
    *(f"ALTER TABLE reports ADD COLUMN {name} BOOLEAN DEFAULT 0 NOT NULL" for name in ("confirmed", "corrected")),
    """UPDATE reports SET (codes, confirmed, corrected) = (
        SELECT group_concat(char(10) || place || '=' || likely || char(10), ''),
            max(status = 'confirmed'), max(status = 'corrected')
        FROM (SELECT likely, status, row_number() OVER (ORDER BY task) AS place FROM answers WHERE report = "key"))""",
    "ALTER TABLE answers ADD COLUMN footing INTEGER DEFAULT 0 NOT NULL",
    f"""UPDATE answers SET footing = 4 * CASE WHEN firm THEN 19 {_BANDS} ELSE 19 END + (reason != '')
        + 2 * (hold = '' AND decision IS NULL AND (reason != '' OR status = 'auto'))""",
    f"CREATE INDEX reports_to_filter ON reports (version, queue_place, {_FILTERED})",
    f"CREATE INDEX reports_in_queue ON reports (queue_place, version, {_FILTERED}) WHERE queue_place IS NOT NULL",
    "CREATE INDEX reports_amended ON reports (version) WHERE versions > 1",
    "CREATE INDEX answers_waiting ON answers (waiting_for) WHERE waiting_for != ''",
    "CREATE INDEX answers_for_thresholds ON answers (task, model, footing, suggested)",
)

# The first step takes format 1 to format 2, and so on. A step never changes once released.
STEPS: list[Sequence[str]] = [
    _FORMAT_2,
    _FORMAT_3,
    [f"ALTER TABLE {t} RENAME firm TO forced_review" for t in ("answers", "shelved")],
]


def current_format() -> int:
    return 1 + len(STEPS)


def create(db: Connection) -> None:
    metadata.create_all(db)
    database.create_extras(db)
    search.create(db)
    database.store_format(db, current_format())


def migrate(db: Connection) -> None:
    for step in STEPS[database.stored_format(db) - 1 :]:
        for statement in step:
            db.exec_driver_sql(statement)
    database.store_format(db, current_format())
