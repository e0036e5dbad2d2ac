"""Format 2, of regdesk 0.2.0: a workspace holds models, their provenance, and answers that are not in force."""

from alembic import op

revision = "2"
down_revision = "1"

_KEY = '"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT'
_OF_MODEL = f'{_KEY}, model INTEGER NOT NULL REFERENCES models ("key") ON DELETE CASCADE, patient_id TEXT NOT NULL'
_STATEMENTS = (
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


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
