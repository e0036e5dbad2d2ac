"""Format 3, of regdesk 0.3.0: derived columns, so that lists, filters and thresholds are read from an index."""

from alembic import op

revision = "3"
down_revision = "2"

_FILTER_COLUMNS = "confirmed, corrected, codes, collected, lab"
_CUTS = ".9995 .999 .998 .9975 .995 .99 .985 .98 .975 .97 .965 .96 .95 .93 .925 .9 .85 .8 .7"
_BANDS = " ".join(f"WHEN confidence >= {cut} THEN {band}" for band, cut in enumerate(_CUTS.split()))
_STATEMENTS = (
    *(f"DROP INDEX {name}" for name in ("ix_reports_version", "reports_by_date", "reports_in_queue")),
    *(f"DROP INDEX answers_{name}" for name in ("by_code", "by_status", "for_thresholds")),
    "ALTER TABLE reports ADD COLUMN codes TEXT DEFAULT '' NOT NULL",
    *(f"ALTER TABLE reports ADD COLUMN {name} BOOLEAN DEFAULT 0 NOT NULL" for name in ("confirmed", "corrected")),
    """UPDATE reports SET (codes, confirmed, corrected) = (
        SELECT group_concat(char(10) || place || '=' || likely || char(10), ''),
            max(status = 'confirmed'), max(status = 'corrected')
        FROM (SELECT likely, status, row_number() OVER (ORDER BY task) AS place FROM answers WHERE report = "key"))""",
    # Four times the confidence band, plus 1 if the model deferred, plus 2 if a threshold may move the answer.
    "ALTER TABLE answers ADD COLUMN footing INTEGER DEFAULT 0 NOT NULL",
    f"""UPDATE answers SET footing = 4 * CASE WHEN firm THEN 19 {_BANDS} ELSE 19 END + (reason != '')
        + 2 * (hold = '' AND decision IS NULL AND (reason != '' OR status = 'auto'))""",
    f"CREATE INDEX reports_to_filter ON reports (version, queue_place, {_FILTER_COLUMNS})",
    f"""CREATE INDEX reports_in_queue ON reports (queue_place, version, {_FILTER_COLUMNS})
        WHERE queue_place IS NOT NULL""",
    "CREATE INDEX reports_amended ON reports (version) WHERE versions > 1",
    "CREATE INDEX answers_waiting ON answers (waiting_for) WHERE waiting_for != ''",
    "CREATE INDEX answers_for_thresholds ON answers (task, model, footing, suggested)",
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
